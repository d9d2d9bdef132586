"""A user's table or images, with what an audit says and stores about them."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.tables.leaks import giveaways
from oneout.data.tables.loading import Table
from oneout.reports.columns import column_lines, giveaway_sentence


@dataclass(frozen=True)
class OwnData:
    """`lines` are said before training. `settings` and `about` go into the summary.

    `inputs` tells the saved models how to read new people.
    """

    data: Dataset
    lines: list[str]
    settings: dict[str, Any]
    about: dict[str, Any]
    inputs: dict[str, Any]


def own_table(table: Table, data: Dataset) -> OwnData:
    """`data` is the table's, once it is split."""
    roles, train = table.roles, np.arange(data.train_rows)
    columns = {
        "target": roles.target,
        "features": {column.name: column.kind for column in table.selection.features},
        "left_out": table.selection.left_out,
        "giveaways": giveaways(data.take(train), data.labels[train]),
        "notes": table.notes,
    }
    lines = [_sizes(data, "rows", roles.target), *column_lines(columns)]
    lines += [giveaway_sentence(columns)] if columns["giveaways"] else []
    settings = {"target": roles.target, "id": roles.id, "groups": list(roles.groups) or None}
    inputs = {
        "kind": "table",
        "id": roles.id,
        "features": [asdict(column) for column in table.selection.features],
        "precedent": asdict(table.precedent),
    }
    return OwnData(data, lines, settings, {"columns": columns}, inputs)


def own_images(data: Dataset) -> OwnData:
    channels, side, _ = data.shape
    form = f"Each is taken as {side} × {side} pixels, in {'grey' if channels == 1 else 'colour'}."
    lines = [_sizes(data, "images", "the class"), form]
    if copies := len(data.ids) - len(set(data.ids)):
        lines.append(f"Copies of another image: {copies:,}. Each shares its id, side and removal.")
    return OwnData(data, lines, {"dataset.image_size": side}, {}, {"kind": "images"})


def _sizes(data: Dataset, noun: str, target: str) -> str:
    sizes = [f"{name} ({np.sum(data.labels == k):,})" for k, name in enumerate(data.classes)]
    return (
        f"{data.train_rows:,} {noun} to train on and {len(data.labels) - data.train_rows:,} "
        f"held out; {target} is {' or '.join(sizes)}."
    )
