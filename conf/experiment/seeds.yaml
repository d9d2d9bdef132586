# @package _global_
# Figure 5: the audit for each seed.
experiment:
  - loo_index=0:${dataset.study.removals} seed=0:${dataset.study.seeds}
