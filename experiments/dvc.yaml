# Every experiment of both papers, and the remedies. docs/experiments.md says how to run one.
vars:
  # small suits two cores. paper takes days on a CPU.
  - image_scale: small
  - tables:
      german-robustness: {data: german, experiment: robustness}
      german-architectures: {data: german, experiment: architectures}
      german-seeds: {data: german, experiment: seeds}
      german-arbitrariness: {data: german, experiment: arbitrariness}
      german-controls: {data: german, experiment: controls}
      adult-robustness: {data: adult, experiment: robustness}
      adult-architectures: {data: adult, experiment: architectures}
      adult-seeds: {data: adult, experiment: seeds}
      adult-arbitrariness: {data: adult, experiment: arbitrariness}
      adult-controls: {data: adult, experiment: controls}
      seizure-robustness: {data: seizure, experiment: robustness}
      seizure-architectures: {data: seizure, experiment: architectures}
      seizure-seeds: {data: seizure, experiment: seeds}
      seizure-arbitrariness: {data: seizure, experiment: arbitrariness}
      seizure-controls: {data: seizure, experiment: controls}
      german-draws: {data: german, experiment: draws}
      german-exact: {data: german, experiment: exact}
      german-pgd: {data: german, experiment: pgd_settings}
      german-remedies: {data: german, experiment: remedies}
      adult-remedies: {data: adult, experiment: remedies}
      compas-penalties: {data: compas, experiment: penalties}
      plane-boundary: {data: plane, experiment: boundary}
  # `base` and `also` are the configs that a cell reads. DVC takes no dependency twice.
  - images:
      fashion_mnist-robustness: {data: fashion_mnist, dataset: fashion_mnist, experiment: fashion_mnist, base: fashion_mnist, also: scale}
      lfw-linear: {data: lfw, dataset: lfw, experiment: lfw, base: lfw, also: scale}
      lfw_resnet-resnet: {data: lfw_resnet, dataset: lfw, experiment: lfw_resnet, base: lfw, also: scale}
      lfw_static-all: {data: lfw_static, dataset: lfw_static, experiment: lfw_static, base: lfw, also: dataset/lfw_static.yaml}
      fashion_mnist-architectures: {data: fashion_mnist, dataset: fashion_mnist, experiment: architectures, base: fashion_mnist, also: scale}
      fashion_mnist-seeds: {data: fashion_mnist, dataset: fashion_mnist, experiment: seeds, base: fashion_mnist, also: scale}
      fashion_mnist-arbitrariness: {data: fashion_mnist, dataset: fashion_mnist, experiment: arbitrariness, base: fashion_mnist, also: scale}
      lfw-architectures: {data: lfw, dataset: lfw, experiment: architectures, base: lfw, also: scale}
      lfw-seeds: {data: lfw, dataset: lfw, experiment: seeds, base: lfw, also: scale}
      lfw-arbitrariness: {data: lfw, dataset: lfw, experiment: arbitrariness, base: lfw, also: scale}
  - fairness:
      compas-differential-full: {data: compas, penalty: differential, keys: strategy=full}
      compas-adversarial-stagewise: {data: compas, penalty: adversarial, keys: strategy=stagewise}
      compas-adversarial-full: {data: compas, penalty: adversarial, keys: strategy=full}
      adult-differential-stagewise: {data: adult, penalty: differential, keys: strategy=stagewise}
      adult-differential-full: {data: adult, penalty: differential, keys: strategy=full}
      adult-adversarial-stagewise: {data: adult, penalty: adversarial, keys: strategy=stagewise}
      adult-adversarial-full: {data: adult, penalty: adversarial, keys: strategy=full}
      bank-differential-stagewise: {data: bank, penalty: differential, keys: strategy=stagewise}
      bank-differential-full: {data: bank, penalty: differential, keys: strategy=full}
      bank-adversarial-stagewise: {data: bank, penalty: adversarial, keys: strategy=stagewise}
      bank-adversarial-full: {data: bank, penalty: adversarial, keys: strategy=full}
      compas-differential-full-aware: {data: compas, penalty: differential, keys: strategy=full dataset.groups_are_features=true}
      compas-adversarial-full-aware: {data: compas, penalty: adversarial, keys: strategy=full dataset.groups_are_features=true}
      adult-differential-stagewise-aware: {data: adult, penalty: differential, keys: strategy=stagewise dataset.groups_are_features=true}
      adult-adversarial-stagewise-aware: {data: adult, penalty: adversarial, keys: strategy=stagewise dataset.groups_are_features=true}
      bank-differential-stagewise-aware: {data: bank, penalty: differential, keys: strategy=stagewise dataset.groups_are_features=true}
      bank-adversarial-stagewise-aware: {data: bank, penalty: adversarial, keys: strategy=stagewise dataset.groups_are_features=true}
      health-differential-stagewise: {data: health, penalty: differential, keys: strategy=stagewise}
      health-differential-full: {data: health, penalty: differential, keys: strategy=full}
      health-adversarial-stagewise: {data: health, penalty: adversarial, keys: strategy=stagewise}
      health-adversarial-full: {data: health, penalty: adversarial, keys: strategy=full}

