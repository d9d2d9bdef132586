# @package _global_
# Table 2 and Figure 4, on Fashion-MNIST.
defaults:
  - override /dataset: fashion_mnist
experiment:
  - loo_index=0:${dataset.study.removals} robustness=none,pgd,trades,smoothing
  - loo_index=0:${dataset.study.removals} model=linear
