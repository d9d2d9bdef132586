max_epochs: ${dataset.recipe.epochs}
batch_size: ${dataset.recipe.batch_size}
optimiser: ${dataset.recipe.optimiser}
learning_rate: ${dataset.recipe.learning_rate}
# For Adam. It is added to the gradient.
weight_decay: 0.0
adam_epsilon: 1.0e-7
# constant, or cosine: each epoch lowers the rate, towards zero.
schedule: constant
# The final weights are the mean over this last share of the epochs.
averaging: 0.0
# auto takes a GPU where there is one. Or cpu, or gpu.
accelerator: auto
