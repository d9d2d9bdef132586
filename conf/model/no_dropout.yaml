defaults: [deep, _self_]
name: no_dropout
dropout: 0.0
