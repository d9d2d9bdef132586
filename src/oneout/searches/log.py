"""A search in MLflow: a parent run, and a child with its predictions for each candidate."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from oneout.data.people import People
from oneout.measures.decisions import Prediction
from oneout.runner.records import fairness_metrics, prediction_files, prediction_table
from oneout.storage.search_folder import FILES
from oneout.tracking.tracker import Record, Tracker

Metrics = Mapping[str, Mapping[str, Any]]
"""By the part that they were measured on."""


class SearchLog:
    """Logs each candidate once, however often the search is run."""

    def __init__(self, tracker: Tracker, experiment: str, key: str, label: str) -> None:
        self._submit, self._run = tracker.submit, partial(tracker.run, experiment, key, label)

    def look_again(self) -> None:
        self._submit(lambda: self._run().look_again())

    def candidate(
        self,
        key: str,
        name: str,
        params: Mapping[str, Any],
        figures: Metrics,
        people: People,
        predict: Callable[[], Prediction],
        dev_rows: int | None = None,
    ) -> None:
        """Of the unseen people, the first `dev_rows` are dev rows. By default all are."""

        def log() -> None:
            if not self._run().has_member(key, "dev.accuracy"):
                table = prediction_table(people, *predict())[~people.is_train]
                table.loc[table.index[:dev_rows], "split"] = "dev"
                record = Record(params, _metrics(figures), {}, prediction_files(table))
                self._run().log_member(key, name, record)

        self._submit(log)

    def conclude(self, selection: Mapping[str, Any], verdict: str, folder: Path) -> None:
        figures = {
            f"{name}.{part}": selection[name][part]
            for name in ("typical", "selected", "control")
            if selection.get(name)
            for part in ("dev", "test")
        }
        files = {name: (folder / name).read_bytes() for name in FILES}
        record = Record(
            selection["settings"], _metrics(figures), {"mlflow.note.content": verdict}, files
        )
        self._submit(lambda: self._run().finish(record, 0))


def _metrics(figures: Metrics) -> dict[str, float]:
    return {k: v for part, each in figures.items() for k, v in fairness_metrics(each, part).items()}
