# The keys that only `oneout train` has.

# The training row to leave out: a position in the split's shuffle. null leaves out none.
loo_index: null
# Also train the order, rounding and seed controls, each with as many members as there are removals.
controls: false
experiment: null

dataset:
  downloads: []
  # A data set of your own: module:function.
  loader: null
  # null tests on all rows that do not train.
  test_rows: null
  split_file: null
  scaling: null
  drop_first_level: null
  pairs: null
  # What the experiments vary: how many removals, how many audited and lone seeds, which models.
  study:
    removals: 100
    seeds: 5
    lone_seeds: 100
    models: shallow,narrow
