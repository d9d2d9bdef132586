# @package _global_
# Figure 6: removals, against seeds and architectures with nothing removed.
experiment:
  - loo_index=0:${dataset.study.removals}
  - seed=0:${dataset.study.lone_seeds}
  - model=${dataset.study.models}
