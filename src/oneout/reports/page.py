"""An audit's report: one HTML file that needs nothing else."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import pandas as pd

from oneout.reports import reading
from oneout.reports.columns import column_lines, leak_sentence
from oneout.reports.exhibits import Example, Exhibits
from oneout.reports.html import render
from oneout.reports.series import confidence_bands, favourable_rates, removal_curve
from oneout.reports.wording import is_amount, is_one_change, perturbation_of, scored_class
from oneout.summary import Group, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FigureName = Literal[
    "confidence", "removals", "growth", "controls", "groups", "boundary", "cohorts", "resamples"
]
LISTED_PEOPLE = 2_000
LISTED_GROUPS = 40


def render_report(
    summary: Summary,
    people: pd.DataFrame,
    removals: pd.DataFrame,
    exhibits: Exhibits | None = None,
) -> bytes:
    """Return the page as UTF-8. The same audit gives the same bytes."""
    findings = _findings(summary, people, removals, exhibits or {}) if len(removals) else {}
    sentences = {"leak_sentence": leak_sentence, "column_lines": column_lines}
    change = perturbation_of(summary)
    return render(
        "audit.html",
        summary=summary,
        change=change,
        removal=change.noun,
        **summary["wording"],
        **sentences,
        **findings,
    )


def pictured(exhibits: Exhibits) -> list[Example]:
    """Return the examples that hold images."""
    return [example for example in exhibits.get("examples", []) if "pictures" in example]


def figures_of(
    summary: Summary, people: pd.DataFrame, removals: pd.DataFrame, exhibits: Exhibits
) -> dict[FigureName, Callable[[], "Figure"]]:
    """Return a function that draws each figure that the audit has the data for."""
    # matplotlib is slow to import, and a sweep should not wait for it before it starts to train.
    from oneout.reports import change_figures, figures, rule_figures

    if not len(removals):
        return {}
    noun, curve = summary["wording"]["noun"], removal_curve(people, len(removals))
    each = perturbation_of(summary).noun
    found: dict[FigureName, Callable[[], Figure]] = {
        "confidence": lambda: figures.confidence_figure(confidence_bands(people, summary), summary),
        "removals": partial(figures.removals_figure, removals, noun, each),
        "growth": partial(figures.growth_figure, curve, noun, each),
    }
    if "bands" in summary:
        found["confidence"] = partial(rule_figures.moves_figure, summary)
    elif is_amount(summary):
        found["confidence"] = partial(rule_figures.ranges_figure, people, summary)
    elif "decision" in summary:
        found["confidence"] = partial(
            rule_figures.ranks_figure, people, summary, scored_class(summary)
        )
    if "controls" in summary:
        found["controls"] = partial(figures.controls_figure, summary)
    if "groups" in summary:
        single = _largest([group for group in summary["groups"] if len(group["group"]) == 1])
        found["groups"] = partial(figures.groups_figure, single, summary["luf"]["test"], noun)
    if "cohorts" in summary:
        found["cohorts"] = partial(change_figures.cohorts_figure, summary)
    if "resampled" in exhibits:
        found["resamples"] = partial(
            change_figures.resamples_figure, exhibits["resampled"], people, summary
        )
    if is_one_change(summary):
        del found["removals"], found["growth"]
    if "boundary" in exhibits:
        found["boundary"] = partial(figures.boundary_figure, **exhibits["boundary"])
    return found


def _largest(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -group["size"]["test"])[:LISTED_GROUPS]


def _findings(
    summary: Summary,
    people: pd.DataFrame,
    removals: pd.DataFrame,
    exhibits: Exhibits,
) -> dict[str, object]:
    from oneout.reports.figures import groups_figure
    from oneout.reports.svg import as_svg

    noun, figures = summary["wording"]["noun"], figures_of(summary, people, removals, exhibits)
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
        figure = as_svg(groups_figure)(shown := _largest(groups), summary["luf"]["test"], noun)
        groupings.append({"title": title, "groups": groups, "shown": shown, "figure": figure})
    return {
        "groupings": groupings,
        "rates": rates,
        "pictured": pictured(exhibits),
        "points": exhibits.get("points"),
        "bands": bands.to_dict("records"),
        "removal_flips": removals["test_flips"].tolist(),
        "listed": flipped.head(LISTED_PEOPLE).to_dict("records"),
        "figures": dict.fromkeys(get_args(FigureName))
        | {name: as_svg(draw)() for name, draw in figures.items() if name != "groups"},
    }
