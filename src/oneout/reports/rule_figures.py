"""Where the flips lie under a quota, and under bands."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oneout.reports.svg import ACCENT, MUTED
from oneout.summary import Summary

MOST_BARS = 120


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
    axes.set_ylabel("Removals that flip them")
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
