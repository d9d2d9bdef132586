name: adversarial
weight: 1.0
weights: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
plain_epochs: 5
