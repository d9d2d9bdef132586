# The German pipeline in dvc.yaml. Every other setting is in conf/.
removals: 100
controls: false
