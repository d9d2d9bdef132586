# @package _global_
robustness:
  name: pgd
trainer:
  batch_size: ${dataset.robust.batch_size}
