defaults:
  - schema
  - dataset: german
  - model: deep
  - trainer: default
  - robustness: none
  - override hydra/sweeper: oneout
  - override hydra/launcher: oneout
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

# The training row to leave out: a position in the split's shuffle. null leaves out none.
loo_index: null
# Initial weights and batch order. It never moves the split.
seed: 0
# reshuffled: delete the row, then shuffle. held: keep the baseline's batches, with an empty place.
batches: reshuffled
# Also train the order, rounding and seed controls, each with as many members as there are removals.
controls: false
# Processes, and members in one stack. Neither changes a score. null chooses for the machine.
workers: null
stack_size: null
output_dir: audits

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: .
  help:
    template: |
      Train one model, or with -m audit it for leave-one-out unfairness.

        oneout train [KEY=VALUE ...]
        oneout train -m loo_index=0:100 [KEY=VALUE[,VALUE ...] ...]

      In a checkout, `python train.py` is the same program.

      == Groups (GROUP=OPTION) ==

      $APP_CONFIG_GROUPS
      == Settings (KEY=VALUE) ==

      $CONFIG
      --hydra-help lists Hydra's own flags.
