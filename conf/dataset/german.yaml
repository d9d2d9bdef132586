name: german
downloads:
  - file: german/german.data
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/german/german.data
    checksum: sha256:b21f3d81db8071257d5ff1deaeba1fd4303b62712e6fcc9715c7a86202cb5871
train_rows: 800
scaling: standard
drop_first_level: false
recipe:
  hidden: [128, 64, 16]
  epochs: 100
  batch_size: 32
robust:
  norm: linf
  radius: 1.0
  batch_size: 4
  draws: 2000
  variance: 0.05
