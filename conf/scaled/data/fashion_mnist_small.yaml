# @package _global_
dataset:
  train_rows: 15000
  test_rows: 2000
  recipe: {epochs: 8}
  robust: {epochs: 3, draws: 20}
  study: {removals: 3, lone_seeds: 10}
