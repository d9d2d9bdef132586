# @package _global_
# Not in the paper: the two settings of PGD that it leaves open, judged by accuracy.
experiment:
  - loo_index=0:1 seed=0:4 robustness=pgd robustness.step_size=0.25 robustness.clean_share=0,0.5,0.75,0.9
  - loo_index=0:1 seed=0:4 robustness=pgd robustness.step_size=0.01 robustness.clean_share=0
