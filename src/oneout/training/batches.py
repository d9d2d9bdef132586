"""Which rows each member meets at each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oneout.members import Member, Stream
from oneout.models.perceptron import padded
from oneout.models.stack import Step
from oneout.training.recipe import Batches

EMPTY = -1


def epoch_order(member: Member, rows: int, epoch: int, batches: Batches) -> NDArray[np.int64]:
    """Return the training rows in the order that the member meets them in one epoch.

    `reshuffled` deletes the left-out rows and then shuffles. `held` shuffles all rows, as the
    baseline does, and then puts EMPTY in the places of the left-out ones.
    """
    places = np.arange(rows)
    if batches == "held":
        places[list(member.left_out)] = EMPTY
    else:
        places = np.delete(places, member.left_out)
    return member.random(Stream.ORDER, member.order, epoch, len(places)).permutation(places)


class Batch(NamedTuple):
    """One step of a whole stack.

    `features` is [member, place, feature]. `labels` and `shares` are [member, place]: a row's share
    is its weight in the member's mean, and 0 in an empty place. `active` says which members have
    rows to learn from in this step.
    """

    features: Tensor
    labels: Tensor
    shares: Tensor
    active: list[bool]
    step: Step


@dataclass
class Schedule:
    """The batches of a stack. Each pass over it is the epoch that `epoch` names.

    A member sits out a step in which it has under `fewest_rows` rows.
    """

    features: Tensor
    labels: Tensor
    members: Sequence[Member]
    batch_size: int
    batches: Batches
    fewest_rows: int = 1
    epoch: int = 0

    def __post_init__(self) -> None:
        # Empty places read this row of zeros, so no value of a left-out row is ever touched.
        self._features = torch.cat([self.features, torch.zeros_like(self.features[:1])])
        self._labels = torch.cat([self.labels, torch.zeros_like(self.labels[:1])])

    def __len__(self) -> int:
        return -(-len(self.labels) // self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        places = self._places()
        places[(places != EMPTY).sum(axis=2) < self.fewest_rows] = EMPTY
        filled = places != EMPTY
        counts = filled.sum(axis=2, keepdims=True)
        shares = torch.from_numpy((filled / np.maximum(counts, 1)).astype(np.float32))
        rows = torch.from_numpy(np.where(filled, places, len(self.labels)))
        labels, active = self._labels[rows], (counts[..., 0] > 0).tolist()
        for n, step_rows in enumerate(rows):
            features = self._features.index_select(0, step_rows.view(-1)).view(*step_rows.shape, -1)
            yield Batch(features, labels[n], shares[n], active[n], Step(self.epoch, n, filled[n]))

    def _places(self) -> NDArray[np.int64]:
        """Return the epoch's rows as [step, member, place], with each batch padded to blocks."""
        places = np.full((len(self), len(self.members), padded(self.batch_size)), EMPTY)
        for slot, member in enumerate(self.members):
            order = epoch_order(member, len(self.labels), self.epoch, self.batches)
            spare = len(self) * self.batch_size - len(order)
            whole = np.concatenate([order, np.full(spare, EMPTY)])
            places[:, slot, : self.batch_size] = whole.reshape(len(self), self.batch_size)
        return places
