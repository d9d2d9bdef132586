"""A search in MLflow: a parent run, and a child with its predictions for each candidate."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oneout.data.people import People
from oneout.measures.decisions import Decisions, Scores
from oneout.studies.stored.search_folder import FILES
from oneout.studies.sweep.records import fairness_metrics, prediction_files, prediction_table
from oneout.tracking.backend import open_backend
from oneout.tracking.runs import ParentRun, Record

Figures = Mapping[str, Mapping[str, Any]]
"""By the part that they were measured on."""


class SearchRun(ParentRun):
    """Logs each candidate once, however often the search is run."""

    def __init__(self, workspace: Path, experiment: str, key: str, label: str) -> None:
        super().__init__(open_backend(workspace), experiment, key, label)

    def candidate(
        self,
        key: str,
        name: str,
        params: Mapping[str, Any],
        figures: Figures,
        people: People,
        prediction: tuple[Scores, Decisions],
        dev_rows: int | None = None,
    ) -> None:
        """Of the unseen people, the first `dev_rows` are dev rows. By default all are."""
        if self.has_member(key, "dev.accuracy"):
            return
        table = prediction_table(people, *prediction)[~people.is_train]
        table.loc[table.index[:dev_rows], "split"] = "dev"
        self.log_member(key, name, Record(params, _metrics(figures), {}, prediction_files(table)))

    def conclude(self, selection: Mapping[str, Any], verdict: str, folder: Path) -> None:
        figures = {
            f"{name}.{part}": selection[name][part]
            for name in ("typical", "selected", "control")
            if selection.get(name)
            for part in ("dev", "test")
        }
        files = {name: (folder / name).read_bytes() for name in FILES}
        tags = {"mlflow.note.content": verdict}
        self.finish(Record(selection["settings"], _metrics(figures), tags, files), 0)


def _metrics(figures: Figures) -> dict[str, float]:
    return {k: v for part, each in figures.items() for k, v in fairness_metrics(each, part).items()}
