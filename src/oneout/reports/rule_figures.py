"""Where the flips lie under a quota, under bands, and for amounts."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from oneout.formatting import amount
from oneout.reports.svg import ACCENT, MUTED
from oneout.reports.wording import perturbation_of
from oneout.summary import Summary

MOST_BARS, MOST_LINES = 120, 800


def ranks_figure(people: pd.DataFrame, summary: Summary, chosen: str) -> Figure:
    """Draw how often each unseen person flips, by their place in the baseline's ranking."""
    unseen = people[people["split"] == "test"]
    is_in = (unseen["decision"] == chosen).to_numpy()
    order = np.argsort(np.where(is_in, -1, 1) * unseen["confidence"].to_numpy(), kind="stable")
    shares, line = unseen["flips"].to_numpy()[order] / summary["removals"], is_in.sum() + 0.5
    reach = max(1.1 * np.abs(np.flatnonzero(shares) + 1 - line).max(initial=0), 10)
    low, high = int(max(line - reach, 0)), int(min(line + reach, len(shares)))
    starts = np.arange(low, high, width := (high - low) // MOST_BARS + 1)
    sizes = np.diff([*starts, high])
    figure = Figure()
    axes = figure.subplots()
    means = np.add.reduceat(shares[:high], starts) / sizes
    axes.bar(starts + 0.5, means, sizes, align="edge", color=ACCENT)
    axes.axvline(line, color=MUTED, linestyle=":")
    axes.set_ylim(0, max(axes.get_ylim()[1], 0.01))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    bars = f", in bars of {width:,}" * (width > 1)
    axes.set_xlabel(f"Rank among new {summary['wording']['noun']}{bars} (dotted: the quota’s line)")
    axes.set_ylabel(f"{perturbation_of(summary).noun.capitalize()}s that flip them")
    return figure


def moves_figure(summary: Summary) -> Figure:
    """Draw the share of each band's unseen people who can move down, and who can move up."""
    bands = summary["bands"]
    figure = Figure()
    axes = figure.subplots()
    places = np.arange(len(bands))
    ways = {
        "to a lower band": ([band["down"] for band in bands], ACCENT),
        "to a higher band": ([band["up"] for band in bands], MUTED),
    }
    for offset, (label, (counts, colour)) in zip((-0.2, 0.2), ways.items(), strict=True):
        shares = [count / max(band["size"], 1) for count, band in zip(counts, bands, strict=True)]
        bars = axes.bar(places + offset, shares, 0.38, color=colour, label=label)
        axes.bar_label(bars, [f"{count:,}" for count in counts], padding=2)
    axes.set_xticks(places, [f"{band['band']}\n({band['size']:,})" for band in bands])
    axes.set_ylim(0, max(1.1 * axes.get_ylim()[1], 0.01))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(f"New {summary['wording']['noun']} moved")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def ranges_figure(people: pd.DataFrame, summary: Summary) -> Figure:
    """Draw how far each unseen person's amount moves, or of many people an even sample."""
    unseen = people[people["split"] == "test"].sort_values("score")
    shown = unseen.iloc[:: (step := (len(unseen) - 1) // MOST_LINES + 1)]
    figure = Figure()
    axes = figure.subplots()
    axes.fill_between(
        shown["score"],
        -shown["margin"],
        shown["margin"],
        color=MUTED,
        alpha=0.2,
        lw=0,
        label="The margin",
    )
    for is_flipped, colour, label in ((0, MUTED, "Stayed inside it"), (1, ACCENT, "Flipped")):
        some = shown[shown["luf"] == is_flipped]
        low, high = (some[end] - some["score"] for end in ("score_low", "score_high"))
        axes.vlines(some["score"], low, high, color=colour, linewidth=0.8, label=label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    sample = f" (1 in {step:,} is shown)" * (step > 1)
    axes.set_xlabel(
        f"The amount of new {summary['wording']['noun']}, as trained on the data as it is{sample}"
    )
    axes.set_ylabel(f"Its move under the {perturbation_of(summary).noun}s")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
