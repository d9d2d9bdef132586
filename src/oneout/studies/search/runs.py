"""A search in MLflow: a parent run, and a child with its predictions for each candidate."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from oneout.engine.setting import Setting
from oneout.fingerprints import fingerprint
from oneout.measures.decisions import Prediction
from oneout.reports.search_wording import verdict
from oneout.studies.audit.findings import decision_table
from oneout.studies.search.candidates import Candidate, Space
from oneout.studies.search.folder import FILES
from oneout.studies.search.selection import Figures, Judge
from oneout.studies.sweep.records import fairness_metrics, prediction_files
from oneout.tracking.backend import open_backend
from oneout.tracking.runs import AuditRun, Record


class SearchRun:
    """Logs each candidate once, however often the search is run."""

    def __init__(
        self, space: Space, judge: Judge, settings: Mapping[str, Any], label: str, workspace: Path
    ) -> None:
        self._space, self._settings, data = space, settings, space.data
        key = fingerprint(Setting.here(data, space.learner).key, settings)
        self.run = AuditRun(open_backend(workspace), data.name, key, label)
        self._unseen = slice(data.train_rows, None)
        table = decision_table(data.people, data.labels)
        table.loc[judge.parts["dev"].tolist(), "split"] = "dev"
        self._table = table[self._unseen]

    def log(
        self, candidate: Candidate, prediction: Prediction, figures: Mapping[str, Figures]
    ) -> None:
        key = f"{self._space.setting(candidate).key[:16]} {fingerprint(asdict(candidate))[:16]}"
        if self.run.has_member(key, "dev.accuracy"):
            return
        classes, (scores, decisions) = self._space.data.classes, prediction
        table = self._table.assign(
            decision=np.array(classes, object)[decisions[self._unseen]],
            **{f"p({name})": scores[self._unseen, n] for n, name in enumerate(classes)},
        )
        params = {
            **asdict(candidate),
            "role": candidate.role,
            "seed": self._space.member(candidate).seed,
        }
        metrics = {
            k: v for part, each in figures.items() for k, v in fairness_metrics(each, part).items()
        }
        self.run.log_member(
            key, candidate.name, Record(params, metrics, {}, prediction_files(table))
        )

    def finish(self, selection: Mapping[str, Any], folder: Path) -> None:
        metrics = {
            key: value
            for name in ("typical", "selected", "control")
            for part in ("dev", "test")
            for key, value in fairness_metrics(
                (selection[name] or {}).get(part, {}), f"{name}.{part}"
            ).items()
        }
        files = {name: (folder / name).read_bytes() for name in FILES}
        tags = {"mlflow.note.content": verdict(selection)}
        self.run.finish(Record(self._settings, metrics, tags, files), 0)
