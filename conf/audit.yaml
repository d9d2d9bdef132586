# The keys of `oneout audit` and `oneout.audit`.
defaults:
  - audit_schema
  - common
  - model: deep
  - trainer: default
  - robustness: none
  - fairness: none
  - remedy: none
  - _self_

dataset:
  test_share: 0.25
  # For a folder of images: the side in pixels. null takes their own, up to 32.
  image_size: null

# null runs the noise controls if the model has randomness.
controls: null
# Audit a logistic model on the same removals, for comparison.
reference: true
# Keep the baseline and each removal's model in the audit's folder, for `oneout score`.
keep_models: true
