"""The content of candidates.csv and selection.json."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oneout.searches.stability.outcomes import Metrics, Outcomes
from oneout.searches.stability.selection import TYPICAL, Tolerance, objections

Chosen = Mapping[str, str | None]
"""The name of the `typical` and of the `selected` candidate."""


def candidate_table(
    dev: Mapping[str, Metrics], remedies: Mapping[str, str], chosen: Chosen, tolerance: Tolerance
) -> pd.DataFrame:
    rows = []
    for name, metrics in dev.items():
        against = objections(metrics, dev[TYPICAL], tolerance)
        rows.append(
            {
                "name": name,
                "remedy": remedies[name],
                "qualifies": not against,
                "objections": "" if name == TYPICAL else " ".join(against),
                "chosen": " ".join(role for role in chosen if chosen[role] == name),
                **{f"dev_{key}": value for key, value in metrics.items()},
            }
        )
    return pd.DataFrame(rows).astype({"dev_epsilon": float, "dev_favourable_rate": float})


def described(
    chosen: Chosen, dev: Mapping[str, Metrics], test: Mapping[str, Outcomes], tolerance: Tolerance
) -> dict[str, Any]:
    """Describe the chosen models. `test` has their outcomes, by role."""
    models: dict[str, Any] = dict.fromkeys(chosen)
    for role, name in chosen.items():
        if name is not None:
            metrics = {"dev": dev[name], "test": test[role].metrics}
            models[role] = {"name": name, **metrics, "test_groups": test[role].by_group()}
    if selected := models["selected"]:
        typical = models["typical"]["test"]
        selected["outside_tolerance"] = tolerance.exceeded(selected["test"], typical)
    return models
