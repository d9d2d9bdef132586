name: adult
downloads:
  - file: adult/adult.data
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.data
    checksum: sha256:5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d
train_rows: 14991
scaling: minmax
drop_first_level: true
recipe:
  hidden: [200]
  epochs: 50
  batch_size: 128
robust:
  radius: 1.0
  batch_size: 32
study:
  models: shallow,three_layer
