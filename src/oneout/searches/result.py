"""A search's result, and its last step: the audits of the two chosen models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oneout.reports.html import framed
from oneout.result import Audit
from oneout.runner.job import Job
from oneout.runner.run import run_jobs
from oneout.runner.runner import Runner
from oneout.selection import Selection
from oneout.storage.search_folder import search_files, write_folder


@dataclass(frozen=True, repr=False, eq=False)
class Search:
    """The result of a search. In a notebook it shows its report.

    Attributes
    ----------
    typical : Audit
        The audit of the model that the search set out to improve.
    selected : Audit or None
        That of the selected model, if a candidate qualified.
    candidates : pandas.DataFrame
        A row for each candidate, with the columns of candidates.csv in docs/files.md.
    selection : dict
        The keys of selection.json.
    findings : list of str
        The result, in sentences.
    """

    typical: Audit
    selected: Audit | None
    candidates: pd.DataFrame
    selection: Selection
    findings: list[str]
    report: bytes

    @property
    def files(self) -> dict[str, bytes]:
        return search_files(self.selection, self.candidates, self.report)

    def save(self, folder: str | Path) -> Path:
        """Write the search's folder, with its audits and their models, and return its path."""
        audits = {"typical": self.typical, "selected": self.selected}
        write_folder(self.files, {n: each.save for n, each in audits.items() if each}, Path(folder))
        return Path(folder)

    def __repr__(self) -> str:
        return f"<Search: {self.findings[0]}>"

    def _repr_html_(self) -> str:
        return framed(self.report, "Search")


def concluded(
    jobs: Mapping[str, Job],
    runner: Runner,
    result_of: Callable[[Mapping[str, Audit]], Search],
    folder: Path | None,
) -> Search:
    """Audit the `typical` and any `selected` model, and save the search without awaiting MLflow."""
    audits: dict[int, Audit] = {}
    for position, audit in run_jobs(list(jobs.values()), runner):
        audits[position] = audit
        if len(audits) == len(jobs):
            search = result_of({role: audits[n] for n, role in enumerate(jobs)})
            if folder is not None:
                search.save(folder)
    return search
