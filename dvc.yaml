# PYTHONPATH makes a copy of the project, as `dvc exp run --temp` has, run its own src/ and conf/.
stages:
  split:
    cmd: PYTHONPATH=src python -m oneout split dataset=german --out reports/german/split.json
    deps:
      - conf/common.yaml
      - conf/source.yaml
      - conf/dataset/german.yaml
      - src/oneout/data
    outs:
      - reports/german/split.json

  sweep:
    cmd: >-
      PYTHONPATH=src python train.py -m loo_index=0:${removals} controls=${controls} dataset=german
      dataset.split_file=reports/german/split.json output_dir=reports/german/sweep
    deps:
      - reports/german/split.json
      - conf/common.yaml
      - conf/config.yaml
      - conf/source.yaml
      - conf/dataset/german.yaml
      - conf/fairness/none.yaml
      - conf/model/deep.yaml
      - conf/remedy/none.yaml
      - conf/robustness/none.yaml
      - conf/trainer/default.yaml
      - src
      - train.py
    outs:
      - reports/german/sweep

  report:
    cmd: PYTHONPATH=src python -m oneout report reports/german/sweep --out reports/german
    deps:
      - reports/german/sweep
      - src/oneout/measures
      - src/oneout/reports
      - src/oneout/export.py
      - src/oneout/storage
    outs:
      - reports/german/report.html
      - reports/german/summary.json:
          cache: false
      - reports/german/luf_by_confidence.csv:
          cache: false
      - reports/german/luf_by_removals.csv:
          cache: false
    metrics:
      - reports/german/metrics.json:
          cache: false

plots:
  - reports/german/luf_by_removals.csv:
      title: LUF found by a sample of removals (a lower bound)
      x: removals
      y: [test, train]
      y_label: share flipped
  - reports/german/luf_by_confidence.csv:
      title: LUF of unseen people, by confidence (a lower bound)
      x: from
      y: luf
      x_label: confidence, from
      y_label: share flipped
