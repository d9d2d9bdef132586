# @package _global_
dataset:
  recipe: {epochs: 16}
  study: {removals: 3, lone_seeds: 4, models: doubled}
