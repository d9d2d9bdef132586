# The keys of `oneout search goal=stability`. All others are those of the audit or sweep it improves.
goal: stability
remedies: [scorecard, annealed, partitioned, bagged, selective, private]

# Candidates are compared on dev rows, carved from the training rows: one of so many folds, or
# under `few_rows` each fold in turn.
folds: 5
few_rows: 5000
dev_removals: 25
# For the audits of the typical and the selected model: a number, or all.
removals: 100

# How much worse a candidate's figures may be than the typical model's. The favourable rate may
# not be so much higher either, and the RMSE's is a share of the typical model's.
tolerance:
  accuracy: 0.01
  balanced_accuracy: 0.02
  favourable_rate: 0.05
  auc: 0.01
  brier: 0.01
  rmse: 0.03

grid:
  # annealed: each variant with each weight decay.
  variants: [same, large_batches, linear]
  weight_decay: [0, 0.0001, 0.001, 0.01, 0.05]
  n_parts: [5, 11, 31]
  voting: [hard, soft]
  penalty: [1, 3, 10, 30]
  n_bags: [30]
  share: [0.5, 0.8]
  n_models: [10]
  epsilon: [0.5, 4]

variants:
  same: {}
  # Little is left of the noise that comes from the order of the rows.
  large_batches: {trainer.batch_size: 2048, trainer.learning_rate: 0.002}
  # The loss is convex, so training ends near one optimum by whatever path.
  linear: {model: linear, trainer.learning_rate: 0.01}
