"""Gradient descent on a stack's weights: the interface, and its uncompiled implementation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from oneout.models.stack import StackedNetwork
from oneout.training.batches import Batch, Schedule
from oneout.training.objectives import Objective
from oneout.training.optimisers import Optimiser

Gradients = Callable[[StackedNetwork, Batch], Sequence[Tensor | None]]
"""Returns a gradient for each of the network's `trainable` tensors, or None to leave it as is."""


class Descent(Protocol):
    def __len__(self) -> int:
        """How many `batches` an epoch has."""

    def batches(self, epoch: int) -> Iterator[Any]: ...

    def step(self, batch: Any, rate_factor: float, /) -> int:
        """Train on one of `batches`, and return how many optimiser steps that took."""


@dataclass
class PlainDescent:
    """Trains one batch at a time, with any network and objective."""

    network: StackedNetwork
    schedule: Schedule
    gradients: Gradients
    optimiser: Optimiser

    def __len__(self) -> int:
        return len(self.schedule)

    def batches(self, epoch: int) -> Iterator[Batch]:
        return map(self.schedule.steps(epoch), range(len(self)))

    def step(self, batch: Batch, rate_factor: float) -> int:
        if any(batch.active):
            self.optimiser.step(self.gradients(self.network, batch), batch.active, rate_factor)
        return 1


def by_autograd(objective: Objective) -> Gradients:
    def gradients(network: StackedNetwork, batch: Batch) -> Sequence[Tensor | None]:
        loss = objective(network, batch).sum()
        return torch.autograd.grad(loss, network.trainable, allow_unused=True)

    return gradients
