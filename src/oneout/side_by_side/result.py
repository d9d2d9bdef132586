"""The result of `oneout.compare`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from oneout.files import json_bytes
from oneout.paired import ComparisonSummary
from oneout.reports.html import framed
from oneout.reports.side_by_side import render_side_by_side
from oneout.reports.side_by_side_wording import verdict
from oneout.side_by_side.folder import CHANGED, FIGURES, PEOPLE, write_folder
from oneout.storage.folder import REPORT
from oneout.storage.spreadsheets import csv_bytes


@dataclass(frozen=True, repr=False, eq=False)
class ModelComparison:
    """Models side by side, each against the first. In a notebook it shows its report.

    Attributes
    ----------
    summary : dict
        The figures, with the keys of model-comparison.json in docs/files.md.
    people : pandas.DataFrame
        A row for each test row, with each model's decision and its flips under the shared removals.
    changed : pandas.DataFrame
        A row for each test row and model that gives it another decision than the first does.
    """

    summary: ComparisonSummary
    people: pd.DataFrame
    changed: pd.DataFrame

    @property
    def verdict(self) -> list[str]:
        """The result in sentences, with whatever voids it first."""
        return verdict(self.summary)

    @cached_property
    def report(self) -> bytes:
        """The content of report.html."""
        return render_side_by_side(self.summary, self.changed)

    def save(self, folder: str | Path) -> Path:
        """Write the comparison's folder, and return its path.

        It replaces an earlier comparison of models there, and no other file.
        """
        files = {
            FIGURES: json_bytes(self.summary),
            PEOPLE: csv_bytes(self.people),
            CHANGED: csv_bytes(self.changed),
            REPORT: self.report,
        }
        write_folder(files, Path(folder))
        return Path(folder)

    def __repr__(self) -> str:
        return "\n".join(self.verdict)

    def _repr_html_(self) -> str:
        return framed(self.report, "Comparison of models")
