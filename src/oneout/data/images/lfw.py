"""Labeled Faces in the Wild, as pairs to match. People are numbered, and no name is kept."""

import io
import tarfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oneout.data.downloads import reading
from oneout.data.images.pairs import PairDataset, Pairs, draw_partners
from oneout.data.source import Source
from oneout.data.splits import Split
from oneout.errors import InputError

PEOPLE, IMAGES = 1_680, 9_164
SIDE = 64
FACE = (61, 61, 189, 189)
"""The centre of a 250 × 250 photograph, which holds the face from brow to chin."""


def load_lfw(source: Source) -> tuple[PairDataset, Split]:
    """Load the pairs of faces. The split lists people, each with all their images."""
    with reading(source.downloads[0]) as path:
        photos = _photos(path)
        sizes = {person: len(files) for person, files in photos.items()}
        split = replace(source, test_rows=None).split(list(photos), lambda: _draw(source, sizes))
        train = sorted(split.train, key=list(photos).index)
        images = np.array([_face(file) for person in train + split.test for file in photos[person]])
    loo_index = {person: index for index, person in enumerate(split.train)}
    owners = np.repeat([loo_index[person] for person in train], [sizes[p] for p in train])
    others = np.repeat(np.arange(len(split.test)), [sizes[person] for person in split.test])
    if len(split.test) < 2:
        raise InputError("The split of lfw leaves under two people to test. Allow more test rows.")
    random = np.random.RandomState([split.seed, 2])
    partners = np.concatenate(
        [draw_partners(owners, random), len(owners) + draw_partners(others, random)]
    )
    everyone = np.concatenate([owners, len(train) + others])
    data = PairDataset(
        name=source.name,
        features=Pairs(images, partners),
        labels=(everyone == everyone[partners]).astype(np.int64),
        ids=tuple(str(pair + 1) for pair in range(len(images))),
        classes=("no match", "match"),
        train_rows=len(owners),
        noun="pairs of faces",
        loo_indices=owners,
        image_shape=(6, SIDE, SIDE),
        owner_ids=tuple(split.train),
        redrawn=source.pairs != "static",
    )
    return data, split


def _photos(path: Path) -> dict[str, list[bytes]]:
    """Return the files of each person who has two or more, in the order of their names."""
    found: dict[str, dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(path, "r|*") as archive:
        for entry in archive:
            name = PurePosixPath(entry.name)
            file = archive.extractfile(entry) if entry.isfile() else None
            if file is not None and name.suffix == ".jpg" and not name.name.startswith("."):
                found[name.parent.name][name.name] = file.read()
    people = [files for _, files in sorted(found.items()) if len(files) > 1]
    if (len(people), total := sum(map(len, people))) != (PEOPLE, IMAGES):
        raise ValueError(
            f"it has {total:,} images of {len(people):,} people with two or more, "
            f"where {IMAGES:,} of {PEOPLE:,} belong"
        )
    return {f"person {n}": [files[f] for f in sorted(files)] for n, files in enumerate(people, 1)}


def _face(file: bytes) -> NDArray[np.uint8]:
    with Image.open(io.BytesIO(file), formats=["JPEG"]) as photo:
        return np.asarray(photo.convert("RGB").crop(FACE).reduce(2)).transpose(2, 0, 1).ravel()


def _draw(source: Source, sizes: dict[str, int]) -> Split:
    """Fill each side from one end of a shuffle of the people, up to its number of images."""
    train_rows = source.training(IMAGES)
    test_rows = source.test_rows or IMAGES - train_rows
    if train_rows < 10 or not 10 <= test_rows <= IMAGES - train_rows:
        raise InputError(
            f"lfw has {IMAGES:,} images, and each side needs 10; got dataset.train_rows="
            f"{train_rows} and {test_rows} test rows."
        )
    people = np.random.RandomState(source.split_seed).permutation(list(sizes)).tolist()
    test = _filled(people[::-1], sizes, test_rows)
    train = _filled([person for person in people if person not in test], sizes, train_rows)
    return Split(source.name, source.split_seed, train, test)


def _filled(people: list[str], sizes: dict[str, int], images: int) -> list[str]:
    taken, room = [], images
    for person in people:
        # Everyone has two or more images, so never leave room for one. Nobody may exceed half.
        if room - sizes[person] != 1 and sizes[person] <= min(room, images // 2):
            taken.append(person)
            room -= sizes[person]
    return taken
