# @package _global_
# Not in the paper: each remedy with its default settings.
experiment:
  - loo_index=0:${dataset.study.removals} remedy=none,annealed,selective,partitioned,private
