"""Finding the columns that all but give away the target."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from oneout.data.encoding import as_numbers

GIVEAWAY = 0.85
SAMPLE_ROWS = 20_000
FEWEST_ROWS = 40


def giveaways(features: pd.DataFrame, labels: NDArray[np.int64]) -> dict[str, float]:
    """Return each column that alone reaches a balanced accuracy of GIVEAWAY, the highest first.

    A small tree learns from one half of the rows and is tested on the other, both ways round.
    """
    common = np.flatnonzero(np.bincount(labels)[labels] >= FEWEST_ROWS // 4)
    if len(common) < FEWEST_ROWS or len(set(labels[common])) < 2:
        return {}
    rows = np.random.RandomState(0).permutation(common)[:SAMPLE_ROWS]
    scores = {str(c): _score(features[c].iloc[rows], labels[rows]) for c in features.columns}
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return {name: score for name, score in ranked if score >= GIVEAWAY}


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
    """Stand in for each category with its share of each class among the rows to learn from."""
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    counts = np.tile(np.bincount(labels) / len(labels), (len(levels), 1))
    np.add.at(counts, (codes[learn], labels[learn]), 1)
    shares: NDArray[np.float64] = counts / counts.sum(axis=1, keepdims=True)
    return shares[codes]
