# The keys of `oneout audit` and `oneout.audit`.
defaults:
  - audit_schema
  - common
  - model: deep
  - trainer: default
  - _self_

dataset:
  split_seed: 0
  test_share: 0.25
  # The built-in network. With no number of epochs, it is chosen for the number of rows.
  recipe:
    hidden: [64, 32]
    epochs: null
    batch_size: 64

# null runs the noise controls if the model has randomness.
controls: null
# Audit a logistic model on the same removals, for comparison.
reference: true
# Keep the baseline and each removal's model in the audit's folder, for `oneout score`.
keep_models: true
