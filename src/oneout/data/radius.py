"""The paper's rule for the radius of an attack."""

from functools import lru_cache

import numpy as np
from scipy.spatial.distance import cdist

from oneout.data.dataset import Dataset
from oneout.errors import InputError

MOST_ROWS = 6_000
MOST_WORK = 4e9
METRICS = {"l2": "euclidean", "linf": "chebyshev"}


@lru_cache(maxsize=4)
def radius_of(data: Dataset, norm: str) -> float:
    """Return the least distance between training rows of two classes, or if 0, the 1st percentile.

    As in the paper, a large data set is sampled.
    """
    size = min(MOST_ROWS, int((4 * MOST_WORK / data.features.shape[1]) ** 0.5))
    rows = np.random.RandomState(0).permutation(data.train_rows)[:size]
    features, labels = data.features[rows], data.labels[rows]
    features = features / (255 if features.dtype == np.uint8 else 1)
    distances = np.concatenate(
        [
            cdist(features[labels == k], features[labels > k], METRICS[norm]).ravel()
            for k in set(labels)
        ]
    )
    radius = len(distances) and (distances.min() or np.percentile(distances, 1))
    if not radius:
        raise InputError(
            f"The rows of {data.name} give no radius, as over 1% of the pairs from two classes "
            "have the same features. Set robustness.radius."
        )
    return float(f"{radius:.6g}")
