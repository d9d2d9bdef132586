"""The figures of cohorts, and of a bootstrap."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from oneout.formatting import amount
from oneout.reports.exhibits import Resampled
from oneout.reports.svg import ACCENT, MUTED, wrapped
from oneout.reports.wording import is_amount, scored_class
from oneout.summary import Summary

MOST_COHORTS = 15


def cohorts_figure(summary: Summary) -> Figure:
    ranked = summary["cohorts"][:MOST_COHORTS]
    figure = Figure(figsize=(7.6, 1.1 + 0.24 * len(ranked)))
    axes, noun = figure.subplots(), summary["wording"]["noun"]
    places, flips = range(len(ranked)), [each["flips"] for each in ranked]
    bars = axes.barh(places, flips, 0.7, color=ACCENT, label="From other cohorts")
    axes.bar_label(bars, [f"{count:,}" for count in flips], padding=3)
    if "own" in ranked[0]:
        axes.barh(places, [each["own_flips"] for each in ranked], 0.7, color=MUTED, label="Its own")
        figure.legend(loc="outside upper center", ncols=2)
    axes.set_yticks(
        places, [wrapped(f"{c['cohort'][:40]} ({c['rows']:,} rows)", 60) for c in ranked]
    )
    axes.set(xlim=(0, 1.1 * max(*flips, 1)), ylim=(len(ranked) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"New {noun} flipped without its training rows")
    return figure


def resamples_figure(scores: Resampled, people: pd.DataFrame, summary: Summary) -> Figure:
    """Draw Riley and Collins's two plots: of the predictions, and of the instability index."""
    figure = Figure(figsize=(7.6, 3.4), dpi=150)
    left, right = figure.subplots(1, 2)
    baseline, others = np.array(scores["baseline"]), np.array(scores["resamples"])
    dots = {"color": ACCENT, "linewidths": 0, "rasterized": True}
    left.scatter(np.resize(baseline, others.shape), others, 3, alpha=0.15, **dots)
    left.plot(*[[baseline.min(), baseline.max()]] * 2, color="black", linewidth=0.8)
    unseen = people[people["split"] == "test"]
    shown, name = unseen["score"], "amount" if is_amount(summary) else "score for its decision"
    if len(summary["classes"]) == 2:
        is_other = unseen["decision"].isin(summary["classes"]) & (
            unseen["decision"] != scored_class(summary)
        )
        shown, name = shown.mask(is_other, 1 - shown), f"score for “{scored_class(summary)}”"
    right.scatter(shown, unseen["instability"], 5, alpha=0.5, **dots)
    unit = FuncFormatter(lambda value, _: amount(value) if is_amount(summary) else f"{value:.0%}")
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        axis.set(major_formatter=unit, major_locator=MaxNLocator(4))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    left.set(xlabel=f"The model’s {name}", ylabel="The same in each resample")
    right.set(xlabel=f"The model’s {name}", ylabel="Resamples that flip them")
    return figure
