"""A search in MLflow: a parent run, and a child with its predictions for each candidate."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from oneout.data.people import People
from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.runner.records import fairness_metrics, prediction_files, prediction_table
from oneout.searches.result import Search
from oneout.selection import FairnessMetrics, StabilityMetrics
from oneout.tracking.record import Record
from oneout.tracking.tracker import Tracker

if TYPE_CHECKING:
    from oneout.tracking.runs import ParentRun

Metrics = Mapping[str, FairnessMetrics | StabilityMetrics]
"""By the part that they were measured on."""


class SearchLog:
    """Logs each candidate once, however often the search is run. With no tracker, nothing."""

    def __init__(self, tracker: Tracker | None, experiment: str, key: str, label: str) -> None:
        self._tracker, self._parent = tracker, (experiment, key, label)

    def _submit(self, job: Callable[["ParentRun"], object]) -> None:
        if tracker := self._tracker:
            tracker.submit(lambda: job(tracker.run(*self._parent)))

    def look_again(self) -> None:
        self._submit(lambda run: run.look_again())

    def candidate(
        self,
        key: str,
        name: str,
        params: Mapping[str, object],
        metrics: Metrics,
        people: People,
        predict: Callable[[], Prediction],
        dev_rows: int | None = None,
        rule: DecisionRule = TOP_CLASS,
    ) -> None:
        """Of the unseen people, the first `dev_rows` are dev rows. By default all are."""

        def log(run: "ParentRun") -> None:
            if not run.has_member(key, min(_metrics(metrics))):
                table = prediction_table(people, *predict(), rule)[~people.is_train]
                table.loc[table.index[:dev_rows], "split"] = "dev"
                record = Record(params, _metrics(metrics), {}, prediction_files(table))
                run.log_member(key, name, record)

        self._submit(log)

    def conclude(self, search: Search) -> None:
        selection, tags = search.selection, {"mlflow.note.content": search.findings[0]}
        models = {name: selection[name] for name in ("typical", "selected")}
        metrics = {
            f"{name}.{part}": model[part]
            for name, model in (models | {"control": selection.get("control")}).items()
            if model
            for part in ("dev", "test")
        }
        record = Record(selection["settings"], _metrics(metrics), tags, search.files)
        self._submit(lambda run: run.finish(record, 0))


def _metrics(metrics: Metrics) -> dict[str, float]:
    return {k: v for part, each in metrics.items() for k, v in fairness_metrics(each, part).items()}
