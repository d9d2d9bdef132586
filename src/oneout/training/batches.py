"""Which rows each member meets at each step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oneout.data.dataset import EMPTY, Dataset
from oneout.members import Member
from oneout.models.stack import Step
from oneout.training.recipe import Batches


class Batch(NamedTuple):
    """One step of a whole stack.

    `features` is [member, place, feature]. `labels` and `shares` are [member, place]: a row's share
    is its weight in the member's mean, and 0 in an empty place, whose features are zeros. `active`
    says which members have rows to learn from in this step.
    `examples` has each place's training row.
    """

    features: Tensor
    labels: Tensor
    shares: Tensor
    active: list[bool]
    step: Step
    examples: Tensor
    are_pixels: bool = False

    def mean(self, values: Tensor) -> Tensor:
        """Average [member, place] over each member's rows."""
        return (values * self.shares).sum(dim=1)


@dataclass
class Schedule:
    """The batches of a stack, each padded to `places`. Each pass over it is the next `epoch`.

    A member sits out a step in which it has under `fewest_rows` rows.
    """

    data: Dataset
    members: Sequence[Member]
    batch_size: int
    places: int
    batches: Batches
    fewest_rows: int = 1
    epoch: int = 0

    def __len__(self) -> int:
        return -(-self.data.train_rows // self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.steps(self.epoch), range(len(self)))

    def steps(self, epoch: int) -> Callable[[int], Batch]:
        """Return the function from a step's number in the epoch to its batch."""
        examples = self._examples(epoch)
        examples[(examples != EMPTY).sum(axis=2) < self.fewest_rows] = EMPTY
        filled = examples != EMPTY
        counts = filled.sum(axis=2, keepdims=True)
        shares = torch.from_numpy((filled / np.maximum(counts, 1)).astype(np.float32))
        labels = torch.from_numpy(self.data.labels_of(examples) * filled)
        active, are_pixels = (counts[..., 0] > 0).tolist(), self.data.image_shape is not None

        def batch(n: int) -> Batch:
            features = self.data.features_of(examples[n])
            features[~filled[n]] = 0
            step, rows = Step(self.members, epoch, n, filled[n]), torch.from_numpy(examples[n])
            return Batch(
                as_tensor(features), labels[n], shares[n], active[n], step, rows, are_pixels
            )

        return batch

    def _examples(self, epoch: int) -> NDArray[np.int64]:
        """Return the epoch as [step, member, place]."""
        examples = np.full((len(self), len(self.members), self.places), EMPTY)
        for slot, member in enumerate(self.members):
            order = self.data.epoch_order(member, epoch, held=self.batches == "held")
            whole = np.concatenate(
                [order, np.full(len(self) * self.batch_size - len(order), EMPTY)]
            )
            examples[:, slot, : self.batch_size] = whole.reshape(len(self), self.batch_size)
        return examples


def as_tensor(features: NDArray[np.float32] | NDArray[np.uint8]) -> Tensor:
    """Copy features to memory with torch's alignment. Pixels go from bytes to the range 0 to 1."""
    tensor = torch.from_numpy(features)
    return tensor.float().div_(255) if tensor.dtype == torch.uint8 else tensor.clone()
