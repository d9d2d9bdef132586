"""What a stack minimises."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional

from oneout.training.batches import Batch

Objective = Callable[[nn.Module, Batch], Tensor]
"""Gives each member's loss, as [member]. A member's loss may read no other member's slot."""


def cross_entropy(network: nn.Module, batch: Batch) -> Tensor:
    """The mean cross-entropy of each member's rows."""
    logits = network(batch.features, batch.step)
    if logits.shape[-1] == 1:
        targets = batch.labels.to(logits.dtype)
        losses = functional.binary_cross_entropy_with_logits(
            logits.squeeze(-1), targets, reduction="none"
        )
    else:
        losses = -logits.log_softmax(-1).gather(-1, batch.labels.unsqueeze(-1)).squeeze(-1)
    return (losses * batch.shares).sum(dim=1)
