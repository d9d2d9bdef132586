"""Batch schedules: which rows each member trains on at each step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from oneout.data.dataset import EMPTY, Dataset
from oneout.members import Member
from oneout.models.stack import Step
from oneout.training.recipe import Batches

POSITIONS_AT_ONCE = 2**22
"""How many of a stack's batch positions are prepared, and sent to its device, at a time."""


class Batch(NamedTuple):
    """The batches of all of a stack's members for one step.

    `features` is [member, position, feature]. `labels` and `shares` are [member, position]. A row's
    share is its weight in the member's mean. A padding position has share 0 and zero features.
    `active` says which members have rows in this step. `examples` has each position's training row.
    """

    features: Tensor
    labels: Tensor
    shares: Tensor
    active: list[bool]
    step: Step
    examples: Tensor
    are_pixels: bool = False

    def mean(self, values: Tensor) -> Tensor:
        """Average [member, position] over each member's rows."""
        return (values * self.shares).sum(dim=1)


@dataclass
class Schedule:
    """A stack's batches, each padded to `positions` rows. Its length is the steps in an epoch.

    A member skips a step in which it has fewer than `fewest_rows` rows.
    """

    data: Dataset
    members: Sequence[Member]
    batch_size: int
    positions: int
    batches: Batches
    fewest_rows: int = 1
    device: str = "cpu"

    def __len__(self) -> int:
        return -(-self._most_rows // self.batch_size)

    @cached_property
    def _most_rows(self) -> int:
        drawn = (len(self.data.rows_for(member)) for member in self.members if member.draw)
        return max([self.data.train_rows, *drawn])

    def examples(self, epoch: int, members: Sequence[Member]) -> NDArray[np.int64]:
        """Return the epoch's training rows as [member, step, position]."""
        orders = np.full((len(members), len(self) * self.batch_size), EMPTY)
        for slot, member in enumerate(members):
            order = self.data.epoch_order(member, epoch, held=self.batches == "held")
            orders[slot, : len(order)] = order
        examples = orders.reshape(len(members), len(self), self.batch_size)
        padding = ((0, 0), (0, 0), (0, self.positions - self.batch_size))
        return np.pad(examples, padding, constant_values=EMPTY) if padding[2][1] else examples

    def steps(self, epoch: int) -> Callable[[int], Batch]:
        """Return the function from a step's number in the epoch to its batch."""
        distinct = {member: n for n, member in enumerate(dict.fromkeys(self.members))}
        examples, slots = self.examples(epoch, list(distinct)), [distinct[m] for m in self.members]
        length = max(POSITIONS_AT_ONCE // (len(slots) * self.positions), 1)

        @lru_cache(maxsize=1)
        def stretch(first: int) -> Callable[[int], Batch]:
            some = examples[slots, first : first + length].swapaxes(0, 1)
            return self._stretch(np.ascontiguousarray(some), epoch, first)

        return lambda n: stretch(n - n % length)(n % length)

    def _stretch(
        self, examples: NDArray[np.int64], epoch: int, first: int
    ) -> Callable[[int], Batch]:
        """Prepare the batches of consecutive steps from `examples`, [step, member, position]."""
        examples[(examples != EMPTY).sum(axis=2) < self.fewest_rows] = EMPTY
        filled = examples != EMPTY
        counts = filled.sum(axis=2, keepdims=True)
        shares = filled * (1 / np.maximum(counts, 1)).astype(np.float32)
        if self.data.weights is not None:
            shares *= self.data.weights[examples]
        labels = self.data.labels_of(examples)
        if self.data.is_amount:
            centres, scales = self.amount_scales.T[:, :, None]
            labels = ((labels - centres) / scales).astype(np.float32)
        arrays = (examples, labels * filled, shares)
        rows, targets, weights = (torch.from_numpy(each).to(self.device) for each in arrays)
        active, are_pixels = (counts[..., 0] > 0).tolist(), self.data.image_shape is not None

        def batch(n: int) -> Batch:
            step = Step(self.members, epoch, first + n, filled[n], self.device)
            features = self._features(examples[n], rows[n])
            return Batch(features, targets[n], weights[n], active[n], step, rows[n], are_pixels)

        return batch

    def _features(self, examples: NDArray[np.int64], on_device: Tensor) -> Tensor:
        if self._table is None:
            features = self.data.features_of(examples)
            if self.data.rescalings:
                for slot, member in enumerate(self.members):
                    features[slot] = self.data.rescalings[member.sample].apply(features[slot])
            features[examples == EMPTY] = 0
            return as_tensor(features, self.device)
        rows = self._table.index_select(0, on_device.flatten() - EMPTY)
        rows = _from_bytes(rows).view(*examples.shape, -1)
        if not self.data.rescalings:
            return rows
        centres, factors = self._rescalings
        return rows.sub_(centres).mul_(factors).nan_to_num_(0)

    @cached_property
    def amount_scales(self) -> NDArray[np.float64]:
        """Each member's centre and scale, as [member, 2]."""
        return np.array([self.data.amount_scale(member) for member in self.members])

    @cached_property
    def _rescalings(self) -> Tensor:
        """Each member's centres and then each one's factors, as [2, member, 1, feature]."""
        per_member = np.array([self.data.rescalings[member.sample] for member in self.members])
        return torch.from_numpy(per_member.swapaxes(0, 1)[:, :, None].copy()).to(self.device)

    @cached_property
    def _table(self) -> Tensor | None:
        """The training rows on the device, after one padding row that becomes zeros.

        Pairs of images, and sparse rows, are put together step by step instead.
        """
        if not isinstance(self.data.features, np.ndarray):
            return None
        rows, empty = (
            self.data.features[: self.data.train_rows],
            np.nan if self.data.rescalings else 0,
        )
        rows = np.pad(rows, ((1, 0), (0, 0)), constant_values=empty)
        return torch.from_numpy(rows).to(self.device)


def as_tensor(features: NDArray[np.float32] | NDArray[np.uint8], device: str = "cpu") -> Tensor:
    """Copy features to memory with torch's alignment."""
    return _from_bytes(torch.tensor(features, device=device))


def _from_bytes(features: Tensor) -> Tensor:
    """Scale pixels from bytes to the range 0 to 1."""
    return features.float().div_(255) if features.dtype == torch.uint8 else features
