# @package _global_
model:
  name: resnet50
  pretrained:
    file: resnet50/resnet50.a1_in1k.safetensors
    url: https://huggingface.co/timm/resnet50.a1_in1k/resolve/main/model.safetensors
    checksum: sha256:773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb
dataset:
  recipe:
    # With its batch normalisation frozen, the network needs smaller steps.
    optimiser: adam
    learning_rate: 1.0e-4
