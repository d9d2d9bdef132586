"""The figures of an audit's report."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oneout.formatting import percent
from oneout.perturbations.controls import CONTROLS
from oneout.reports.reading import group_name
from oneout.reports.series import closeness_cut_off, count_edges, with_odds_moved
from oneout.reports.svg import ACCENT, MUTED, bar_width, wrapped
from oneout.reports.wording import is_vote, perturbation_of
from oneout.summary import Group, Summary


def confidence_figure(bands: pd.DataFrame, summary: Summary) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    names, meaning = _band_names(bands, summary)
    bars = axes.bar(names, bands["luf"].fillna(0), color=ACCENT, width=0.6)
    counts = zip(bands["flipped"], bands["people"], strict=True)
    axes.bar_label(bars, [f"{n:,} of {of:,}" if of else "nobody" for n, of in counts], padding=3)
    axes.set_ylim(0, 1.12)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(f"New {summary['wording']['noun']} flipped")
    axes.set_xlabel(f"How sure the model was: {meaning}")
    return figure


def _band_names(bands: pd.DataFrame, summary: Summary) -> tuple[list[str], str]:
    edges = np.array([*bands["from"], bands["to"].iloc[-1]])

    def spans(ends: Any, form: str) -> list[str]:
        return [f"{100 * min(each):{form}}–{100 * max(each):{form}}%" for each in pairwise(ends)]

    if (found := closeness_cut_off(summary)) is not None:
        sides = (
            spans(with_odds_moved(0.5 + sign * edges, 0.5, found[1]), ".3g") for sign in (-1, 1)
        )
        meaning = f"its score for “{found[0]}”, below or above the cut-off of {100 * found[1]:.6g}%"
        return list(map("\nor ".join, zip(*sides, strict=True))), meaning
    if is_vote(summary):
        lead = edges * (2 if len(summary["classes"]) == 2 else 1)
        return spans(lead, ".0f"), "the lead of its decision in the votes"
    if len(summary["classes"]) == 2:
        return spans(edges + 0.5, ".0f"), "the score for its decision"
    return spans(edges, ".0f"), "the lead of its decision over the runner-up"


def removals_figure(removals: pd.DataFrame, noun: str, each: str = "removal") -> Figure:
    figure = Figure()
    axes = figure.subplots()
    flips = removals["test_flips"].to_numpy()
    width = np.diff(edges := count_edges(flips))[0]
    axes.hist(flips, edges.tolist(), color=ACCENT, rwidth=0.85)
    axes.set_xlim(-0.49 - width / 2, edges[-1] + width)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"New {noun} flipped by one {each}{bar_width(edges)}")
    axes.set_ylabel(f"{each.capitalize()}s")
    return figure


def growth_figure(curve: pd.DataFrame, noun: str, each: str = "removal") -> Figure:
    figure = Figure()
    axes = figure.subplots()
    for split, label, colour in (("test", "New", ACCENT), ("train", "Training", MUTED)):
        if split not in curve:
            continue
        line = ([0, *curve["removals"]], [0, *curve[split]])
        axes.plot(*line, color=colour, linewidth=2, label=f"{label} {noun}", clip_on=False)
    axes.set_xlim(0, curve["removals"].max())
    axes.set_ylim(0, max(axes.get_ylim()[1], 0.01))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"{each.capitalize()}s tried")
    axes.set_ylabel("Flipped at least once")
    axes.legend()
    return figure


def controls_figure(summary: Summary) -> Figure:
    figure = Figure(figsize=(7.6, 2.2))
    matched = summary.get("matched_removals")
    ever = {"removal": (matched or summary)["luf"], **summary["controls"]}
    labels = {"removal": perturbation_of(summary).label} | {c.name: c.label for c in CONTROLS}
    names = [labels[role] for role in ever]
    colours = [ACCENT if role == "removal" else MUTED for role in ever]
    shares = [ever[role]["test"] for role in ever]
    means = [summary["mean_flips"][role]["test"] for role in ever]
    noun = summary["wording"]["noun"]
    within = f"flipped in {matched['count']} retrainings" if matched else "ever flipped"
    panels = (
        (f"New {noun} {within}", shares, [percent(share) for share in shares]),
        ("Flipped by one retraining, on average", means, [f"{mean:,.1f}" for mean in means]),
    )
    for axes, (title, values, texts) in zip(
        figure.subplots(1, 2, sharey=True), panels, strict=True
    ):
        axes.bar_label(axes.barh(names, values, color=colours, height=0.6), texts, padding=3)
        axes.set_title(title, loc="left", fontsize=9)
        axes.set(xlim=(0, 1.25 * max(values) or 1), ylim=(len(names) - 0.5, -0.5), xticks=[])
        axes.spines["bottom"].set_visible(False)
    return figure


def groups_figure(groups: Sequence[Group], overall: float, noun: str) -> Figure:
    """Draw the LUF of each group's unseen people, with its interval."""
    names = [wrapped(f"{group_name(g)} ({g['size']['test']:,})", 44) for g in groups]
    lines = max(name.count("\n") for name in names)
    figure = Figure(figsize=(7.6, 0.8 + (0.26 + 0.15 * lines) * len(groups)))
    axes = figure.subplots()
    axes.axvline(overall, color=MUTED, linestyle=":")
    for place, group in enumerate(groups):
        if group["size"]["test"]:
            axes.plot(group["interval"]["test"], [place, place], color=MUTED, linewidth=2)
            axes.plot(group["luf"]["test"], place, "o", color=ACCENT, clip_on=False)
    axes.set_yticks(range(len(groups)), names)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"New {noun} flipped (dotted: everyone)")
    return figure


def boundary_figure(
    points: list[list[float]], labels: list[int], removed: int, grids: list[Any]
) -> Figure:
    """Draw the scores over the plane with and without one point, as in the paper's Figure 1."""
    figure = Figure(figsize=(7.6, 4))
    side, (x, y) = np.linspace(-1, 1, len(grids[0])), np.transpose(points)
    titles = ("With the ringed point", "Without it")
    for axes, grid, title in zip(figure.subplots(1, 2), grids, titles, strict=True):
        axes.contourf(side, side, grid, np.linspace(-0.001, 1.001, 11), cmap="PuOr", alpha=0.6)
        axes.scatter(
            x, y, 14, np.array(["white", "black"])[labels], edgecolors="black", linewidths=0.5
        )
        axes.scatter(x[removed], y[removed], 150, "none", edgecolors="red", linewidths=2)
        axes.set(title=title, xticks=[], yticks=[], aspect="equal")
    return figure
