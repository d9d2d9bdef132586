name: partitioned
