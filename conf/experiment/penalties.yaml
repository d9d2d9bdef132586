# @package _global_
# Not in the papers: what a stronger fairness penalty does to LUF, with all else the same.
experiment:
  - loo_index=0:${dataset.study.removals}
  - loo_index=0:${dataset.study.removals} fairness=differential fairness.weight=0.1,0.3,1
  - loo_index=0:${dataset.study.removals} fairness=adversarial fairness.weight=1,3,10
