# @package _global_
defaults: [lfw_small]
