# @package _global_
robustness:
  name: trades
trainer:
  max_epochs: ${dataset.robust.epochs}
  batch_size: ${dataset.robust.batch_size}
