# @package _global_
# Not in the paper: every removal.
experiment:
  - loo_index=0:${dataset.train_rows} model=deep,linear
