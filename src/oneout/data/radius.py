"""The paper's rule for the radius of an attack."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.members import Member

MOST_ROWS = 6_000
MOST_WORK = 4e9
METRICS = {"l2": "euclidean", "linf": "chebyshev"}
ROWS_AT_ONCE = 128


@lru_cache(maxsize=4)
def radius_of(data: Dataset, norm: str) -> float:
    """Return the least distance between training rows of two classes, or if 0, the 1st percentile.

    As in the paper, a large data set is sampled.
    """
    return radius_for(data, norm, Member(0))


def radius_for(data: Dataset, norm: str, sample: Member) -> float:
    """Return the radius of a member's own training rows."""
    size = min(MOST_ROWS, int((4 * MOST_WORK / data.features.shape[1]) ** 0.5))
    kept = data.rows_for(sample)
    rows = kept[np.random.RandomState(0).permutation(len(kept))[:size]]
    features, labels = data.features[rows], data.labels[rows]
    if (rescaling := data.rescalings.get(sample)) is not None:
        features = rescaling.apply(features)
    features = features / (255.0 if features.dtype == np.uint8 else np.float64(1))
    sides = [(features[labels == k], features[labels > k]) for k in np.unique(labels)[:-1]]
    radius = min((_least(*each, norm) for each in sides), default=0)
    if sides and not radius:
        distances = np.concatenate([_distances(*each, norm).ravel() for each in sides])
        radius = np.percentile(distances, 1)
    if not radius:
        raise InputError(
            f"The rows of {data.name} give no radius, as over 1% of the pairs from two classes "
            "have the same features. Set robustness.radius."
        )
    return float(f"{radius:.6g}")


def _distances(first: NDArray[Any], second: NDArray[Any], norm: str) -> Any:
    # SciPy is slow to import, and most audits have no attack.
    from scipy.spatial.distance import cdist

    return cdist(first, second, METRICS[norm])


def _least(first: NDArray[Any], second: NDArray[Any], norm: str) -> float:
    """Return the least distance. It runs per removal, so l2 uses a matrix product for speed."""
    if norm != "l2":
        return float(_distances(first, second, norm).min())
    halves, transposed = np.square(second).sum(axis=1) / 2, np.ascontiguousarray(second.T)
    pieces = np.split(first, range(ROWS_AT_ONCE, len(first), ROWS_AT_ONCE))
    nearest = np.concatenate([(halves - piece @ transposed).argmin(axis=1) for piece in pieces])
    return float(np.linalg.norm(first - second[nearest], axis=1).min())
