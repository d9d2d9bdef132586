"""The paper's networks for images."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

KERNEL = 5
PAIR_CHANNELS = 6
SMALLEST_UNPADDED = 8
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_SCALE = (0.229, 0.224, 0.225)


class Centre(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return pixels - 0.5


def convolutional(
    shape: Sequence[int],
    filters: Sequence[int],
    hidden: Sequence[int],
    dropout: float,
    logits: int,
    leaky: bool = False,
) -> nn.Module:
    """Return blocks of a convolution and 2 × 2 pooling, then dense layers with dropout."""
    (channels, height, width), layers = shape, list[nn.Module]()
    activation = nn.LeakyReLU if leaky else nn.ReLU
    if channels == PAIR_CHANNELS:
        # Face matching gives little gradient at first. With all inputs above 0, Adam's first steps
        # can then switch every unit off for good.
        layers.append(Centre())
    for count in filters:
        padding = 0 if min(height, width) >= SMALLEST_UNPADDED else KERNEL // 2
        convolution = nn.Conv2d(channels, count, KERNEL, padding=padding)
        # Pooling before the ReLU gives the same units for a quarter of the work.
        layers += [convolution, nn.MaxPool2d(2, ceil_mode=True), activation()]
        height, width = ((side + 2 * padding - KERNEL + 2) // 2 for side in (height, width))
        channels = count
    layers.append(nn.Flatten())
    units = channels * height * width
    for size in hidden:
        layers += [nn.Linear(units, size), activation(), nn.Dropout(dropout)]
        units = size
    network = nn.Sequential(*layers, nn.Linear(units, logits))
    for layer in network:
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
    return _channels_last(network)


class ResNet50(nn.Module):
    """torchvision's ResNet-50 from ImageNet weights, with a new last layer.

    Batch normalisation keeps ImageNet's statistics, so no row is in any batch statistic. The first
    layer's filters are shared out among the channels, of which a pair of images has six.
    """

    def __init__(self, channels: int, logits: int, weights: Path | None) -> None:
        from torchvision.models import resnet50

        super().__init__()
        self.body = resnet50()
        if weights is not None:
            self.body.load_state_dict(load_file(weights))
        colours = torch.arange(max(channels, 3)) % 3
        first = self.body.conv1.weight.detach()[:, colours] * 3 / len(colours)
        self.body.conv1.weight = nn.Parameter(first)
        self.body.fc = nn.Linear(self.body.fc.in_features, logits)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN)[colours, None, None], persistent=False)
        self.scale = nn.Buffer(torch.tensor(IMAGENET_SCALE)[colours, None, None], persistent=False)
        _channels_last(self.body.eval())

    def train(self, mode: bool = True) -> "ResNet50":
        self.training = mode
        return self

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.body((images - self.mean) / self.scale)
        return logits


def _channels_last(network: nn.Module) -> nn.Module:
    """Convolutions and pooling are faster on a CPU in this layout."""
    converted: nn.Module = network.to(memory_format=torch.channels_last)
    return converted
