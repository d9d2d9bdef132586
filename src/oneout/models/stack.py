"""What every stack of networks offers to training."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Step(NamedTuple):
    """Where training stands, which keys any noise, and which [member, place] holds a row."""

    epoch: int
    number: int
    filled: NDArray[np.bool_]


class StackedNetwork(nn.Module):
    """Several members' networks. No member's output may depend on another's slot."""

    fewest_rows = 1
    """The smallest batch that a member can learn from."""

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        """Map [member, place, feature] to logits [member, place, logit]. Scoring has no step."""
        raise NotImplementedError

    def alone(self, slot: int) -> "StackedNetwork":
        """Return one member's network as a stack of one."""
        raise NotImplementedError


def probabilities(logits: Tensor) -> Tensor:
    """Map [..., logit] to [..., class]. Two classes may share one logit."""
    if logits.shape[-1] == 1:
        return torch.cat([-logits, logits], dim=-1).sigmoid()
    return logits.softmax(dim=-1)
