# @package _global_
robustness:
  name: pgd
trainer:
  max_epochs: ${dataset.robust.epochs}
  batch_size: ${dataset.robust.batch_size}
