defaults: [deep, _self_]
name: doubled
filters: [32, 64, 128, 128]