# PYTHONPATH makes a copy of the project, as `dvc exp run --temp` has, run its own src/ and conf/.
stages:
  split:
    foreach: [german, adult, seizure, compas, plane]
    do:
      wdir: ..
      cmd: PYTHONPATH=src python -m oneout split dataset=${item} --out reports/splits/${item}.json
      deps:
        - conf/common.yaml
        - conf/source.yaml
        - conf/dataset/${item}.yaml
        - src/oneout/data
      outs:
        - reports/splits/${item}.json

  sweep:
    foreach: ${tables}
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python train.py experiment=${item.experiment} dataset=${item.data}
        dataset.split_file=reports/splits/${item.data}.json output_dir=reports/luf/${key}/audits
      deps:
        - reports/splits/${item.data}.json
        - conf/dataset/${item.data}.yaml
        - conf/experiment/${item.experiment}.yaml
        - conf/common.yaml
        - conf/config.yaml
        - conf/source.yaml
        - conf/fairness
        - conf/model
        - conf/remedy
        - conf/robustness
        - conf/trainer
        - src
      outs:
        - reports/luf/${key}/audits

  report:
    foreach: ${tables}
    do: &report
      wdir: ..
      cmd: PYTHONPATH=src python -m oneout report reports/luf/${key}/audits --out reports/luf/${key}/report
      deps:
        - reports/luf/${key}/audits
        - src/oneout/reports
        - src/oneout/comparison
        - src/oneout/export.py
      outs:
        - reports/luf/${key}/report:
            cache: false

  split-images:
    foreach:
      fashion_mnist: {keys: dataset=fashion_mnist, base: fashion_mnist, also: scale}
      lfw: {keys: dataset=lfw, base: lfw, also: scale}
      lfw_static: {keys: dataset=lfw_static, base: lfw, also: dataset/lfw_static.yaml}
      lfw_resnet: {keys: dataset=lfw model=resnet50, base: lfw, also: scale}
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python -m oneout split ${item.keys} scale=${image_scale} --out reports/splits/${key}.json
      deps:
        - conf/common.yaml
        - conf/source.yaml
        - conf/dataset/${item.base}.yaml
        - conf/${item.also}
        - conf/scaled
        - src/oneout/data
      outs:
        - reports/splits/${key}.json

  sweep-images:
    foreach: ${images}
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python train.py experiment=${item.experiment} dataset=${item.dataset} scale=${image_scale}
        dataset.split_file=reports/splits/${item.data}.json output_dir=reports/luf/${key}/audits
      deps:
        - reports/splits/${item.data}.json
        - conf/dataset/${item.base}.yaml
        - conf/${item.also}
        - conf/experiment/${item.experiment}.yaml
        - conf/common.yaml
        - conf/config.yaml
        - conf/source.yaml
        - conf/model
        - conf/robustness
        - conf/scaled
        - conf/trainer
        - src
      outs:
        - reports/luf/${key}/audits

  report-images:
    foreach: ${images}
    do: *report

  # This search draws its own split, into training, dev and test rows.
  search-fairness:
    foreach: ${fairness}
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python -m oneout search dataset=${item.data} fairness=${item.penalty}
        ${item.keys} --out reports/fairness/${key}/search
      deps:
        - conf/dataset/${item.data}.yaml
        - conf/fairness/${item.penalty}.yaml
        - conf/common.yaml
        - conf/model/deep.yaml
        - conf/search.yaml
        - conf/source.yaml
        - conf/trainer
        - src
      outs:
        - reports/fairness/${key}/search

  report-fairness:
    foreach: ${fairness}
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python -m oneout report reports/fairness/${key}/search --out reports/fairness/${key}/report
      deps:
        - reports/fairness/${key}/search
        - src/oneout/export.py
      outs:
        - reports/fairness/${key}/report:
            cache: false

  search-stability:
    foreach: [german, adult]
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python -m oneout search goal=stability dataset=${item}
        dataset.split_file=reports/splits/${item}.json --out reports/stability/${item}/search
      deps:
        - reports/splits/${item}.json
        - conf/dataset/${item}.yaml
        - conf/common.yaml
        - conf/config.yaml
        - conf/source.yaml
        - conf/stability.yaml
        - conf/model
        - conf/remedy
        - conf/trainer
        - src
      outs:
        - reports/stability/${item}/search

  report-stability:
    foreach: [german, adult]
    do:
      wdir: ..
      cmd: >-
        PYTHONPATH=src python -m oneout report reports/stability/${item}/search
        --out reports/stability/${item}/report
      deps:
        - reports/stability/${item}/search
        - src/oneout/export.py
      outs:
        - reports/stability/${item}/report:
            cache: false
