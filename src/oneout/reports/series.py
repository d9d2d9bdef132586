"""The numbers behind the report's curves, as tables."""

import numpy as np
import pandas as pd

from oneout.measures.curves import luf_by_confidence, luf_by_removals
from oneout.reports.wording import Summary

BANDS = 5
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


def confidence_bands(people: pd.DataFrame, summary: Summary) -> pd.DataFrame:
    """Return the LUF of unseen people in even bands of confidence. An empty band has none."""
    unseen = people[people["split"] == "test"]
    threshold = summary["settings"].get("threshold", 0.5)
    surest = max(threshold, 1 - threshold) if len(summary["classes"]) == 2 else 1
    edges = np.linspace(0, surest, BANDS + 1).round(6)
    flipped, size = luf_by_confidence(
        unseen["confidence"].to_numpy(), unseen["luf"].to_numpy(bool), edges
    )
    bands = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "people": size, "flipped": flipped})
    return bands.assign(luf=bands["flipped"] / bands["people"])
