"""The content of candidates.csv and selection.json."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import cast

import pandas as pd

from oneout.measures.decisions import Decisions
from oneout.searches.fairness import evidence
from oneout.searches.fairness.candidates import Candidate, Space
from oneout.searches.fairness.selection import Evaluator, free
from oneout.selection import ChosenModels, FairnessChoice, FairnessMetrics, FairnessModel

Evaluated = Mapping[Candidate, Mapping[str, FairnessMetrics]]
"""Each candidate's metrics on `dev` and on `test`."""
Chosen = Mapping[str, Candidate | None]


def candidate_table(
    evaluated: Evaluated, chosen: Chosen, space: Space, measure: str
) -> pd.DataFrame:
    typical = chosen["typical"]
    assert typical is not None
    qualified = set(
        free(evaluated, typical, {c: each["dev"] for c, each in evaluated.items()}, measure)
    )
    rows = [
        {
            "role": c.role,
            **{**asdict(c), "hidden": str(list(c.hidden))},
            "seed": space.member(c).seed,
            "stagewise": c.typical == typical,
            "qualifies": c in qualified,
            "chosen": " ".join(name for name, each in chosen.items() if each == c),
            **{f"{part}_{key}": v for part, each in metrics.items() for key, v in each.items()},
        }
        for c, metrics in evaluated.items()
    ]
    table = pd.DataFrame(rows).drop(columns="repeat")
    return table.astype({name: float for name in table if table[name].isna().any()})


def described(
    evaluator: Evaluator,
    evaluated: Evaluated,
    chosen: Chosen,
    table: pd.DataFrame,
    decide: Callable[[Candidate], Decisions],
) -> FairnessChoice:
    # Where no control qualifies, the rule keeps the typical model.
    compared = {name: chosen[name] for name in ("typical", "selected")}
    compared["control"] = chosen["control"] or chosen["typical"]
    decisions = {name: decide(each) for name, each in compared.items() if each}
    roles = {role: table[table["role"] == role] for role in ("typical", "fair", "control")}
    models = {n: c and {"name": c.name, **asdict(c), **evaluated[c]} for n, c in chosen.items()}
    return {
        "measure": evaluator.measure,
        "favourable": evaluator.data.classes[evaluator.groups.favourable],
        "rows": {part: len(rows) for part, rows in evaluator.parts.items()},
        **evaluator.described,
        "candidates": {role: len(rows) for role, rows in roles.items()},
        "qualified": {role: int(rows["qualifies"].sum()) for role, rows in roles.items()},
        **cast(ChosenModels[FairnessModel], models),
        "intervals": evidence.intervals(evaluator, decisions),
        "groups": evidence.group_errors(evaluator, decisions),
    }
