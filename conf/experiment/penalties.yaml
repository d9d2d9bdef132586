# @package _global_
# Not in the papers: what a stronger fairness penalty does to LUF, with all else the same.
defaults:
  - override /dataset: compas
experiment:
  - loo_index=0:${dataset.study.removals} dataset.groups_are_features=false,true
  - loo_index=0:${dataset.study.removals} dataset.groups_are_features=false,true fairness=differential fairness.weight=0.1,1,3
  - loo_index=0:${dataset.study.removals} dataset.groups_are_features=false,true fairness=adversarial fairness.weight=1,3,10
