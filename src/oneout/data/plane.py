"""The paper's Figure 1: uniform points in the plane, with coin-flip labels."""

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.source import Source
from oneout.data.splits import Split

GRID = 80
POINTS = 100


class Plane(Dataset):
    """Points in the plane. The test rows, a row-by-row grid from −1 to 1, draw the boundary."""


def load_plane(source: Source) -> tuple[Dataset, Split]:
    random, side = np.random.RandomState(source.split_seed), np.linspace(-1, 1, GRID)
    points = random.uniform(-1, 1, (source.train_rows or POINTS, 2))
    features = np.concatenate([points, np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)])
    ids = [str(row + 1) for row in range(len(features))]
    data = Plane(
        name=source.name,
        features=features.astype(np.float32),
        labels=random.randint(2, size=len(features)).astype(np.int64),
        ids=tuple(ids),
        classes=("tails", "heads"),
        train_rows=len(points),
        noun="points",
        unit="point",
        scaling="none",
    )
    return data, Split(source.name, source.split_seed, ids[: len(points)], ids[len(points) :])
