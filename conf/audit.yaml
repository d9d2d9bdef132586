# The keys of `oneout audit` and `oneout.audit`.
defaults:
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

# The noise controls, and a logistic model on the same removals. null runs the first unless the
# shortcut knows the model, and the second always, except where a gate has chosen over 100 removals.
controls: null
reference: null
# Decide a logistic model's removals by proof, where that is possible. false refits them.
shortcut: true
# With no number of removals given, a gate tries at most so many.
max_refits: 10000
# true states that the model's frozen or pretrained steps never saw these rows.
frozen_unseen: false
# Keep the baseline and each removal's model in the audit's folder, for `oneout score`.
keep_models: true
