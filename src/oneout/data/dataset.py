"""The rows of one audit, split and ready for a learner."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.data.people import People, Removal
from oneout.fingerprints import fingerprint, table_fingerprint
from oneout.members import Member, Stream

if TYPE_CHECKING:
    from oneout.data.native import Native

Features = Any
"""[person, feature]. float32, pixels as bytes, or any array, sparse matrix or pandas frame."""

Scaling = Literal["standard", "minmax", "none"]

EMPTY = -1
"""A place in a batch that holds no example."""


class Rescaling(NamedTuple):
    """The last step of an encoding: `(features - centre) * factor`, with NaN as 0."""

    centre: NDArray[np.float32]
    factor: NDArray[np.float32]

    def apply(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        scaled = features - self.centre
        scaled *= self.factor
        scaled[np.isnan(scaled)] = 0
        return scaled


@lru_cache(maxsize=4)
def shuffle(seed: int, order: int, epoch: int, size: int) -> NDArray[np.int64]:
    """Return an epoch's order of places, which most members of a stack share."""
    return Member(seed).random(Stream.ORDER, order, epoch, size).permutation(size)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everyone who is scored: first the training rows, then the test rows.

    `loo_indices` gives, for each training row, the `loo_index` that removes it; by default that is
    its position. With an `image_shape`, each row is a flat [channel, height, width]. `shown` has
    the raw columns that a local report may show. `has_ids` says that the ids are the data's own,
    and not positions. A `scaling` asks for the paper's encoding. With `encoded_once`, as in the
    papers, no removal changes the encoding. With `rescalings`, the features are yet to be
    scaled, by the one for a member's `sample`. `weights` has a sample weight for
    each row, which counts only in training. `cohorts` names the cohort of each row that has one,
    and `added` has rows that a perturbation adds. `native` is what a user's features were, if no
    pandas frame or array. `People` explains the rest.
    """

    name: str
    features: Features
    labels: NDArray[Any]
    ids: tuple[str, ...]
    classes: tuple[str, ...]
    train_rows: int
    noun: str = "people"
    unit: str = "person"
    loo_indices: NDArray[np.int64] | None = None
    groups: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    favourable: int | None = None
    marginalised: Mapping[str, str] = field(default_factory=dict)
    dev_sizes: Mapping[str, int] = field(default_factory=dict)
    image_shape: tuple[int, int, int] | None = None
    shown: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    has_ids: bool = False
    scaling: Scaling | None = None
    drop_first_level: bool = False
    encoded_once: bool = False
    rescalings: Mapping[Member, Rescaling] = field(default_factory=dict)
    weights: NDArray[np.float64] | None = None
    cohorts: NDArray[np.object_] | None = None
    added: "Dataset | None" = None
    native: "Native | None" = None

    @property
    def people(self) -> People:
        return People(
            ids=self.ids,
            labels=self.labels,
            is_train=np.arange(len(self.labels)) < self.train_rows,
            classes=self.classes,
            groups=self.groups,
            favourable=self.favourable,
            noun=self.noun,
            unit=self.unit,
            marginalised=self.marginalised,
            dev_sizes=self.dev_sizes,
            cohorts=self.cohorts,
        )

    @property
    def is_amount(self) -> bool:
        return not self.classes

    @cached_property
    def strata(self) -> NDArray[np.int64]:
        """Each row's class, or the quarter of the amounts that it lies in."""
        if not self.is_amount:
            return self.labels
        edges = np.unique(np.quantile(self.labels, [0.25, 0.5, 0.75]))
        return np.searchsorted(edges, self.labels).astype(np.int64)

    def amount_scale(self, member: Member) -> tuple[float, float]:
        """Return the centre and the scale of the amounts that a member trains on."""
        amounts = self.labels[self.rows_for(member)]
        return float(amounts.mean()), float(amounts.std() or 1)

    def rows_for(self, member: Member) -> NDArray[np.int64]:
        """Return the rows that a member trains on, in the table's order."""
        if member.draw is not None:
            return member.draw.rows(self)
        return np.delete(np.arange(self.train_rows), member.left_out)

    @property
    def bare(self) -> "Dataset":
        """The data set without what only reports need, which no worker should be sent."""
        # Caching `self` would make a cycle, and each stack's copy would linger in its worker.
        has_extras = self.groups or self.shown or self.cohorts is not None or self.added
        return self._without_extras if has_extras else self

    @cached_property
    def _without_extras(self) -> "Dataset":
        return replace(self, groups={}, shown={}, cohorts=None, added=None)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one row."""
        return self.image_shape or self.features.shape[1:]

    @cached_property
    def possible_removals(self) -> int:
        return self.train_rows if self.loo_indices is None else int(self.loo_indices.max()) + 1

    @property
    def removal_of_row(self) -> NDArray[np.int64]:
        return np.arange(self.train_rows) if self.loo_indices is None else self.loo_indices

    @property
    def largest_removal(self) -> int:
        """The most training rows that one person has."""
        return 1 if self.loo_indices is None else int(np.bincount(self.loo_indices).max())

    def rows_of(self, loo_index: int) -> tuple[int, ...]:
        """Return the training rows that one removal takes out: its member's `left_out`."""
        if self.loo_indices is None:
            return (loo_index,)
        rows, starts = self._by_removal
        return tuple(rows[starts[loo_index] : starts[loo_index + 1]].tolist())

    @cached_property
    def _by_removal(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The training rows in the order of their removals, and where each removal's begin."""
        assert self.loo_indices is not None
        ends = np.bincount(self.loo_indices).cumsum()
        return np.argsort(self.loo_indices, kind="stable"), np.concatenate([[0], ends])

    def removal(self, loo_index: int) -> Removal:
        rows = self.rows_of(loo_index)
        return Removal(loo_index, self.ids[rows[0]], rows)

    def take(self, rows: NDArray[np.int64]) -> Features:
        """Return the features of some rows."""
        return self.features.iloc[rows] if hasattr(self.features, "iloc") else self.features[rows]

    @cached_property
    def person_of_row(self) -> NDArray[np.intp]:
        """Each training row's person, numbered in the order of their first rows."""
        _, first, owner = np.unique(self.removal_of_row, return_index=True, return_inverse=True)
        return np.asarray(np.argsort(np.argsort(first))[owner])

    def weights_of(self, rows: NDArray[np.int64]) -> NDArray[np.float64] | None:
        return None if self.weights is None else self.weights[rows]

    def only(self, rows: NDArray[np.int64]) -> "Dataset":
        """Return the data set with these rows alone. They must begin with all its training rows."""
        return replace(
            self,
            features=self.take(rows),
            labels=self.labels[rows],
            weights=self.weights_of(rows),
            cohorts=None if self.cohorts is None else self.cohorts[rows],
            ids=tuple(self.ids[row] for row in rows),
            groups={name: values[rows] for name, values in self.groups.items()},
            shown={name: values[rows] for name, values in self.shown.items()},
        )

    def split_anew(self, train: NDArray[np.int64], test: NDArray[np.int64]) -> "Dataset":
        """Return the data set that trains on some of these training rows, and tests on others.

        Its removals are in the same order as here.
        """
        order = train if self.loo_indices is None else self.loo_indices[train]
        loo_indices = np.unique(order, return_inverse=True)[1].astype(np.int64)
        rows = self.only(np.concatenate([train, test]))
        return replace(rows, train_rows=len(train), loo_indices=loo_indices)

    def epoch_order(self, member: Member, epoch: int, held: bool) -> NDArray[np.int64]:
        """Return the examples in the order that the member meets them in one epoch.

        The left-out rows are deleted before the shuffle. With `held`, all rows are shuffled as for
        the baseline, and the places of the left-out ones are EMPTY.
        """
        rows = self.rows_for(replace(member, left_out=()) if held else member)
        if held:
            rows[list(member.left_out)] = EMPTY
        return rows[shuffle(member.seed, member.order, epoch, len(rows))]

    def features_of(self, examples: NDArray[np.int64]) -> NDArray[Any]:
        """Return a new array. What it holds for an EMPTY place does not matter."""
        features: NDArray[Any] = self.features[examples]
        return features

    def labels_of(self, examples: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.labels[examples]

    def picture_of(self, loo_index: int) -> NDArray[np.uint8]:
        """Return an image that the removal takes out, flat."""
        picture: NDArray[np.uint8] = self.features[self.rows_of(loo_index)[0]]
        return picture

    @cached_property
    def fingerprint(self) -> str:
        hashes = [table_fingerprint(table) for table in self._tables() if table is not None]
        form = (self.image_shape, self.has_ids, self.scaling, self.drop_first_level)
        return fingerprint(hashes, self.ids, self.classes, self.train_rows, *form)

    def _tables(self) -> tuple[Any, ...]:
        return self.features, self.labels, self.loo_indices, self.weights
