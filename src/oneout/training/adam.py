"""Adam for a stack, in which every member keeps its own step count."""

from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

BETAS = (0.9, 0.999)


class StackedAdam:
    """`torch.optim.Adam`'s fused update, with each row of [member, weight] as one parameter.

    It calls the kernel itself, because `torch.optim.Adam.step` spends longer on bookkeeping than
    the kernel spends on a stack of small networks.
    """

    def __init__(self, weights: Tensor, learning_rate: float, epsilon: float) -> None:
        self.learning_rate = learning_rate
        self.epsilon = epsilon
        self.steps = weights.new_zeros(len(weights))
        state = (weights.detach(), torch.zeros_like(weights), torch.zeros_like(weights), self.steps)
        self._rows = [tensor.unbind() for tensor in state]

    def step(self, gradients: Tensor, active: Sequence[bool]) -> None:
        """Update the active members. Nothing of the others changes, their moments included."""
        if not any(active):
            return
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
