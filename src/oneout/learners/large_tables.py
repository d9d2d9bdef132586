"""What an estimator is fed where the one-hot matrix of a table is too large or too slow.

Stored models name the two encoders.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags

from oneout.data.encoding import Encoding, parse
from oneout.learners.table_encoder import TableEncoder

SLOW_CELLS = 20_000_000
"""Past so many cells, dense fits by L-BFGS take too long to wait for a time estimate."""


class SparseEncoder(TableEncoder):
    """The same numbers, in a sparse matrix."""

    def transform(self, table: Any) -> Any:
        return Encoding(self.columns_).sparse(parse(table), np.float64).tocsr()


class CodeEncoder(TableEncoder):
    """One column for each category, with the number of its level, or NaN for any other level."""

    def transform(self, table: Any) -> NDArray[np.float64]:
        rows = Encoding(self.columns_).sparse(parse(table), np.float64)
        starts, is_category = self.layout()
        codes = np.where(rows.values, rows.columns - starts, np.nan)
        return np.where(is_category, codes, rows.values)

    def layout(self) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return where each column begins in the one-hot matrix, and whether it is a category."""
        widths, is_category = [], []
        for each in self.columns_:
            widths += [len(each["levels"])] if "levels" in each else [1] * (1 + each["gaps"])
            is_category += [True] if "levels" in each else [False] * (1 + each["gaps"])
        return np.cumsum(widths) - widths, np.array(is_category)


def suited(encoder: TableEncoder, estimator: Any, rows: int, is_built_in: bool) -> tuple[Any, Any]:
    """Return the fitted encoder and the unfitted estimator for so many training rows."""
    encoding = Encoding(encoder.columns_)
    if is_built_in and isinstance(estimator, LogisticRegression):
        is_slow = estimator.solver == "lbfgs" and rows * encoding.width > SLOW_CELLS
        if is_slow and encoding.is_mostly_zeros:
            # Rare levels cost L-BFGS a thousand passes, and conjugate gradients far fewer.
            return _as(SparseEncoder, encoder), estimator.set_params(solver="newton-cg", tol=1e-8)
    if not encoding.is_too_large(rows):
        return encoder, estimator
    if is_built_in and isinstance(
        estimator, HistGradientBoostingClassifier | HistGradientBoostingRegressor
    ):
        coder = _as(CodeEncoder, encoder)
        return coder, estimator.set_params(categorical_features=coder.layout()[1])
    # An estimator that does not derive from scikit-learn's has no tags.
    with suppress(AttributeError):
        if is_built_in or get_tags(estimator).input_tags.sparse:
            return _as(SparseEncoder, encoder), estimator
    return encoder, estimator


def _as(kind: type[TableEncoder], encoder: TableEncoder) -> Any:
    other = kind()
    other.columns_ = encoder.columns_
    return other
