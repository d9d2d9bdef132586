"""The figure of a search for stability."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from oneout.remedies import REMEDIES
from oneout.reports.stability_wording import COLUMNS, columns
from oneout.reports.stability_wording import figure as written
from oneout.reports.svg import ACCENT, COLOURS, FREE, as_svg
from oneout.selection import StabilitySelection
from oneout.summary import measured

PANELS = {"changed": "Changed by some removal", "certified": "Certified", "referred": "Referred"}
MARKERS = "oD^v<>"


@as_svg
def trade_off_figure(selection: StabilitySelection, candidates: pd.DataFrame) -> Figure:
    """Draw each candidate's quality against its three shares. Hollow ones do not qualify."""
    figure = Figure(figsize=(7.6, 3.6))
    panels = figure.subplots(1, 3, sharey=True, width_ratios=[2, 1, 1])
    main = next(
        key for key in ("accuracy", "auc", "rmse", "certified") if key in columns(selection)
    )
    typical, allowed = (
        measured(selection["typical"]["dev"], main) or 0,
        selection["tolerance"].get(main, 0),
    )
    least = typical * (1 + allowed) if main == "rmse" else typical - allowed
    candidates = candidates[candidates["dev_removals"] == candidates["dev_removals"].max()]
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
                axes.scatter(rows[f"dev_{key}"], rows[f"dev_{main}"], 26, label=label, **look)
        if len(selected):
            ring = {
                "facecolors": "none",
                "edgecolors": ACCENT,
                "linewidths": 2,
                "label": "selected",
            }
            axes.scatter(selected[f"dev_{key}"], selected[f"dev_{main}"], 170, **ring)
        right = max(candidates[f"dev_{key}"].max(), 0.02)
        axes.set(xlabel=title, xlim=(-0.08 * right, 1.1 * right))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    if main == "rmse":
        panels[0].invert_yaxis()
    top = panels[0].get_ylim()[1]
    for axes in panels:
        axes.axhspan(least, top, color=FREE, zorder=0, label="accurate enough")
    panels[0].set(ylabel=f"{COLUMNS[main]} on the dev rows", ylim=(None, top))
    panels[0].yaxis.set_major_formatter(FuncFormatter(lambda value, _: written(main, value)))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
