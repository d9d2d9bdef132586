"""A fitted scorecard as a table of points."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from oneout.data.encoding import Parsed, parse
from oneout.data.public_encoding import Learned
from oneout.summary import Points, PointsRow

DOUBLE_ODDS = 20
"""So many points double the odds."""


def points_of(model: Any, table: Any, sign: int = 1) -> Points:
    """Centre each column's points on the `table`'s rows, and list the most telling columns first.

    For an amount, the points are in its units.
    """
    last, columns = model[-1], {}
    scale = sign * DOUBLE_ODDS / np.log(2) if hasattr(last, "classes_") else 1
    slopes, base = iter(scale * np.ravel(last.coef_)), float(scale * np.ravel(last.intercept_)[0])
    for column, learned in zip(parse(table), model[0].columns_, strict=True):
        rows = list((_levels if "levels" in learned else _ranges)(column, learned, slopes))
        mean = float(
            np.average([row["points"] for row in rows], weights=[row["rows"] for row in rows])
        )
        columns[str(column.column.name)] = [row | {"points": row["points"] - mean} for row in rows]
        base += mean

    def weight(name: str) -> float:
        return sum(abs(row["points"]) * row["rows"] for row in columns[name])

    ranked = sorted(columns, key=weight, reverse=True)
    return {"base": base, "columns": {name: columns[name] for name in ranked}}


def _levels(column: Parsed, learned: Learned, slopes: Iterator[float]) -> Iterator[PointsRow]:
    codes, levels = column.coded
    counts = pd.Series(np.bincount(codes, minlength=len(levels))).groupby(levels).sum().to_dict()
    for level in learned["levels"]:
        yield {
            "values": level or "missing",
            "rows": counts.pop(level),
            "points": float(next(slopes)),
        }
    yield {"values": "any other", "rows": sum(counts.values()), "points": 0.0}


def _ranges(column: Parsed, learned: Learned, slopes: Iterator[float]) -> Iterator[PointsRow]:
    edges, numbers = learned["edges"], np.asarray(column.numbers)
    known = numbers[~np.isnan(numbers)]
    points = np.cumsum([0, *(next(slopes) for _ in edges)]).tolist()
    counts = np.bincount(np.searchsorted(edges, known), minlength=len(points)).tolist()
    is_date = pd.api.types.is_datetime64_any_dtype(column.column)
    words = [
        f"{pd.Timestamp(edge, unit='D'):%Y-%m-%d}" if is_date else f"{edge:,.15g}" for edge in edges
    ]
    names = [
        f"up to {words[0]}",
        *(f"over {a}, up to {b}" for a, b in pairwise(words)),
        f"over {words[-1]}",
    ]
    for name, count, each in zip(names, counts, points, strict=True):
        yield {"values": name, "rows": count, "points": each}
    gap = points[learned["gap_steps"]] + (float(next(slopes)) if learned["gaps"] else 0)
    yield {"values": "missing", "rows": len(numbers) - len(known), "points": gap}
