# @package _global_
defaults: [lfw_small, _self_]
dataset:
  recipe: {epochs: 8}
