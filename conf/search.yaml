# The keys of `oneout search goal=fairness`.
defaults:
  - common
  - source
  - dataset: null
  - model: deep
  - trainer: default
  - robustness: none
  - fairness: differential
  - remedy: none
  - _self_

goal: fairness
# full crosses the grid with each λ. stagewise tries each λ on the best typical model's settings.
strategy: full
# What to make fairest: epsilon, delta.SPLIT or p_rule.SPLIT.
measure: epsilon
dev_share: 0.16
test_share: 0.2
# For the audits of the typical and the selected model: a number, or all.
removals: 100

trainer:
  max_epochs: 10

grid:
  hidden: [[64, 32, 16], [64, 64, 64], [32, 32, 32]]
  batch_size: [128, 256]
  activation: [relu, leaky_relu]
  learning_rate: [0.001, 0.005]
  dropout: [0.0, 0.5]
  weight_decay: [0.0, 1.0e-5]
