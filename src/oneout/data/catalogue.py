"""The data sets of sweeps, by name."""

from collections.abc import Callable
from dataclasses import replace

from oneout.data.dataset import Dataset
from oneout.data.fairness_tables import READERS, load_fairness_table
from oneout.data.images.fashion_mnist import load_fashion_mnist
from oneout.data.images.lfw import load_lfw
from oneout.data.plane import load_plane
from oneout.data.published import LAYOUTS, load_published
from oneout.data.source import Source
from oneout.data.splits import Split
from oneout.data.user_loader import load_from_function
from oneout.errors import InputError

LOADERS: dict[str, Callable[[Source], tuple[Dataset, Split]]] = {
    **dict.fromkeys(READERS, load_fairness_table),
    **dict.fromkeys(LAYOUTS, load_published),
    "fashion_mnist": load_fashion_mnist,
    "lfw": load_lfw,
    "plane": load_plane,
}


def load_source(source: Source) -> tuple[Dataset, Split]:
    """Read, check and split a data set."""
    if source.groups_are_features and LOADERS.get(source.name) is not load_fairness_table:
        raise InputError("In a sweep, dataset.groups_are_features is for compas, bank and health.")
    if source.loader is not None:
        return load_from_function(source)
    if source.name not in LOADERS:
        raise InputError(
            f"dataset.name must be one of {', '.join(LOADERS)}, unless there is a dataset.loader; "
            f"got {source.name}."
        )
    data, split = LOADERS[source.name](source)
    return replace(data, encoded_once=True), split
