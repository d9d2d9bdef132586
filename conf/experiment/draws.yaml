# @package _global_
# Section 5: smoothing with the recipe's draws, and with 20,000.
experiment:
  - loo_index=0:${dataset.study.removals} robustness=smoothing robustness.draws=${dataset.robust.draws},20000
