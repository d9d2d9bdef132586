"""Who gets another decision from another model than from the first, and which way."""

from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.measures.amounts import HIGHER, LOWER
from oneout.measures.decisions import REFERRED
from oneout.paired import Move
from oneout.reports.wording import is_amount
from oneout.side_by_side.matching import Entrant


def directions(first: Entrant, other: Entrant, favourable: str | None) -> NDArray[np.str_]:
    """Name each test row's change. It is empty where the decision is the same."""
    before, after = first.baseline.decisions, other.baseline.decisions
    if is_amount(first.summary):
        moved = first.audit.scores.rule.against(first.baseline, other.baseline)
        marks = {"lower": moved == LOWER, "higher": moved == HIGHER}
    elif not first.audit.scores.rule.gives_classes:
        marks = {"lower": after < before, "higher": after > before}
    else:
        # Two audits may number their classes differently.
        ours, theirs = (each.people["decision"].to_numpy(object) for each in (first, other))
        marks = {
            "": ours == theirs,
            "referred": after == REFERRED,
            "decided": before == REFERRED,
            "loses": ours == favourable,
            "gains": theirs == favourable,
            "other": ours != theirs,
        }
    return np.select(list(marks.values()), list(marks), "")


def moves_of(first: Entrant, other: Entrant, direction: NDArray[np.str_]) -> list[Move]:
    """Count the rows that go from each decision to each other, the commonest first."""
    ends = {"from": first.people["decision"], "to": other.people["decision"]}
    table = pd.DataFrame({**ends, "direction": direction})[direction != ""]
    if is_amount(first.summary):
        table = table.assign(**dict.fromkeys(ends, ""))
    counts = table.groupby(list(table)).size().sort_values(ascending=False, kind="stable")
    return cast(list[Move], counts.reset_index(name="rows").to_dict("records"))
