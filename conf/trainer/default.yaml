max_epochs: ${dataset.recipe.epochs}
batch_size: ${dataset.recipe.batch_size}
optimiser: ${dataset.recipe.optimiser}
learning_rate: ${dataset.recipe.learning_rate}
# For Adam. It is added to the gradient.
weight_decay: 0.0
adam_epsilon: 1.0e-7
accelerator: cpu
