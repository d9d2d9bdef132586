# What a data set has unless its own file says otherwise.
dataset:
  name: file
  downloads: []
  # A data set of your own: module:function.
  loader: null
  # null trains on four fifths.
  train_rows: null
  # null tests on all rows that do not train.
  test_rows: null
  split_file: null
  scaling: null
  drop_first_level: null
  pairs: null
  # For the fairness search's data: whether a model sees the protected attributes too.
  groups_are_features: false
  # What the experiments vary: how many removals, how many audited and lone seeds, which models.
  study:
    removals: 100
    seeds: 5
    lone_seeds: 100
    models: shallow,narrow
