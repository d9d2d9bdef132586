# `oneout audit FOLDER`
defaults:
  - audit
  - _self_

dataset:
  recipe:
    filters: [16, 32]
    hidden: [64]
    dropout: 0.5
    batch_size: 32
