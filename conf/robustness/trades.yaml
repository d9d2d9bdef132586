# @package _global_
robustness:
  name: trades
trainer:
  batch_size: ${dataset.robust.batch_size}
