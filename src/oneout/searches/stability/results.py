"""The content of candidates.csv and selection.json."""

from collections.abc import Mapping

import pandas as pd

from oneout.measures.decisions import Prediction
from oneout.searches.stability.outcomes import Outcomes
from oneout.searches.stability.selection import TYPICAL, Tolerance, objections
from oneout.selection import ChosenModels, StabilityModel
from oneout.selection import StabilityMetrics as Metrics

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
    figures = [f"dev_{key}" for key in dev[TYPICAL] if key not in ("nearly_constant", "removals")]
    return pd.DataFrame(rows).astype(dict.fromkeys(figures, float))


def described(
    chosen: Chosen, dev: Mapping[str, Metrics], test: Mapping[str, Outcomes], tolerance: Tolerance
) -> ChosenModels[StabilityModel]:
    """Describe the chosen models. `test` has their outcomes, by role."""
    models = {
        role: StabilityModel(
            name=name, dev=dev[name], test=test[role].metrics, test_groups=test[role].by_group()
        )
        for role, name in chosen.items()
        if name is not None
    }
    typical, selected = models["typical"], models.get("selected")
    if selected:
        selected["outside_tolerance"] = tolerance.exceeded(selected["test"], typical["test"])
        before, after = (Prediction(test[role].scores, test[role].decisions) for role in models)
        selected["switched"] = int(test["typical"].rule.changed(before, after).sum())
    return {"typical": typical, "selected": selected}
