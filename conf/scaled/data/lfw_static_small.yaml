# @package _global_
defaults: [lfw_small, _self_]
dataset:
  study: {removals: 1}
