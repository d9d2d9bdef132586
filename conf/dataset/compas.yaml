name: compas
downloads:
  - file: compas/compas-scores-two-years.csv
    url: https://raw.githubusercontent.com/propublica/compas-analysis/bafff5da3f2e45eca6c2d5055faad269defd135a/compas-scores-two-years.csv
    checksum: sha256:c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d
recipe:
  hidden: [64, 32, 16]
  epochs: 10
  batch_size: 128
