# @package _global_
# Not in the paper: how much of the flipping any disturbance would cause.
experiment:
  - loo_index=0:${dataset.study.removals} controls=true
  - loo_index=0:${dataset.study.removals} batches=held
