defaults: [deep, _self_]
name: one_block
filters: [20]
