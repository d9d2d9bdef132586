"""Optimisers for a stack, in which every member keeps its own step count."""

from collections.abc import Sequence
from itertools import compress
from typing import Protocol

import torch
from torch import Tensor, nn

from oneout.models.perceptron import PerceptronStack
from oneout.training.recipe import Recipe

BETAS = (0.9, 0.999)


class Optimiser(Protocol):
    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        """Update the active members. Nothing of the others changes, their moments included."""


def optimiser_for(network: nn.Module, recipe: Recipe) -> Optimiser:
    rate, weights = recipe.learning_rate, list(network.parameters())
    if recipe.optimiser == "sgd":
        return Sgd(weights, rate)
    if isinstance(network, PerceptronStack):
        return StackedAdam(network.weights, rate, recipe.adam_epsilon)
    return SeparateAdam(weights, rate, recipe.adam_epsilon)


class Sgd:
    """Plain gradient descent. An idle member's gradient is zero, or absent."""

    def __init__(self, weights: Sequence[Tensor], learning_rate: float) -> None:
        self.weights = [each for each in weights if each.requires_grad]
        self.learning_rate = learning_rate

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        gradients = torch.autograd.grad(loss, self.weights, allow_unused=True)
        for weights, gradient in zip(self.weights, gradients, strict=True):
            if gradient is not None:
                weights.detach().sub_(gradient, alpha=self.learning_rate)


class SeparateAdam:
    """Adam for members with parameters of their own. An idle member's get no gradient."""

    def __init__(self, weights: Sequence[Tensor], learning_rate: float, epsilon: float) -> None:
        self._adam = torch.optim.Adam(weights, learning_rate, BETAS, epsilon, fused=True)

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        self._adam.step()


class StackedAdam:
    """`torch.optim.Adam`'s fused update, with each row of [member, weight] as one parameter.

    It calls the kernel itself, because `torch.optim.Adam.step` spends longer on bookkeeping than
    the kernel spends on a stack of small networks.
    """

    def __init__(self, weights: Tensor, learning_rate: float, epsilon: float) -> None:
        self.weights = weights
        self.learning_rate = learning_rate
        self.epsilon = epsilon
        self.steps = weights.new_zeros(len(weights))
        state = (weights.detach(), torch.zeros_like(weights), torch.zeros_like(weights), self.steps)
        self._rows = [tensor.unbind() for tensor in state]

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        (gradients,) = torch.autograd.grad(loss, self.weights)
        self.steps += self.steps.new_tensor(active)
        weights, means, squares, steps, slopes = (
            list(compress(rows, active)) for rows in (*self._rows, gradients.unbind())
        )
        torch._fused_adam_(
            weights,
            slopes,
            means,
            squares,
            [],
            steps,
            lr=self.learning_rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=0.0,
            eps=self.epsilon,
            amsgrad=False,
            maximize=False,
        )
