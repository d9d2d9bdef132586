name: fashion_mnist
downloads:
  - file: fashion_mnist/train-images-idx3-ubyte.gz
    url: http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-images-idx3-ubyte.gz
    checksum: md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d
    packaged: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  - file: fashion_mnist/train-labels-idx1-ubyte.gz
    url: http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/train-labels-idx1-ubyte.gz
    checksum: md5:25c81989df183df01b3e8a0aad5dffbe
    packaged: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  - file: fashion_mnist/t10k-images-idx3-ubyte.gz
    url: http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/t10k-images-idx3-ubyte.gz
    checksum: md5:bef4ecab320f06d8554ea6380940ec79
    packaged: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
  - file: fashion_mnist/t10k-labels-idx1-ubyte.gz
    url: http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/t10k-labels-idx1-ubyte.gz
    checksum: md5:bb300cfdad3c16e7a12a480ee83cd310
    packaged: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
train_rows: 60000
recipe:
  filters: [20, 50]
  hidden: [200]
  dropout: 0.5
  epochs: 50
  batch_size: 64
  optimiser: sgd
  learning_rate: 0.1
robust:
  radius: 3.0
  batch_size: 32
  weight: 10.0
  draws: 10000
  variance: 0.05
study:
  seeds: 3
  models: no_dropout,one_block
