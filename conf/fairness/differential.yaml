name: differential
weight: 0.1
# Ten even steps from 0.00001 to 0.1.
weights: [0.00001, 0.01112, 0.02223, 0.03334, 0.04445, 0.05556, 0.06667, 0.07778, 0.08889, 0.10000]
plain_epochs: 1
