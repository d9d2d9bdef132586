# @package _global_
# Figure 7: the face experiments, with one fixed set of training pairs.
defaults:
  - override /dataset: lfw_static
experiment:
  - loo_index=0:${dataset.study.removals} model=deep,linear,${dataset.study.models}
  - loo_index=0:${dataset.study.removals} seed=0:${dataset.study.seeds}
  - seed=0:${dataset.study.lone_seeds}
