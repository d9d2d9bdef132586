# @package _global_
# scaled/ holds what this changes for each data set and network.
scale: small
