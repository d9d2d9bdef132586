"""An audit's report: one HTML file that needs nothing else."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from oneout.reports import reading, wording
from oneout.reports.columns import column_lines, giveaway_sentence
from oneout.reports.series import confidence_bands, removal_curve

LISTED_PEOPLE = 2_000
LISTED_GROUPS = 40


def render_report(summary: wording.Summary, people: pd.DataFrame, removals: pd.DataFrame) -> bytes:
    """Return the page as UTF-8. The same audit gives the same bytes."""
    templates = Environment(
        loader=PackageLoader("oneout.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": wording.percent, "number": "{:,}".format}
    templates.globals |= {
        "reading": reading,
        "wording": wording,
        "giveaways": giveaway_sentence,
        "column_lines": column_lines,
    }
    findings = _findings(summary, people, removals) if len(removals) else {}
    page = templates.get_template("audit.html")
    return page.render(summary=summary, **summary["wording"], **findings).encode()


def _findings(
    summary: wording.Summary, people: pd.DataFrame, removals: pd.DataFrame
) -> dict[str, Any]:
    # matplotlib is slow to import, and a sweep should not wait for it before it starts to train.
    from oneout.reports import figures

    noun = summary["wording"]["noun"]
    bands = confidence_bands(people, summary)
    flipped = people[people["luf"] == 1].sort_values(
        ["split", "flips", "confidence"], ascending=[True, False, False]
    )
    groupings = []
    for title, groups in reading.groupings(summary).items():
        shown = sorted(groups, key=lambda group: -group["size"]["test"])[:LISTED_GROUPS]
        figure = figures.groups_figure(shown, summary["luf"]["test"], noun)
        groupings.append({"title": title, "groups": groups, "shown": shown, "figure": figure})
    return {
        "groupings": groupings,
        "bands": bands.to_dict("records"),
        "removal_flips": removals["test_flips"].tolist(),
        "listed": flipped.head(LISTED_PEOPLE).to_dict("records"),
        "figures": {
            "confidence": figures.confidence_figure(bands, summary),
            "removals": figures.removals_figure(removals, noun),
            "growth": figures.growth_figure(removal_curve(people, len(removals)), noun),
            "controls": figures.controls_figure(summary) if "controls" in summary else None,
        },
    }
