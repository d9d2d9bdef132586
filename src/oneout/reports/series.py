"""The numbers behind the report's curves, as tables."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.measures.curves import luf_by_confidence, luf_by_removals
from oneout.reports.wording import cut_off, is_vote
from oneout.summary import Summary

BANDS = 5
MOST_BARS = 60
CURVE_POINTS = 200
LISTED_RATES = 12


def removal_curve(people: pd.DataFrame, removals: int) -> pd.DataFrame:
    """Return `removals`, and the LUF of `test` and `train` rows that so many find on average."""
    shown = np.unique(np.linspace(1, removals, CURVE_POINTS).round().astype(int))
    curves = {
        str(split): luf_by_removals(rows["flips"].to_numpy(), removals)[shown - 1].round(8)
        for split, rows in people.groupby("split")
    }
    return pd.DataFrame({"removals": shown, **curves})


def favourable_rates(people: pd.DataFrame, favourable: str) -> list[tuple[str, int, float]]:
    """Return each group's name, its unseen people, and their share with that decision.

    Each column's groups come before their intersections, and large ones first.
    """
    unseen = people[people["split"] == "test"]
    names = tuple(name for name in unseen.columns if name.startswith("group:"))
    rates = []
    for columns in dict.fromkeys([*((name,) for name in names), names]):
        groups = (unseen["decision"] == favourable).groupby([unseen[name] for name in columns])
        title = f"{columns[0].removeprefix('group:')}: " if len(columns) == 1 else ""
        found = [(title + ", ".join(map(str, key)), len(rows), rows.mean()) for key, rows in groups]
        rates += sorted(found, key=lambda rate: -rate[1])[:LISTED_RATES]
    return rates


def closeness_cut_off(summary: Summary) -> tuple[str, float] | None:
    """Return the cut-off that a close call is near to. A vote's is always half of the votes."""
    return None if is_vote(summary) else cut_off(summary)


def sureness(people: pd.DataFrame, summary: Summary) -> NDArray[np.float64]:
    """Return each person's confidence, with the odds scaled so that any cut-off lies at ½.

    Below a cut-off of 12% there is little room, and by plain distance everyone there would be a
    close call.
    """
    if (found := closeness_cut_off(summary)) is None:
        return people["confidence"].to_numpy(np.float64)
    score = people["score"].where(people["decision"] == found[0], 1 - people["score"])
    return np.abs(with_odds_moved(score.to_numpy(np.float64), found[1], 0.5) - 0.5).round(6)


def with_odds_moved(scores: NDArray[np.float64], old: float, new: float) -> NDArray[np.float64]:
    """Multiply the odds of all scores by the factor that takes `old` to `new`.

    >>> with_odds_moved(np.array([0, 0.2, 0.5, 1]), 0.2, 0.5).round(6)
    array([0. , 0.5, 0.8, 1. ])
    """
    moved = scores * new * (1 - old)
    return np.asarray(moved / (moved + (1 - scores) * (1 - new) * old))


def confidence_bands(people: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    """Return the LUF of unseen people in even bands of `sureness`. An empty band has none."""
    unseen, surest = people[people["split"] == "test"], 0.5 if len(summary["classes"]) == 2 else 1
    edges = np.linspace(0, surest, BANDS + 1).round(6)
    sure = sureness(unseen, summary).clip(max=surest)
    flipped, size = luf_by_confidence(sure, unseen["luf"].to_numpy(bool), edges)
    bands = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "people": size, "flipped": flipped})
    return bands.assign(luf=bands["flipped"] / bands["people"])


def count_edges(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the edges of a histogram whose bars each hold as many whole numbers, one if it can.

    >>> count_edges(np.array([8, 9]))
    array([7.5, 8.5, 9.5])
    """
    width = np.ptp(counts) // MOST_BARS + 1
    return np.asarray(np.arange(counts.min(), counts.max() + width + 1, width) - 0.5)
