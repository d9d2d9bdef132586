"""Fashion-MNIST, from its four published files."""

import gzip
import hashlib

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.downloads import Download, reading
from oneout.data.source import Source, arranged
from oneout.data.splits import Split
from oneout.errors import InputError

TRAIN_ROWS = 60_000
CLASSES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)
# Each file's header size, and the hash of its unpacked bytes, which holds however it was packed.
FILES = (
    (16, "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"),
    (8, "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"),
    (16, "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"),
    (8, "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"),
)


def load_fashion_mnist(source: Source) -> tuple[Dataset, Split]:
    """Load it with its published test rows. Ids number the images, training first."""
    train_rows = source.train_rows or TRAIN_ROWS
    if not 2 <= train_rows <= TRAIN_ROWS:
        raise InputError(f"dataset.train_rows must be from 2 to 60,000, got {train_rows}.")
    parts = [_read(each, *file) for each, file in zip(source.downloads, FILES, strict=True)]
    labels = np.concatenate(parts[1::2]).astype(np.int64)
    ids = [str(row + 1) for row in range(len(labels))]

    def draw() -> Split:
        train = np.random.RandomState(source.split_seed).permutation(TRAIN_ROWS)[:train_rows]
        return Split(source.name, source.split_seed, [ids[row] for row in train], ids[TRAIN_ROWS:])

    split = source.split(ids, draw)
    rows, loo_indices = arranged(ids, split)
    data = Dataset(
        name=source.name,
        features=np.concatenate(parts[::2]).reshape(len(labels), -1)[rows],
        labels=labels[rows],
        ids=tuple(ids[row] for row in rows),
        classes=CLASSES,
        train_rows=len(split.train),
        noun="images",
        unit="image",
        loo_indices=loo_indices,
        image_shape=(1, 28, 28),
    )
    return data, split


def _read(download: Download, header: int, sha256: str) -> NDArray[np.uint8]:
    with reading(download) as path:
        content = gzip.decompress(path.read_bytes())
        if hashlib.sha256(content).hexdigest() != sha256:
            raise ValueError("its content differs from the published file's")
    return np.frombuffer(content, np.uint8, offset=header)
