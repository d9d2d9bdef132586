# @package _global_
# Table 2 and Figures 2 and 4, on faces.
defaults:
  - override /dataset: lfw
experiment:
  - loo_index=0:${dataset.study.removals} model=deep,linear
