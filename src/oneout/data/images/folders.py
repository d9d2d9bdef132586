"""From a folder with one sub-folder for each class to a data set."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.images.files import common_side, image_files, in_grey, is_hidden, read_images
from oneout.data.people import class_named
from oneout.data.splits import hold_out, shuffled_loo_indices
from oneout.data.tables import limits
from oneout.errors import InputError
from oneout.fingerprints import table_fingerprint


def load_folder(
    folder: Path,
    test: Path | None,
    favourable: str | None,
    side: int | None,
    test_share: float,
    split_seed: int,
) -> Dataset:
    """Load the images, with their relative paths as ids. `test` replaces the seeded split."""
    by_class = _classes(folder)
    if len(by_class) < 2:
        raise InputError(f"{folder} needs a sub-folder for each of two or more classes.")
    classes, rows = tuple(by_class), _rows(folder, by_class, "")
    if test is not None:
        tested = _classes(test)
        if odd := sorted(set(tested) - set(classes)):
            raise InputError(f"{test} has the class {odd[0]!r}, and {folder} does not.")
        rows += _rows(test, tested, "test-")
    limits.check(str(folder), len(rows), limits.IMAGES, "images")
    files, names, words = zip(*rows, strict=True)
    ids, labels = np.array(names, object), np.array([classes.index(word) for word in words])
    images, given = read_images(files, side or common_side(files)), sum(map(len, by_class.values()))
    ids[:given] = _first_copies(images[:given], ids[:given])
    is_test = np.arange(len(rows)) >= given
    if test is None:
        is_test = hold_out(ids, labels, test_share, split_seed)
    if not is_test.any():
        raise InputError(f"{test or folder} has too few images to test on.")
    order = np.argsort(is_test, kind="stable")
    images = images[order]
    if (images == images[:, :1]).all():
        images = in_grey(images)
    return Dataset(
        name=folder.absolute().name,
        features=images.reshape(len(rows), -1),
        labels=labels[order],
        ids=tuple(ids[order]),
        classes=classes,
        train_rows=int((~is_test).sum()),
        noun="images",
        unit="image",
        has_ids=True,
        loo_indices=shuffled_loo_indices(ids[~is_test], split_seed),
        favourable=class_named(favourable, classes),
        image_shape=(images.shape[1], images.shape[2], images.shape[3]),
    )


def _first_copies(images: NDArray[np.uint8], ids: NDArray[np.object_]) -> list[str]:
    """Give duplicates the first one's id, so they stay on one side and are removed together."""
    first: dict[str, str] = {}
    return [
        first.setdefault(table_fingerprint(i), name) for i, name in zip(images, ids, strict=True)
    ]


def _classes(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    inside = [each for each in folder.iterdir() if each.is_dir() and not is_hidden(Path(each.name))]
    limits.check(str(folder), len(inside), limits.CLASSES, "classes")
    by_class = {each.name: image_files(each) for each in sorted(inside, key=lambda each: each.name)}
    if empty := [str(folder / name) for name, files in by_class.items() if not files]:
        raise InputError(f"Fill or remove the class folders with no images: {', '.join(empty)}.")
    if loose := [file for file in image_files(folder) if file.parent == folder]:
        raise InputError(f"{loose[0]} has no class. Each image belongs in its class's sub-folder.")
    return by_class


def _rows(
    folder: Path, by_class: dict[str, list[Path]], prefix: str
) -> list[tuple[Path, str, str]]:
    return [
        (file, prefix + file.relative_to(folder).as_posix(), name)
        for name, files in by_class.items()
        for file in files
    ]
