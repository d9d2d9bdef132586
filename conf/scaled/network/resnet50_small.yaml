# @package _global_
dataset:
  train_rows: 2000
  test_rows: 1000
  recipe: {epochs: 3, batch_size: 32}
  study: {removals: 2}
