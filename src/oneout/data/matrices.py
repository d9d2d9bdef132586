"""A user's sparse matrix, for the code that looks at rows or columns as a data frame."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from oneout.errors import InputError

DENSE_CELLS = 50_000_000


def is_sparse(features: Any) -> bool:
    """SciPy is slow to import, and most processes never meet its matrices."""
    return hasattr(type(features), "tocsr")


def as_table(features: Any) -> pd.DataFrame:
    """Return every column, with its zeros."""
    if isinstance(features, np.ndarray):
        # An array of a mixed table holds its numbers as objects too.
        return pd.DataFrame(features).infer_objects()
    if not is_sparse(features):
        return pd.DataFrame(features)
    if (cells := features.shape[0] * features.shape[1]) > DENSE_CELLS:
        raise InputError(
            f"This model needs a dense table, and the sparse matrix has {cells:,} cells, where the "
            f'limit is {DENSE_CELLS:,}. Audit "logistic", "forest" or an estimator that takes a '
            "sparse matrix, or pass X.toarray()."
        )
    return pd.DataFrame(features.toarray())


def comparable(features: Any) -> pd.DataFrame:
    """Return a table whose rows are equal just where those of the features are.

    >>> from scipy.sparse import csr_array
    >>> comparable(csr_array([[0, 1], [1, 0], [0, 1]])).duplicated().tolist()
    [False, False, True]
    """
    if not is_sparse(features):
        return pd.DataFrame(features)
    rows = features.tocsr().astype(np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    parts = (np.split(each, rows.indptr[1:-1]) for each in (rows.indices.astype(int), rows.data))
    contents = (
        columns.tobytes() + values.tobytes() for columns, values in zip(*parts, strict=True)
    )
    return pd.DataFrame([hashlib.sha256(content).hexdigest() for content in contents])


def fullest_columns(features: Any, most: int) -> pd.DataFrame:
    """Return a table whole, and of a sparse matrix the `most` columns with the fewest zeros."""
    if not is_sparse(features):
        return pd.DataFrame(features)
    filled = np.bincount(features.indices, minlength=features.shape[1])
    most = min(most, DENSE_CELLS // features.shape[0])
    chosen = np.sort(np.argsort(-filled, kind="stable")[:most])
    return pd.DataFrame(features[:, chosen].toarray(), columns=chosen)
