"""The look of every figure, and turning one into SVG that is the same bytes each time."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, ParamSpec

from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

ACCENT = "#b3402a"
MUTED = "#7b8794"
FREE = "#cfe8d5"
# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#cc79a7", "#e69f00", "#009e73", "#56b4e9")
STYLE = {
    "axes.edgecolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "figure.figsize": (7.6, 2.8),
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "oneout",
    "text.parse_math": False,
}
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))

Arguments = ParamSpec("Arguments")


def wrapped(label: str, width: int) -> str:
    """Break a label at its spaces, and so never inside a number."""
    return textwrap.fill(label, width, break_long_words=False, break_on_hyphens=False)


def bar_width(edges: Any) -> str:
    """Say how many counts share a bar of a histogram, if several do."""
    return f", in bars of {width:,.0f}" if (width := edges[1] - edges[0]) > 1 else ""


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(STYLE, after_reset=True), warnings.catch_warnings():
        # The browser draws the text, with fonts for more scripts than matplotlib has.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def drawn(draw: Callable[[], Figure]) -> Figure:
    """Draw a figure in the reports' style. A notebook shows it, with or without pyplot."""
    with _styled():
        figure = draw()
    vars(figure)["_repr_svg_"] = partial(svg_of, figure)
    return figure


def svg_of(figure: Figure) -> Markup:
    """Return an inline <svg> element."""
    with _styled():
        figure.savefig(text := io.StringIO(), format="svg", metadata=NO_METADATA)
    document = text.getvalue()
    return Markup(document[document.index("<svg") :])


def as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    """Make a function that draws a figure return it as an inline <svg> element."""

    @wraps(draw)
    def inline(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        return svg_of(drawn(partial(draw, *args, **kwargs)))

    return inline
