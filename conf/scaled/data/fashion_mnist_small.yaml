# @package _global_
dataset:
  train_rows: 10000
  test_rows: 2000
  recipe: {epochs: 8}
  robust: {draws: 20}
  study: {removals: 5, lone_seeds: 10}
