# The keys that `oneout train` and `oneout audit` share.

# Initial weights, batch order and a model's other randomness. It never moves the split.
seed: 0
# reshuffled: delete the row, then shuffle. held: keep the baseline's batches, with an empty place.
batches: reshuffled
# Processes, and members in one stack. Neither changes a score. null chooses for the machine.
workers: null
stack_size: null
output_dir: audits
