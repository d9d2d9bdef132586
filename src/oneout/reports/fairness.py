"""The report of a search for fairness."""

import pandas as pd

from oneout.reports.columns import column_lines, leak_sentence
from oneout.reports.html import render
from oneout.selection import FairnessSelection


def render_fairness(selection: FairnessSelection, candidates: pd.DataFrame) -> bytes:
    from oneout.reports import fairness_figures as figures

    measures = [
        key
        for key in selection["typical"]["dev"]
        if key not in ("accuracy", "nearly_constant", "beats_majority")
    ]
    return render(
        "fairness.html",
        selection=selection,
        measures=measures,
        leak_sentence=leak_sentence,
        column_lines=column_lines,
        scatter=figures.candidates_figure(selection, candidates, measures),
        curves=figures.curves_figure(selection),
    )
