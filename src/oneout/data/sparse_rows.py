"""A network's encoded table, where that is too large to hold with its zeros."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Rescaling


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Each row's `values` and their `columns`, as [row, entry]. Indexing gives dense rows.

    >>> SparseRows(np.array([[0, 2], [1, 2]]), np.array([[1.0, 7], [1, 8]]), 3)[1:]
    array([[0., 1., 8.]])
    """

    columns: NDArray[np.uint32]
    values: NDArray[Any]
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        values = self.values[rows]
        dense = np.zeros((*values.shape[:-1], self.width), self.dtype)
        np.put_along_axis(dense, self.columns[rows], values, axis=-1)
        return dense

    def rescaled(self, rescaling: Rescaling) -> "SparseRows":
        """Only numbers are rescaled, and each of them has an entry in every row."""
        of_entries = Rescaling(*(each[self.columns] for each in rescaling))
        return replace(self, values=of_entries.apply(self.values))

    def tocsr(self) -> Any:
        from scipy.sparse import csr_matrix

        starts = np.arange(len(self) + 1) * self.values.shape[1]
        matrix = csr_matrix((self.values.flatten(), self.columns.flatten(), starts), self.shape)
        matrix.eliminate_zeros()
        return matrix
