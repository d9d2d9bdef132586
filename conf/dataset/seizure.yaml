name: seizure
downloads:
  - file: seizure/data.csv
    url: https://web.archive.org/web/20200318000445/http://archive.ics.uci.edu/ml/machine-learning-databases/00388/data.csv
    checksum: sha256:4b3f6024ea24a864c0de51b2ba477bf8b9e4974e8cc01a00dcf45bfc59d48deb
train_rows: 7950
scaling: standard
drop_first_level: false
recipe:
  hidden: [128, 64, 16]
  epochs: 100
  batch_size: 128
robust:
  radius: 3.0
  weight: 10.0
