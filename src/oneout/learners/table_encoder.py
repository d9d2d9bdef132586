"""oneout's encoding of a table, as the first step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from oneout.data.encoding import Encoding


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """An Encoding as a transformer. Stored models name this class and `columns_`: keep both."""

    def fit(self, table: Any, labels: object = None) -> Self:
        self.columns_ = Encoding.of(table).columns
        return self

    def transform(self, table: Any) -> NDArray[np.float64]:
        return Encoding(self.columns_).apply(table)
