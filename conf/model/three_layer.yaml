name: three_layer
hidden: [128, 64, 16]
