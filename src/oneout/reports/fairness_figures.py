"""The figures of a search for fairness."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oneout.reports.svg import ACCENT, COLOURS, FREE, MUTED, as_svg
from oneout.reports.wording import measure_name
from oneout.selection import FairnessSelection
from oneout.summary import measured

FAIR = COLOURS[0]
ROLES = {
    "control": ("λ = 0, new seeds", "#c5ccd3"),
    "typical": ("λ = 0", MUTED),
    "fair": ("with the penalty", FAIR),
}


@as_svg
def candidates_figure(
    selection: FairnessSelection, candidates: pd.DataFrame, measures: Sequence[str]
) -> Figure:
    """Draw dev accuracy against each measure, the one that selects first."""
    defined = [name for name in measures if measured(selection["typical"]["dev"], name) is not None]
    names = sorted(defined, key=lambda name: name != selection["measure"])
    rows = math.ceil((len(names) - 1) / 3)
    figure = Figure(figsize=(7.6, 3.6 + 2 * rows))
    grid = figure.add_gridspec(rows + 1, 3, height_ratios=[1.8, *[1] * rows])
    places = [grid[0, :], *(grid[1 + n // 3, n % 3] for n in range(len(names) - 1))]
    for place, name in zip(places, names, strict=True):
        _scatter(figure.add_subplot(place), selection, candidates, name)
    figure.axes[0].set_ylabel("Dev accuracy")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _scatter(axes: Axes, selection: FairnessSelection, candidates: pd.DataFrame, name: str) -> None:
    def draw(rows: pd.DataFrame, marker: str, **look: Any) -> None:
        axes.plot(rows[f"dev_{name}"], rows["dev_accuracy"], marker, **look)

    for role, (label, colour) in ROLES.items():
        draw(candidates[candidates["role"] == role], ".", color=colour, markersize=3, label=label)
    staged = candidates[candidates["stagewise"] & (candidates["role"] == "fair")]
    draw(staged, "o", color=FAIR, fillstyle="none", markersize=6, label="stage-wise")
    for chosen, label, marker, colour, width in (
        (selection["typical"], "best typical", "s", "black", 6),
        (selection["selected"], "selected", "*", ACCENT, 12),
    ):
        if chosen:
            point: tuple[Any, float] = measured(chosen["dev"], name), chosen["dev"]["accuracy"]
            axes.plot(*point, marker, color=colour, markersize=width, label=label)
    (left, right), (_, top), typical = axes.get_xlim(), axes.get_ylim(), selection["typical"]["dev"]
    fairest = right if name.startswith("p_rule") else left
    x, y = measured(typical, name), typical["accuracy"]
    assert x is not None
    axes.add_artist(Rectangle((x, y), fairest - x, top - y, color=FREE, zorder=0, label="free"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(measure_name(name))


@as_svg
def curves_figure(selection: FairnessSelection) -> Figure:
    figure, curves = Figure(), selection["curves"]
    keys = {
        "loss": "Cross-entropy",
        "accuracy": "Accuracy",
        selection["measure"]: measure_name(selection["measure"]),
    }
    for axes, (key, title) in zip(figure.subplots(1, 3), keys.items(), strict=True):
        for name in ("without", "with"):
            for part in ("train", "dev"):
                colour, style = FAIR if name == "with" else MUTED, ":" if part == "train" else "-"
                values, label = (
                    np.array(curves[name][part][key], float),
                    f"{part}, {name} the penalty",
                )
                axes.plot(curves["epochs"], values, style, color=colour, label=label)
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
