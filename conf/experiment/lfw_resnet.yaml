# @package _global_
# Figure 5: ResNet-50 on faces.
defaults:
  - override /dataset: lfw
  - override /model: resnet50
experiment:
  - loo_index=0:${dataset.study.removals}
