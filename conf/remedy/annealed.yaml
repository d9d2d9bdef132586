# @package _global_
remedy:
  name: annealed
trainer:
  schedule: cosine
