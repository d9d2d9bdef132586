"""Detecting target leakage: columns that nearly determine the target."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from oneout.data.dataset import Dataset
from oneout.data.encoding import as_numbers
from oneout.data.matrices import fullest_columns

LEAKAGE_ACCURACY = 0.85
PURE = 0.9
SAMPLE_ROWS = 20_000
FEWEST_ROWS = 40
SPARSE_COLUMNS = 200


def leaking_columns(data: Dataset, kept: Collection[str] = ()) -> dict[str, float]:
    """Return the columns suspected of leakage, each with the balanced accuracy it reaches alone.

    That is a small tree's accuracy under two-fold cross-validation on the training rows. A column
    is suspect if it reaches LEAKAGE_ACCURACY, or marks one class, unless it is `kept`.
    """
    features, labels = (
        fullest_columns(data.features, SPARSE_COLUMNS).rename(columns=str),
        data.strata[: data.train_rows],
    )
    common = np.flatnonzero(np.bincount(labels)[labels] >= FEWEST_ROWS // 4)
    if len(common) < FEWEST_ROWS or len(set(labels[common])) < 2:
        return {}
    rows = np.random.RandomState(0).permutation(common)[:SAMPLE_ROWS]
    sample, labels = features.iloc[rows].drop(columns=list(kept), errors="ignore"), labels[rows]
    scores = {str(name): _score(column, labels) for name, column in sample.items()}
    return {
        name: scores[name]
        for name in sorted(scores, key=lambda name: -scores[name])
        if scores[name] >= LEAKAGE_ACCURACY
        or (not data.is_amount and _marks_one_class(sample[name], labels))
    }


def _marks_one_class(column: "pd.Series[Any]", labels: NDArray[np.int64]) -> bool:
    """Whether a flag, or having a value at all, is found in hardly anyone outside one class.

    Such a column is informative for only some rows, as a date of default does, so its accuracy can
    be low.
    """
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    mark = codes == 0 if len(levels) == 2 else column.notna().to_numpy()
    for marked in (mark, ~mark):
        if max(FEWEST_ROWS, 0.02 * len(labels)) <= marked.sum() <= len(labels) / 2:
            inside = labels == np.bincount(labels[marked]).argmax()
            if inside[marked].mean() >= PURE and inside[~marked].mean() <= 0.5:
                return True
    return False


def _score(column: "pd.Series[Any]", labels: NDArray[np.int64]) -> float:
    numbers = as_numbers(column)
    half = np.arange(len(labels)) % 2 == 0
    guesses = np.zeros_like(labels)
    for learn in (half, ~half):
        values = _by_outcome(column, labels, learn) if numbers is None else numbers[:, None]
        values = values.clip(-1e30, 1e30)
        tree = DecisionTreeClassifier(
            max_leaf_nodes=4 * (labels.max() + 1), class_weight="balanced", random_state=0
        )
        guesses[~learn] = tree.fit(values[learn], labels[learn]).predict(values[~learn])
    return float(pd.Series(guesses == labels).groupby(labels).mean().mean())


def _by_outcome(
    column: "pd.Series[Any]", labels: NDArray[np.int64], learn: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Target-encode the categories: each becomes its class shares among the `learn` rows."""
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    counts = np.tile(np.bincount(labels) / len(labels), (len(levels), 1))
    np.add.at(counts, (codes[learn], labels[learn]), 1)
    shares: NDArray[np.float64] = counts / counts.sum(axis=1, keepdims=True)
    return shares[codes]
