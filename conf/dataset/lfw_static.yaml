defaults: [lfw, _self_]
pairs: static
study:
  removals: 25
