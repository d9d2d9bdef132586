defaults:
  - common
  - source
  - dataset: german
  - model: deep
  - trainer: default
  - robustness: none
  - fairness: none
  - remedy: none
  - scale: paper
  - optional scaled/data: ${dataset}_${scale}
  - optional scaled/network: ${model}_${scale}
  - experiment: null
  - override hydra/sweeper: oneout
  - override hydra/launcher: oneout
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

# The training row to leave out: a position in the split's shuffle. null leaves out none.
loo_index: null
# Also train the order, rounding and seed controls, each with as many members as removals, up to 100.
controls: false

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
