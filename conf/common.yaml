# The keys that `oneout train` and `oneout audit` share. A group's option holds only differences.

# Initial weights, batch order and a model's other randomness. It never moves the split.
seed: 0
# reshuffled: delete the row, then shuffle. held: keep the baseline's batches, with an empty place.
batches: reshuffled
# Processes, and members in one stack. Neither changes a score. null chooses for the machine.
workers: null
stack_size: null
# The address of a Dask scheduler, whose workers take the place of local processes.
cluster: null
output_dir: audits

dataset:
  split_seed: 0
  # For your own data: true states that equal rows are different people, however many there are.
  natural_repeats: false
  # The data set's own network. With no number of epochs, it is chosen for the number of rows.
  recipe:
    hidden: [64, 32]
    filters: []
    dropout: 0.0
    epochs: null
    batch_size: 64
    # Keras's defaults, which the paper used.
    optimiser: adam
    learning_rate: 1.0e-3
  # Its settings for robust training. With no radius, the paper's rule finds one.
  robust:
    norm: l2
    radius: null
    epochs: ${dataset.recipe.epochs}
    batch_size: ${dataset.recipe.batch_size}
    weight: 1.0
    draws: 1000
    variance: 0.1

model:
  hidden: []
  filters: []
  dropout: 0.0
  activation: relu
  pretrained: null

robustness:
  # The attack of pgd and trades. Its ball also serves to measure accuracy under attack.
  norm: ${dataset.robust.norm}
  radius: ${dataset.robust.radius}
  steps: 10
  # Each step's length, as a share of the radius.
  step_size: 0.25
  # pgd: the share of the loss that is on the rows as they are.
  clean_share: 0.75
  # trades: the weight of the divergence.
  weight: ${dataset.robust.weight}
  # smoothing
  draws: ${dataset.robust.draws}
  variance: ${dataset.robust.variance}
  # A method of your own: module:function, and the keywords that it takes.
  objective: null
  options: {}

fairness:
  # λ, and the values of it that a search tries.
  weight: 0.0
  weights: []
  # The first epochs have no penalty.
  plain_epochs: 0
  # differential: the ε below which there is no penalty.
  target: 0.0
  # adversarial: the adversary's own epochs after the plain ones, and then its batches
  # before each of the classifier's.
  adversary_epochs: 5
  adversary_steps: 1

# What each retraining changes.
perturbation:
  name: one_out

remedy:
  # selective: how many seeds vote, and the level of the test that refers people.
  n_models: 10
  alpha: 0.05
  # partitioned: hard counts the parts' votes, and soft averages their probabilities.
  n_parts: 11
  voting: hard
  # bagged: how many models, and the share of the people that each trains on.
  n_bags: 30
  share: 0.8
  # scorecard: the ridge penalty on each step and level.
  penalty: 3
  # private: the budget, the length that a person's gradient is cut to, and any public bounds of
  # number columns, as [[age,18,100],…].
  epsilon: 0.5
  delta: 1.0e-5
  clip: 1.0
  bounds: []
