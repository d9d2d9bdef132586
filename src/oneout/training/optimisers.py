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
        self._recipe, self._steps = recipe, torch.zeros(len(weights), device=weights[0].device)
        moments = ([torch.zeros_like(each) for each in weights] for _ in BETAS)
        self._state = [[each.detach() for each in weights], *moments, list(self._steps.unbind())]

    def step(self, gradients: WeightGradients, active: Sequence[bool], rate_factor: float) -> None:
        moves, recipe = [each is not None for each in gradients], self._recipe
        self._steps += self._steps.new_tensor(moves)
        state = [list(compress(each, moves)) for each in self._state]
        # The kernel reads a gradient as if it had its weights' layout in memory.
        laid_out = [
            each if each.stride() == weights.stride() else torch.empty_like(weights).copy_(each)
            for weights, each in zip(self._state[0], gradients, strict=True)
            if each is not None
        ]
        if laid_out:
            rate = recipe.learning_rate * rate_factor
            _adam([*state, laid_out], rate, recipe.weight_decay, recipe.adam_epsilon)


class StackedAdam:
    """Adam with each row of [member, weight] as one parameter."""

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
            rate, decay = self._rates[0]
            _adam([[each] for each in whole], rate * rate_factor, decay, self._epsilon)
            return
        rows = (*self._rows, gradient.unbind())
        for rate, decay in set(compress(self._rates, active)):
            pairs = zip(active, self._rates, strict=True)
            chosen = [on and rates == (rate, decay) for on, rates in pairs]
            lists = [list(compress(each, chosen)) for each in rows]
            _adam(lists, rate * rate_factor, decay, self._epsilon)


def _adam(lists: list[list[Tensor]], rate: float, decay: float, epsilon: float) -> None:
    """Call the fused kernel itself: `torch.optim.Adam` spends longer on its bookkeeping."""
    weights, means, squares, steps, gradients = lists
    torch._fused_adam_(
        weights,
        gradients,
        means,
        squares,
        [],
        steps,
        lr=rate,
        beta1=BETAS[0],
        beta2=BETAS[1],
        weight_decay=decay,
        eps=epsilon,
        amsgrad=False,
        maximize=False,
    )
