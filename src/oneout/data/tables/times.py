"""The --time of each row, and the dates that a table is sorted by."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.tables import dates
from oneout.data.tables.cells import Cells
from oneout.data.tables.features import read_features
from oneout.data.tables.form import Form, Precedent
from oneout.data.tables.kinds import FEW_LEVELS, Column, kind_of
from oneout.errors import InputError

Times = NDArray[np.float64]
"""Each row's rank in time. Rows of one time have one rank."""


def read_times(cells: Cells, name: str, form: Form, precedent: Precedent) -> Times:
    if (kind := kind_of(cells.table[name])) == "category":
        raise InputError(
            f"--time needs dates, or numbers such as years, and {name} has words or codes such as "
            f"{cells.table[name].iloc[0][:60]!r}."
        )
    values = read_features(cells, [Column(name, kind)], form, precedent)[0][name]
    if (is_gap := values.isna().set_axis(cells.table.index)).any():
        raise cells.fault(name, is_gap, "is no time. With --time, every row needs one.")
    return np.asarray(values.rank(method="dense"), np.float64)


def sorted_dates(
    cells: Cells, names: Sequence[str], form: Form, precedent: Precedent
) -> Iterator[tuple[str, Times]]:
    """Yield each of these columns whose dates only rise, or only fall, with its times."""
    for name in names:
        first = cells.table[name].head(FEW_LEVELS)
        if len(first) < FEW_LEVELS or not dates.looks_like_date(first).all():
            continue
        try:
            times = read_times(cells, name, form, precedent)
        except InputError:
            continue
        if (order := pd.Index(times)).is_monotonic_increasing or order.is_monotonic_decreasing:
            yield name, times
