name: plane
recipe:
  hidden: [1000, 1000, 1000]
  epochs: 1000
  batch_size: 100
study:
  removals: 1
