"""The paper's encodings of the built-in data sets, which have no gaps and a fixed codebook."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

Scaling = Literal["standard", "minmax"]


def encode(
    table: pd.DataFrame, train_rows: int, scaling: Scaling | None, drop_first_level: bool
) -> NDArray[np.float32]:
    """Return [row, feature], with every scale fitted on the first `train_rows` rows alone.

    A categorical column's levels come from its type, as from a codebook, so the number of features
    is the same for every split.
    """
    categorical = list(table.select_dtypes("category"))
    one_hot = OneHotEncoder(
        categories=[list(table[column].cat.categories) for column in categorical],
        drop="first" if drop_first_level else None,
        sparse_output=False,
    )
    encoder = make_pipeline(
        make_column_transformer((one_hot, categorical), remainder="passthrough"),
        MinMaxScaler() if scaling == "minmax" else StandardScaler(),
    )
    features = encoder.fit(table.iloc[:train_rows]).transform(table)
    return np.ascontiguousarray(features, dtype=np.float32)
