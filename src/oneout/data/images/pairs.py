"""Face matching: each example is two images, and a removal takes out all of one person's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import EMPTY, Dataset, shuffle
from oneout.data.people import Removal
from oneout.members import Member, Stream

Random = np.random.Generator | np.random.RandomState


def draw_partners(owners: NDArray[np.int64], random: Random) -> NDArray[np.int64]:
    """Give each image a partner: for half of them another of its owner's, else a stranger's.

    Each owner's images must be contiguous, and at least two.
    """
    edges = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
    first, count = (np.repeat(each, np.diff(edges)) for each in (edges[:-1], np.diff(edges)))
    images, chance = np.arange(len(owners)), random.random(len(owners))
    same_person = first + (images - first + 1 + (chance * (count - 1)).astype(int)) % count
    stranger = (first + count + (chance * (len(owners) - count)).astype(int)) % len(owners)
    matches = random.permutation(len(owners)) < len(owners) // 2
    return np.asarray(np.where(matches, same_person, stranger), np.int64)


@dataclass(frozen=True, eq=False)
class Pairs:
    """A lazy [pair, pixel] array, in which each image is followed by its partner."""

    images: NDArray[np.uint8]
    partners: NDArray[np.int64]
    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.images), 2 * self.images.shape[1]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Any) -> NDArray[np.uint8]:
        return np.concatenate([self.images[rows], self.images[self.partners[rows]]], axis=-1)


@dataclass(frozen=True, eq=False)
class PairDataset(Dataset):
    """Pairs of faces. Each image is scored in one fixed pair, and `loo_indices` has its owner.

    Training uses those same pairs, or with `redrawn` new ones in each epoch. An example is the
    number `first * train_rows + second`. `owner_ids` names the training owners, by `loo_index`.
    """

    owner_ids: tuple[str, ...] = ()
    redrawn: bool = True

    @property
    def owners(self) -> NDArray[np.int64]:
        assert self.loo_indices is not None
        return self.loo_indices

    def removal(self, loo_index: int) -> Removal:
        is_removed = self.owners == loo_index
        pairs = np.flatnonzero(is_removed | is_removed[self.features.partners[: self.train_rows]])
        return Removal(loo_index, self.owner_ids[loo_index], tuple(pairs.tolist()))

    def epoch_order(self, member: Member, epoch: int, held: bool) -> NDArray[np.int64]:
        is_out = np.isin(np.arange(self.train_rows), member.left_out)
        first, second = np.arange(self.train_rows), self.features.partners[: self.train_rows]
        if self.redrawn:
            first = first if held else first[~is_out]
            random = member.random(Stream.PAIRS, member.order, epoch, len(first))
            second = first[draw_partners(self.owners[first], random)]
        examples = np.where(is_out[first] | is_out[second], EMPTY, first * self.train_rows + second)
        examples = examples if held else examples[examples != EMPTY]
        return examples[shuffle(member.seed, member.order, epoch, len(examples))]

    def features_of(self, examples: NDArray[np.int64]) -> NDArray[np.uint8]:
        images = [self.features.images[side] for side in np.divmod(examples, self.train_rows)]
        return np.concatenate(images, axis=-1)

    def labels_of(self, examples: NDArray[np.int64]) -> NDArray[np.int64]:
        first, second = np.divmod(examples, self.train_rows)
        return np.equal(self.owners[first], self.owners[second]).astype(np.int64)

    def picture_of(self, loo_index: int) -> NDArray[np.uint8]:
        picture: NDArray[np.uint8] = self.features.images[self.rows_of(loo_index)[0]]
        return picture

    def _tables(self) -> tuple[Any, ...]:
        pairs = self.features
        return pairs.images, pairs.partners, self.labels, self.owners, np.array(self.redrawn)
