"""Adversarial attacks by projected gradient ascent on the features.

A step uses only the direction of each row's gradient. So the logit gradients here are correct only
up to a positive factor, chosen so that they do not round to zero where the network is confident.
"""

import torch
from torch import Tensor
from torch.nn import functional

from oneout.models.stack import LogitGradient, StackedNetwork
from oneout.training.recipe import Attack

TINY = 1e-30


@torch.no_grad()
def attacked(
    network: StackedNetwork,
    features: Tensor,
    logit_gradient: LogitGradient,
    attack: Attack,
    are_pixels: bool,
    start: Tensor | None = None,
) -> Tensor:
    """Return the attacked [member, position, feature]. Only pixels are clamped to 0 to 1."""
    moved, radius = features if start is None else features + start, attack.radius
    if attack.norm == "linf":
        low, high = features - radius, features + radius
    for _ in range(attack.steps):
        gradient = network.input_gradient(moved, logit_gradient)
        if attack.norm == "linf":
            moved = gradient.sign().mul_(attack.step_size * radius).add_(moved).clamp_(low, high)
        else:
            moved = (gradient / _length(gradient)).mul_(attack.step_size * radius).add_(moved)
            change = (moved.clamp_(0, 1) if are_pixels else moved).sub_(features)
            moved = change.mul_((radius / _length(change)).clamp_(max=1)).add_(features)
        if are_pixels:
            moved.clamp_(0, 1)
    return moved


def away_from(labels: Tensor) -> LogitGradient:
    """The logit gradient of the cross-entropy, and so of the odds against the label."""
    signs = (1.0 - 2 * labels).unsqueeze(-1)

    def logit_gradient(logits: Tensor) -> Tensor:
        if logits.shape[-1] == 1:
            return signs
        true = functional.one_hot(labels, logits.shape[-1]).to(logits.dtype)
        return logits.masked_fill(true > 0, -torch.inf).softmax(-1) - true

    return logit_gradient


def diverging_from(clean: Tensor) -> LogitGradient:
    """The logit gradient of the Kullback-Leibler divergence from the clean rows' logits."""
    if clean.shape[-1] == 1:
        return lambda logits: (logits - clean).sign()
    expected = clean.double().softmax(-1)
    return lambda logits: _unit(logits.double().softmax(-1) - expected).to(logits.dtype)


def _unit(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)


def _length(vectors: Tensor) -> Tensor:
    length: Tensor = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return length.clamp_(min=TINY)
