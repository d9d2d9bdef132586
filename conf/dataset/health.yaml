name: health
# The terms of the Heritage Health Prize forbid sharing its data.
downloads:
  - file: health/health.csv
    url: null
    checksum: ""
recipe:
  hidden: [64, 32, 16]
  epochs: 10
  batch_size: 128
