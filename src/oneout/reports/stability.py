"""The report of a search for stability."""

import pandas as pd

from oneout.reports.columns import column_lines, leak_sentence
from oneout.reports.html import render
from oneout.selection import StabilitySelection


def render_stability(selection: StabilitySelection, candidates: pd.DataFrame) -> bytes:
    from oneout.reports.stability_figures import trade_off_figure

    return render(
        "stability.html",
        selection=selection,
        candidates=candidates.astype(object).where(candidates.notna(), None).to_dict("records"),
        figure=trade_off_figure(selection, candidates),
        leak_sentence=leak_sentence,
        column_lines=column_lines,
    )
