name: narrow
hidden: [64, 32, 8]
