"""The figure of a search for stability."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from oneout.remedies import REMEDIES
from oneout.reports.svg import ACCENT, COLOURS, FREE, as_svg
from oneout.selection import StabilitySelection

PANELS = {"changed": "Changed by some removal", "certified": "Certified", "referred": "Referred"}
MARKERS = "oD^v<>"


@as_svg
def trade_off_figure(selection: StabilitySelection, candidates: pd.DataFrame) -> Figure:
    """Draw each candidate's dev accuracy against its three shares. Hollow ones do not qualify."""
    figure = Figure(figsize=(7.6, 3.6))
    panels = figure.subplots(1, 3, sharey=True, width_ratios=[2, 1, 1])
    least = selection["typical"]["dev"]["accuracy"] - selection["tolerance"]["accuracy"]
    selected = candidates[candidates["chosen"] == "selected"]
    remedies = [name for name in REMEDIES if name != "none"]
    for axes, (key, title) in zip(panels, PANELS.items(), strict=True):
        for remedy, marker, colour in [
            *zip(remedies, cycle(MARKERS), cycle(COLOURS)),
            ("none", "s", "black"),
        ]:
            rows = candidates[candidates["remedy"] == remedy]
            fills = [colour if ok or remedy == "none" else "none" for ok in rows["qualifies"]]
            if len(rows):
                look = {"marker": marker, "facecolors": fills, "edgecolors": colour}
                label = "typical" if remedy == "none" else remedy
                axes.scatter(rows[f"dev_{key}"], rows["dev_accuracy"], 26, label=label, **look)
        if len(selected):
            ring = {
                "facecolors": "none",
                "edgecolors": ACCENT,
                "linewidths": 2,
                "label": "selected",
            }
            axes.scatter(selected[f"dev_{key}"], selected["dev_accuracy"], 170, **ring)
        right = max(candidates[f"dev_{key}"].max(), 0.02)
        axes.set(xlabel=title, xlim=(-0.08 * right, 1.1 * right))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    top = panels[0].get_ylim()[1]
    for axes in panels:
        axes.axhspan(least, top, color=FREE, zorder=0, label="accurate enough")
    panels[0].set(ylabel="Dev accuracy", ylim=(None, top))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
