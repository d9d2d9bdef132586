# @package _global_
dataset:
  study: {removals: 23}
