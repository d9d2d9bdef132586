"""How a sweep's data set is read and split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Scaling
from oneout.data.downloads import Download
from oneout.data.splits import Split, draw_split, read_split

PairMode = Literal["redrawn", "static"]


@dataclass(frozen=True)
class Source:
    """A data set with its split and encoding. A `split_file` replaces the seeded draw.

    With no `test_rows`, all rows that do not train are tested. A `loader` is a user's function that
    returns a table of features and its labels.
    """

    name: str
    downloads: tuple[Download, ...]
    train_rows: int | None
    test_rows: int | None
    split_seed: int
    split_file: Path | None
    scaling: Scaling | None
    drop_first_level: bool | None
    pairs: PairMode | None = None
    loader: Callable[[], Any] | None = None
    groups_are_features: bool = False
    natural_repeats: bool = False

    def training(self, rows: int) -> int:
        """Return how many of so many rows train: by default four fifths."""
        return self.train_rows or round(0.8 * rows)

    def split(self, ids: Sequence[str], draw: Callable[[], Split] | None = None) -> Split:
        """Read the split file, or else `draw` the split, by default as one shuffle of the rows."""
        if self.split_file is not None:
            return read_split(self.split_file, self.name, ids)
        split = (
            draw() if draw else draw_split(self.name, ids, self.training(len(ids)), self.split_seed)
        )
        if self.test_rows is None or self.test_rows >= len(split.test):
            return split
        kept = np.random.RandomState(self.split_seed).permutation(len(split.test))[: self.test_rows]
        return replace(split, test=[split.test[row] for row in np.sort(kept)])


def arranged(ids: Sequence[str], split: Split) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return the positions of the training rows and then the test rows, and the `loo_indices`.

    Rows train in the file's order. In loo_index order, the first removals would be neighbours,
    whose reshuffled batches are almost the same, and so no fair sample of all removals.
    """
    train, test = (pd.Index(ids).get_indexer(pd.Index(side)) for side in (split.train, split.test))
    return np.concatenate([np.sort(train), test]), np.argsort(train)
