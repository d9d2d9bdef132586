"""The report of `oneout compare`."""

from collections import defaultdict

import pandas as pd

from oneout.measures.fairness import FEWEST_ROWS
from oneout.paired import ComparedGroup, ComparisonSummary
from oneout.reports import side_by_side_wording
from oneout.reports.html import render
from oneout.reports.page import LISTED_GROUPS, LISTED_PEOPLE


def render_side_by_side(found: ComparisonSummary, changed: pd.DataFrame) -> bytes:
    groupings: dict[str, list[ComparedGroup]] = defaultdict(list)
    for group in sorted(found["groups"], key=lambda group: -group["rows"]):
        groupings[" and ".join(group["group"])].append(group)
    return render(
        "side_by_side.html",
        found=found,
        say=side_by_side_wording,
        groupings=dict(sorted(groupings.items(), key=lambda each: len(each[1][0]["group"]))),
        listed=changed.groupby("model").head(LISTED_PEOPLE).to_dict("records"),
        changed=len(changed),
        most_groups=LISTED_GROUPS,
        fewest=FEWEST_ROWS,
    )
