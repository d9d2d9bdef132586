"""A user's table or images, with what an audit says and stores about them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.encoding import as_numbers
from oneout.data.repeats import check_copies
from oneout.data.tables.form import Precedent
from oneout.data.tables.hinges import check_reading
from oneout.data.tables.kinds import Column
from oneout.data.tables.leaks import leaking_columns
from oneout.data.tables.loading import Table, TableSource
from oneout.reports.columns import column_lines, leak_sentence

LISTED_GROUPS = 12


@dataclass(frozen=True)
class OwnData:
    """`lines` are said before training. `settings` and `about` go into the summary.

    `inputs` tells the saved models how to read new people. A user's table has its `source`.
    """

    data: Dataset
    lines: list[str]
    settings: dict[str, Any]
    about: dict[str, Any]
    inputs: dict[str, Any]
    source: TableSource | None = None

    def check(self, has_natural_repeats: bool, claims_proof: bool) -> None:
        """Refuse a user's table whose audit would miss flips."""
        if self.source is not None and not has_natural_repeats:
            check_copies(self.data)
        if self.source is not None and claims_proof:
            check_reading(self.source, self.data)


def own_table(table: Table, data: Dataset) -> OwnData:
    """`data` is the table's, once it is split."""
    roles = table.roles
    columns = {
        "target": roles.target,
        "features": {column.name: column.kind for column in table.columns.features},
        "left_out": table.columns.left_out,
        "giveaways": leaking_columns(data, roles.keep),
        **({"kept": list(roles.keep)} if roles.keep else {}),
        "notes": table.notes,
    }
    lines = [_sizes(data, "rows", roles.target), *column_lines(columns)]
    lines += [_groups(name, values) for name, values in data.groups.items()]
    lines += [leak_sentence(columns)] if columns["giveaways"] else []
    settings = {"target": roles.target, "id": roles.id, "groups": list(roles.groups) or None}
    inputs = _table_inputs(data, roles.id, table.columns.features, table.precedent)
    return OwnData(data, lines, settings, {"columns": columns}, inputs, table.source)


def own_images(data: Dataset) -> OwnData:
    channels, side, _ = data.shape
    form = f"Each is taken as {side} × {side} pixels, in {'grey' if channels == 1 else 'colour'}."
    lines = [_sizes(data, "images", "the class"), form]
    if copies := len(data.ids) - len(set(data.ids)):
        lines.append(f"Copies of another image: {copies:,}. Each shares its id, side and removal.")
    return OwnData(data, lines, {"dataset.image_size": side}, {}, {"kind": "images"})


def built_in(data: Dataset) -> OwnData:
    """Describe a built-in data set, so that its saved models can read new people too."""
    if data.image_shape is not None:
        return replace(own_images(data), settings={})
    features = [
        Column(str(name), "number")
        if as_numbers(column) is not None
        else Column(str(name), "category", tuple(sorted(map(str, column.dropna().unique()))))
        for name, column in pd.DataFrame(data.features).items()
    ]
    inputs = _table_inputs(data, None, features, Precedent())
    return OwnData(data, [_sizes(data, "rows", "the class")], {}, {}, inputs)


def _table_inputs(
    data: Dataset, id_column: str | None, features: Sequence[Column], precedent: Precedent
) -> dict[str, Any]:
    seen = pd.DataFrame(data.features).items()
    columns = [asdict(c) | _usual(values) for c, (_, values) in zip(features, seen, strict=True)]
    return {"kind": "table", "id": id_column, "features": columns, "precedent": asdict(precedent)}


def _usual(values: "pd.Series[Any]") -> dict[str, Any]:
    """Whether a column has gaps, and the numbers within one width of its range."""
    usual: dict[str, Any] = {"gaps": bool(values.isna().any()), "usual": None}
    if pd.api.types.is_float_dtype(values) and values.notna().any():
        low, high = float(values.min()), float(values.max())
        usual["usual"] = [2 * low - high, 2 * high - low]
    return usual


def _sizes(data: Dataset, noun: str, target: str) -> str:
    sizes = [f"{name} ({np.sum(data.labels == k):,})" for k, name in enumerate(data.classes)]
    return (
        f"{data.train_rows:,} {noun} to train on and {len(data.labels) - data.train_rows:,} "
        f"held out; {target} is {' or '.join(sizes)}."
    )


def _groups(name: str, values: NDArray[np.object_]) -> str:
    """Two spellings of one group, such as F and Female, show here before anything trains."""
    sizes = Counter(values.tolist())
    listed = [f"{group} ({size:,})" for group, size in sizes.most_common(LISTED_GROUPS)]
    return f"Groups by {name}: {', '.join(listed)}{', …' * (len(sizes) > LISTED_GROUPS)}"
