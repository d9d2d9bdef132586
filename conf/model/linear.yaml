name: linear
hidden: []
