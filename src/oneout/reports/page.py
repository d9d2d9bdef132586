"""An audit's report: one HTML file that needs nothing else."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oneout.reports import reading, wording
from oneout.reports.columns import column_lines, leak_sentence
from oneout.reports.html import render
from oneout.reports.series import confidence_bands, favourable_rates, removal_curve

LISTED_PEOPLE = 2_000
LISTED_GROUPS = 40


def render_report(
    summary: wording.Summary,
    people: pd.DataFrame,
    removals: pd.DataFrame,
    exhibits: Mapping[str, Any] | None = None,
) -> bytes:
    """Return the page as UTF-8. The same audit gives the same bytes."""
    findings = _findings(summary, people, removals, exhibits or {}) if len(removals) else {}
    sentences = {"giveaways": leak_sentence, "column_lines": column_lines}
    return render("audit.html", summary=summary, **summary["wording"], **sentences, **findings)


def pictured(exhibits: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the examples that hold images."""
    return [example for example in exhibits.get("examples", []) if "pictures" in example]


def _findings(
    summary: wording.Summary,
    people: pd.DataFrame,
    removals: pd.DataFrame,
    exhibits: Mapping[str, Any],
) -> dict[str, Any]:
    # matplotlib is slow to import, and a sweep should not wait for it before it starts to train.
    from oneout.reports import figures

    noun = summary["wording"]["noun"]
    bands = confidence_bands(people, summary)
    own_rows = people.groupby("id")["id"]
    flipped = people.assign(row=own_rows.cumcount() + 1, rows=own_rows.transform("size"))
    flipped = flipped[flipped["luf"] == 1].sort_values(
        ["split", "flips", "confidence"], ascending=[True, False, False]
    )
    fairness = summary.get("fairness")
    rates = favourable_rates(people, fairness["favourable"]) if fairness else []
    groupings = []
    for title, groups in reading.groupings(summary).items():
        shown = sorted(groups, key=lambda group: -group["size"]["test"])[:LISTED_GROUPS]
        figure = figures.groups_figure(shown, summary["luf"]["test"], noun)
        groupings.append({"title": title, "groups": groups, "shown": shown, "figure": figure})
    return {
        "groupings": groupings,
        "rates": rates,
        "pictured": pictured(exhibits),
        "bands": bands.to_dict("records"),
        "removal_flips": removals["test_flips"].tolist(),
        "listed": flipped.head(LISTED_PEOPLE).to_dict("records"),
        "figures": {
            "boundary": figures.boundary_figure(**exhibits["boundary"])
            if "boundary" in exhibits
            else None,
            "confidence": figures.confidence_figure(bands, summary),
            "removals": figures.removals_figure(removals, noun),
            "growth": figures.growth_figure(removal_curve(people, len(removals)), noun),
            "controls": figures.controls_figure(summary) if "controls" in summary else None,
        },
    }
