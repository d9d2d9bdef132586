"""The groups of people that some columns define, alone and in every intersection."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray


def groups_of(
    columns: Mapping[str, NDArray[np.object_]],
) -> Iterator[tuple[dict[str, str], NDArray[np.intp]]]:
    """Yield each group that has anyone in it: its value in each of its columns, and its rows.

    >>> [(group, rows.tolist()) for group, rows in groups_of({"sex": np.array(["m", "f", "m"])})]
    [({'sex': 'f'}, [1]), ({'sex': 'm'}, [0, 2])]
    """
    coded = {name: np.unique(v.astype(str), return_inverse=True) for name, v in columns.items()}
    for size in range(1, len(columns) + 1):
        for names in combinations(columns, size):
            shape = [len(coded[name][0]) for name in names]
            key = np.ravel_multi_index([coded[name][1] for name in names], shape)
            order = np.argsort(key, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(key[order])) + 1):
                yield {name: str(columns[name][rows[0]]) for name in names}, rows
