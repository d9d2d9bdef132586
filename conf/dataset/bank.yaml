name: bank
downloads:
  - file: bank/bank-additional.zip
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/00222/bank-additional.zip
    checksum: sha256:a607b5edab6c6c75ce09c39142a77702c38123bd5aa7ae89a63503bbe17d65cd
recipe:
  hidden: [64, 32, 16]
  epochs: 10
  batch_size: 128
