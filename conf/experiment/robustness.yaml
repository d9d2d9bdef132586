# @package _global_
# Tables 1 and 2 and Figure 4, on any data set.
experiment:
  - loo_index=0:${dataset.study.removals} robustness=none,pgd,trades,smoothing
  - loo_index=0:${dataset.study.removals} model=linear
