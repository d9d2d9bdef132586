"""Which rows train, in what order, and which are held out."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.files import write_json

FORMAT = 1


@dataclass(frozen=True)
class Split:
    """The training and test ids. `train[i]` is the row that `loo_index=i` removes."""

    dataset: str
    seed: int
    train: list[str]
    test: list[str]


def draw_split(dataset: str, ids: Sequence[str], train_rows: int, seed: int) -> Split:
    """Shuffle the rows once, and train on the first `train_rows`."""
    if not 2 <= train_rows < len(ids):
        raise InputError(f"dataset.train_rows must be from 2 to {len(ids) - 1}, got {train_rows}.")
    # Unlike Generator, RandomState is frozen, so a new numpy never moves a split.
    order = np.random.RandomState(seed).permutation(len(ids))
    train = [ids[row] for row in order[:train_rows]]
    return Split(dataset, seed, train, [ids[row] for row in np.sort(order[train_rows:])])


def hold_out(
    ids: NDArray[np.object_], labels: NDArray[np.int64], share: float, seed: int
) -> NDArray[np.bool_]:
    """Mark the test rows: that share of the people with each label, each with all their rows.

    Every label keeps someone to train on.
    """
    person, first_labels = _people(ids, labels)
    random, held = np.random.RandomState(seed), np.zeros(len(first_labels), bool)
    for label in pd.unique(first_labels):
        alike = random.permutation(np.flatnonzero(first_labels == label))
        held[alike[: min(round(share * len(alike)), len(alike) - 1)]] = True
    return held[person]


def hold_out_latest(
    ids: NDArray[np.object_], times: NDArray[np.float64], share: float
) -> NDArray[np.bool_]:
    """Mark all rows of the people whose last row is latest, as near to that share as ties allow.

    No training row is then as late as a held-out person's last. If all tie, nobody is marked.

    >>> hold_out_latest(np.array([*"abcdea"], object), np.arange(6.0), 0.5).astype(int)
    array([1, 0, 0, 0, 1, 1])
    """
    last = pd.Series(times).groupby(ids).transform("max").to_numpy()
    cuts, earlier = np.unique(np.sort(last), return_index=True)
    if len(cuts) == 1:
        return np.zeros(len(ids), bool)
    return np.asarray(last >= cuts[1 + np.abs(earlier[1:] - (1 - share) * len(ids)).argmin()])


def draw_folds(
    ids: NDArray[np.object_], labels: NDArray[np.int64], folds: int, seed: int
) -> NDArray[np.int64]:
    """Deal the people of each label into folds, each with all their rows."""
    person, first_labels = _people(ids, labels)
    order = np.lexsort((np.random.RandomState([seed, 2]).rand(len(first_labels)), first_labels))
    return np.asarray(np.argsort(order) % folds, np.int64)[person]


def _people(
    ids: NDArray[np.object_], labels: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return each row's person, and each person's label, which is that of their first row."""
    person, _ = pd.factorize(ids)
    return person, labels[np.unique(person, return_index=True)[1]]


def shuffled_loo_indices(ids: NDArray[np.object_], seed: int) -> NDArray[np.int64]:
    """Give each training row its person's position in one seeded shuffle of the people."""
    person, people = pd.factorize(ids)
    # With the split's random stream, this shuffle would echo the one that chose the test rows.
    return np.random.RandomState([seed, 1]).permutation(len(people))[person]


def write_split(split: Split, path: Path) -> None:
    """Write a split file. It may replace another split, but no other file."""
    if path.exists():
        _parse(path)
    write_json(path, {"format": FORMAT, **asdict(split)})


def read_split(path: Path, dataset: str, ids: Sequence[str]) -> Split:
    """Read a split file, and check it against the data set whose rows have these ids."""
    split = _parse(path)
    if split.dataset != dataset:
        raise InputError(f"{path} is a split of {split.dataset}, but the dataset is {dataset}.")
    if len(split.train) < 2 or not split.test:
        raise InputError(f"{path} must list at least two training rows and one test row.")
    unused = set(ids)
    for row in split.train + split.test:
        if row not in unused:
            raise InputError(f"{path} lists row {row!r} twice, or {dataset} has no such row.")
        unused.remove(row)
    return split


def _parse(path: Path) -> Split:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']}, and this release reads {FORMAT}")
        sides = ([str(row) for row in stored[side]] for side in ("train", "test"))
        return Split(stored["dataset"], int(stored["seed"]), *sides)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a file that `oneout split` wrote ({error}).") from error
