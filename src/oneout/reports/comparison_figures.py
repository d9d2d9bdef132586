"""The plots of the paper's Figures 4 to 7."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oneout.compared import Family, Row, Section
from oneout.reports.series import count_edges
from oneout.reports.svg import COLOURS, as_svg, bar_width, wrapped

MOST_LINES = 10
LABEL_WIDTH = 100
LINE_INCHES = 0.19

Line = tuple[str, Sequence[float]]


@as_svg
def methods_figure(section: Section, rows: Sequence[Row]) -> Figure:
    figure = Figure(figsize=(7.6, 5.6))
    top, bottom = figure.subplots(2)
    _curves(figure, top, section, [(row["label"], row["curve"]) for row in rows])
    edges = count_edges(np.concatenate([row["removal_flips"] for row in rows]))
    for n, row in enumerate(rows):
        counts = np.histogram(row["removal_flips"], edges)[0]
        bottom.stairs(counts, edges, fill=True, color=COLOURS[n % len(COLOURS)], alpha=0.15)
        bottom.stairs(counts, edges, linewidth=1.5, **_look(n))
    for axis in (bottom.xaxis, bottom.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    people = f"{section['train_rows'] + section['test_rows']:,} {section['wording']['noun']}"
    bottom.set_xlabel(f"Flipped by one removal, of all {people}{bar_width(edges)}")
    bottom.set_ylabel("Removals")
    return figure


def consistency_figures(section: Section, audited: Mapping[str, Row]) -> list[Markup]:
    """Draw the audit under each seed, as a band, and under each architecture."""
    figures = []
    for first, (seeds, models) in _by_first(section).items():
        by_seed, by_model = (
            [audited[f] for f in family["folders"] if f in audited] if family else []
            for family in (seeds, models)
        )
        if first in audited and max(len(by_seed), len(by_model)) > 1:
            lines = [(row["label"], row["curve"]) for row in by_model or by_seed[:1]]
            figures.append(_lines_figure(section, lines, [row["curve"] for row in by_seed]))
    return figures


def sources_figures(section: Section, audited: Mapping[str, Row]) -> list[Markup]:
    """Draw the flips from removals beside those from the seed or the architecture alone."""
    figures = []
    for first, families in _by_first(section).items():
        lines = [
            (f"Other {noun}: {len(family['values']) - 1:,}", family["curve"])
            for family, noun in zip(families, ("seeds", "architectures"), strict=True)
            if family
        ]
        if row := audited.get(first):
            lines.insert(0, (f"{row['removals']:,} removals from {row['label']}", row["curve"]))
        figures.append(_lines_figure(section, lines, []))
    return figures


def _by_first(section: Section) -> dict[str, tuple[Family | None, Family | None]]:
    """Return the families of seeds and of architectures around each audit that heads one."""
    seeds, models = ({f["folders"][0]: f for f in section[k]} for k in ("seeds", "architectures"))
    others = {
        folder for family in (*seeds.values(), *models.values()) for folder in family["folders"][1:]
    }
    return {
        first: (seeds.get(first), models.get(first))
        for first in seeds | models
        if first not in others
    }


@as_svg
def _lines_figure(
    section: Section, lines: Sequence[Line], band: Sequence[Sequence[float]]
) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    if len(band) > 1:
        low, high = np.min(band, axis=0), np.max(band, axis=0)
        label = f"range over {len(band)} seeds"
        axes.fill_between(
            section["confidence"], low, high, color=COLOURS[0], alpha=0.2, label=label
        )
    _curves(figure, axes, section, lines)
    return figure


def _curves(figure: Figure, axes: Axes, section: Section, lines: Sequence[Line]) -> None:
    for n, (label, curve) in enumerate(lines):
        axes.plot(
            section["confidence"],
            curve,
            linewidth=2,
            label=wrapped(label, LABEL_WIDTH),
            clip_on=False,
            **_look(n),
        )
    axes.set_xlim(0, section["confidence"][-1])
    axes.set_ylim(0, max(axes.get_ylim()[1], 0.01))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    meaning = "|p − ½|" if len(section["classes"]) == 2 else "the gap between the top two classes"
    axes.set(xlabel=f"Least confidence: {meaning}", ylabel="Share of everyone flipped")
    legend = figure.legend(loc="outside upper left")
    height = sum(text.get_text().count("\n") + 1 for text in legend.get_texts())
    figure.set_figheight(figure.get_figheight() + LINE_INCHES * height)


def _look(line: int) -> dict[str, Any]:
    return {
        "color": COLOURS[line % len(COLOURS)],
        "linestyle": "-" if line < len(COLOURS) else "--",
    }
