"""Training objectives: the losses that a stack minimises."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from oneout.models.stack import StackedNetwork
from oneout.training.batches import Batch

Objective = Callable[[StackedNetwork, Batch], Tensor]
"""Returns each member's loss, as [member]. A member's loss must not depend on another member."""


def checked(objective: object) -> Objective:
    """Make a user's objective return one loss per member: one overall mean would couple them."""
    if not callable(objective):
        raise TypeError(f"its factory must return the objective, a function; got {objective!r:.40}")

    def guarded(network: StackedNetwork, batch: Batch) -> Tensor:
        losses: Tensor = objective(network, batch)
        if (shape := getattr(losses, "shape", losses)) != (len(batch.active),):
            raise TypeError(
                "an objective must return one loss for each member, as batch.mean does; "
                f"got {shape!r:.40}"
            )
        return losses

    return guarded


def row_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the cross-entropy of each [member, position]."""
    if logits.shape[-1] == 1:
        return functional.binary_cross_entropy_with_logits(
            logits.squeeze(-1), labels.to(logits.dtype), reduction="none"
        )
    return -logits.log_softmax(-1).gather(-1, labels.unsqueeze(-1)).squeeze(-1)


def cross_entropy(network: StackedNetwork, batch: Batch) -> Tensor:
    """The mean cross-entropy of each member's rows."""
    return batch.mean(row_losses(network(batch.features, batch.step), batch.labels))


def squared_error(network: StackedNetwork, batch: Batch) -> Tensor:
    """Half the mean squared error of each member's standardised amounts."""
    return batch.mean((network(batch.features, batch.step).squeeze(-1) - batch.labels) ** 2 / 2)
