name: lfw
downloads:
  - file: lfw/lfw.tgz
    url: https://ndownloader.figshare.com/files/5976018
    checksum: sha256:055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0
train_rows: 6873
test_rows: 2291
pairs: redrawn
recipe:
  filters: [16, 32, 64, 64]
  hidden: [128]
  epochs: 50
  batch_size: 128
study:
  removals: 50
  seeds: 3
  models: doubled,resnet50
