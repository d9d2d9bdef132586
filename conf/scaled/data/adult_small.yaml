# @package _global_
dataset:
  robust: {draws: 200}
  study: {removals: 15, lone_seeds: 30}
