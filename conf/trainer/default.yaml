max_epochs: ${dataset.recipe.epochs}
batch_size: ${dataset.recipe.batch_size}
# Keras's defaults for Adam, which the paper used.
learning_rate: 1.0e-3
adam_epsilon: 1.0e-7
accelerator: cpu
