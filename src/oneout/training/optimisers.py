"""Optimisers for a stack, in which every member keeps its own step count."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import torch
from torch import Tensor, nn

from oneout.members import Member, Tuning
from oneout.models.perceptron import PerceptronStack
from oneout.training.recipe import Recipe

BETAS = (0.9, 0.999)


class Optimiser(Protocol):
    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        """Update the active members. Nothing of the others changes, their moments included."""


def optimiser_for(network: nn.Module, recipe: Recipe, members: Sequence[Member]) -> Optimiser:
    if recipe.optimiser == "adam" and isinstance(network, PerceptronStack):
        return StackedAdam(
            network.weights, [recipe.tuning_of(m) for m in members], recipe.adam_epsilon
        )
    if any(member.tuning for member in members):
        raise ValueError("only perceptrons that train with Adam can differ in their tuning")
    weights = [each for each in network.parameters() if each.requires_grad]
    return Sgd(weights, recipe) if recipe.optimiser == "sgd" else SeparateAdam(weights, recipe)


@dataclass
class Sgd:
    """Plain gradient descent. An idle member's gradient is zero, or absent."""

    weights: Sequence[Tensor]
    recipe: Recipe

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        gradients = torch.autograd.grad(loss, self.weights, allow_unused=True)
        for weights, gradient in zip(self.weights, gradients, strict=True):
            if gradient is not None:
                weights.detach().sub_(gradient, alpha=self.recipe.learning_rate)


class SeparateAdam:
    """Adam for members with parameters of their own. An idle member's get no gradient."""

    def __init__(self, weights: Sequence[Tensor], recipe: Recipe) -> None:
        rates = (recipe.learning_rate, BETAS, recipe.adam_epsilon, recipe.weight_decay)
        self._adam = torch.optim.Adam(weights, *rates, fused=True)

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        self._adam.step()


class StackedAdam:
    """`torch.optim.Adam`'s fused update, with each row of [member, weight] as one parameter.

    It calls the kernel itself, because `torch.optim.Adam.step` spends longer on bookkeeping than
    the kernel spends on a stack of small networks.
    """

    def __init__(self, weights: Tensor, tunings: Sequence[Tuning], epsilon: float) -> None:
        self.weights = weights
        self._rates = [(tuning.learning_rate, tuning.weight_decay) for tuning in tunings]
        self.epsilon = epsilon
        self.steps = weights.new_zeros(len(weights))
        state = (weights.detach(), torch.zeros_like(weights), torch.zeros_like(weights), self.steps)
        self._rows = [tensor.unbind() for tensor in state]

    def step(self, loss: Tensor, active: Sequence[bool]) -> None:
        (gradients,) = torch.autograd.grad(loss, self.weights)
        self.steps += self.steps.new_tensor(active)
        rows = (*self._rows, gradients.unbind())
        for rate, decay in set(compress(self._rates, active)):
            chosen = [
                on and own == (rate, decay) for on, own in zip(active, self._rates, strict=True)
            ]
            weights, means, squares, steps, slopes = (list(compress(each, chosen)) for each in rows)
            torch._fused_adam_(
                weights,
                slopes,
                means,
                squares,
                [],
                steps,
                lr=rate,
                beta1=BETAS[0],
                beta2=BETAS[1],
                weight_decay=decay,
                eps=self.epsilon,
                amsgrad=False,
                maximize=False,
            )
