"""Optimisers for a stack, in which every member keeps its own step count."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import torch
from torch import Tensor

from oneout.members import Member, Tuning
from oneout.models.perceptron import PerceptronStack
from oneout.models.stack import StackedNetwork
from oneout.training.recipe import Recipe

BETAS = (0.9, 0.999)
WeightGradients = Sequence[Tensor | None]


class Optimiser(Protocol):
    def step(self, gradients: WeightGradients, active: Sequence[bool], rate_factor: float) -> None:
        """Update the active members. The others' weights and moments stay as they are."""


def optimiser_for(network: StackedNetwork, recipe: Recipe, members: Sequence[Member]) -> Optimiser:
    if recipe.optimiser == "adam" and isinstance(network, PerceptronStack):
        return StackedAdam(
            network.weights, [recipe.tuning_of(m) for m in members], recipe.adam_epsilon
        )
    if any(member.tuning for member in members):
        raise ValueError("only perceptrons that train with Adam can differ in their tuning")
    weights = network.trainable
    return Sgd(weights, recipe) if recipe.optimiser == "sgd" else SeparateAdam(weights, recipe)


@dataclass
class Sgd:
    """Plain gradient descent. An inactive member's gradient is zero, or absent."""

    weights: Sequence[Tensor]
    recipe: Recipe

    def step(self, gradients: WeightGradients, active: Sequence[bool], rate_factor: float) -> None:
        for weights, gradient in zip(self.weights, gradients, strict=True):
            if gradient is not None:
                weights.detach().sub_(gradient, alpha=self.recipe.learning_rate * rate_factor)


class SeparateAdam:
    """Adam for members with separate parameter tensors. An inactive member gets no gradient."""

    def __init__(self, weights: Sequence[Tensor], recipe: Recipe) -> None:
        rates = (recipe.learning_rate, BETAS, recipe.adam_epsilon, recipe.weight_decay)
        self._adam = torch.optim.Adam(weights, *rates, fused=True)
        self._weights, self._rate = weights, recipe.learning_rate

    def step(self, gradients: WeightGradients, active: Sequence[bool], rate_factor: float) -> None:
        for weights, gradient in zip(self._weights, gradients, strict=True):
            # The fused kernel reads a gradient as if it had its weights' layout in memory.
            if gradient is not None and gradient.stride() != weights.stride():
                gradient = torch.empty_like(weights).copy_(gradient)
            weights.grad = gradient
        self._adam.param_groups[0]["lr"] = self._rate * rate_factor
        self._adam.step()


class StackedAdam:
    """`torch.optim.Adam`'s fused update, with each row of [member, weight] as one parameter.

    It calls the kernel itself, because `torch.optim.Adam.step` spends longer on bookkeeping than
    the kernel spends on a stack of small networks.
    """

    def __init__(self, weights: Tensor, tunings: Sequence[Tuning], epsilon: float) -> None:
        self._rates = [(tuning.learning_rate, tuning.weight_decay) for tuning in tunings]
        self._epsilon = epsilon
        self._steps = weights.new_zeros(len(weights))
        self._state = (weights.detach(), torch.zeros_like(weights), torch.zeros_like(weights))
        self._rows = [tensor.unbind() for tensor in (*self._state, self._steps)]
        self._are_alike = len(set(self._rates)) == 1

    def step(self, gradients: WeightGradients, active: Sequence[bool], rate_factor: float) -> None:
        (gradient,) = gradients
        if gradient is None:
            raise TypeError("the objective does not depend on the network")
        self._are_alike &= all(active)
        self._steps += 1 if self._are_alike else self._steps.new_tensor(active)
        if self._are_alike:
            # Members that have always stepped together are one parameter, with the same result.
            whole = (*self._state, self._steps[0], gradient)
            self._update([[each] for each in whole], *self._rates[0], rate_factor)
            return
        rows = (*self._rows, gradient.unbind())
        for rates in set(compress(self._rates, active)):
            chosen = [
                on and its_rates == rates for on, its_rates in zip(active, self._rates, strict=True)
            ]
            self._update([list(compress(each, chosen)) for each in rows], *rates, rate_factor)

    def _update(self, lists: list[list[Tensor]], rate: float, decay: float, factor: float) -> None:
        weights, means, squares, steps, gradients = lists
        torch._fused_adam_(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            lr=rate * factor,
            beta1=BETAS[0],
            beta2=BETAS[1],
            weight_decay=decay,
            eps=self._epsilon,
            amsgrad=False,
            maximize=False,
        )
