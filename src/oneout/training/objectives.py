"""What a stack minimises."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from oneout.models.stack import StackedNetwork
from oneout.training.batches import Batch

Objective = Callable[[StackedNetwork, Batch], Tensor]
"""Gives each member's loss, as [member]. A member's loss may read no other member's slot."""


def row_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the cross-entropy of each [member, place]."""
    if logits.shape[-1] == 1:
        return functional.binary_cross_entropy_with_logits(
            logits.squeeze(-1), labels.to(logits.dtype), reduction="none"
        )
    return -logits.log_softmax(-1).gather(-1, labels.unsqueeze(-1)).squeeze(-1)


def cross_entropy(network: StackedNetwork, batch: Batch) -> Tensor:
    """The mean cross-entropy of each member's rows."""
    return batch.mean(row_losses(network(batch.features, batch.step), batch.labels))
