# @package _global_
# Figure 1: a decision boundary, with and without one point.
defaults:
  - override /dataset: plane
experiment:
  - loo_index=0:${dataset.study.removals}
