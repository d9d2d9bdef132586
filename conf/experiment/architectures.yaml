# @package _global_
# Figure 5: the audit for each architecture.
experiment:
  - loo_index=0:${dataset.study.removals} model=deep,${dataset.study.models}
