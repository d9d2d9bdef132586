"""An audit or a search as a parent run, with a child for each member.

Logging twice changes nothing.
"""

import math
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mlflow.entities import Metric, Param, Run, RunTag

from oneout.files import Files
from oneout.fingerprints import fingerprint
from oneout.tracking.backend import Backend
from oneout.tracking.model import model_key, packaged_model
from oneout.tracking.record import Record

FORMAT = 1
KEY = "oneout.key"
MODEL, MODEL_LOGGED = "oneout.model", "oneout.model.logged"
PARENT = "mlflow.parentRunId"


class ParentRun:
    """The one parent run of a setting and seed, found again by its key."""

    def __init__(self, backend: Backend, experiment: str, key: str, name: str) -> None:
        self._backend, self._client = backend, backend.client
        with backend.writing():
            self._experiment = backend.experiment(experiment)
            self._parent = next(self._search(KEY, key), None) or self._create(name, {KEY: key})
            self.id = self._parent.info.run_id
        self.look_again()

    def look_again(self) -> None:
        """Read which members are logged, as another process may have added some."""
        with self._backend.writing():
            children = self._search(PARENT, self.id)
            self._children = {run.data.tags.get(KEY): _Child.of(run) for run in children}

    def has_member(self, key: str, metric: str) -> bool:
        """Whether the member was logged to the end, and with this metric."""
        child = self._children.get(key)
        return child is not None and child.finished and metric in child.metrics

    def log_member(self, key: str, name: str, record: Record) -> None:
        """Log a member, into the run that an earlier attempt left if there is one."""
        with self._backend.writing():
            child = self._child(key, name)
            self._log(child.run_id, record)
            self._client.set_terminated(child.run_id)
        self._children[key] = _Child(child.run_id, True, frozenset(record.metrics))

    def finish(self, record: Record, removals: int) -> None:
        """Log the audit's own results, and end the run.

        Measures are logged at step `removals`, so MLflow shows those of the largest audit. That
        audit also keeps the tags and the top of the artifacts; a smaller one gets a folder.
        """
        logged = f"oneout.logged.{removals}"
        content = fingerprint([file.hex() for file in record.files.values()])
        with self._backend.writing():
            earlier = self._client.get_run(self.id).data
            if earlier.tags.get(logged) != content:
                if removals >= (before := earlier.metrics.get("removals", 0)):
                    # A smaller audit's controls must not pass for this one's.
                    outdated = dict.fromkeys(earlier.metrics if removals > before else (), math.nan)
                    self._log(
                        self.id, replace(record, metrics=outdated | {**record.metrics}), removals
                    )
                else:
                    smaller = Record(record.params, record.metrics, {}, record.files)
                    self._log(self.id, smaller, removals, f"{removals} removals")
                self._client.set_tag(self.id, logged, content)
            self._end_children("KILLED")
            self._client.set_terminated(self.id)

    def log_model(self, files: Files, name: str) -> str:
        """Log these files of an audit's models as an MLflow model, and return its address.

        Someone may have registered it, so none is written twice: the parent holds its first model,
        and each other one gets a child of that `name`.
        """
        key = f"model {model_key(files)}"
        with self._backend.writing():
            run_id = self.id if self._claims(key) else self._child(key, name).run_id
            if MODEL_LOGGED not in self._client.get_run(run_id).data.tags:
                with packaged_model(files) as folder:
                    self._client.log_artifacts(run_id, str(folder), "model")
                self._client.set_tag(run_id, MODEL_LOGGED, "true")
            if run_id != self.id:
                self._client.set_terminated(run_id)
        return f"runs:/{run_id}/model"

    def _claims(self, key: str) -> bool:
        """Whether the parent is this model's. One of format 1 may hold a model, and no tag."""
        held = self._client.get_run(self.id).data.tags.get(MODEL)
        if held is None and not self._client.list_artifacts(self.id, "model"):
            self._client.set_tag(self.id, MODEL, held := key)
        return bool(held == key)

    def _child(self, key: str, name: str) -> "_Child":
        """Return the run that an earlier attempt left, or a new one."""
        if key not in self._children:
            self._children[key] = _Child.of(self._create(name, {KEY: key, PARENT: self.id}))
        return self._children[key]

    def abandon(self, cause: BaseException) -> None:
        """End whatever is still running."""
        status = "FAILED" if isinstance(cause, Exception) else "KILLED"
        with self._backend.writing():
            self._end_children(status)
            if self._client.get_run(self.id).info.status != "FINISHED":
                self._client.set_terminated(self.id, status)

    def _end_children(self, status: str) -> None:
        for run in list(self._search(PARENT, self.id, " and attributes.status = 'RUNNING'")):
            self._client.set_terminated(run.info.run_id, status)

    def _create(self, name: str, tags: Mapping[str, str]) -> Run:
        tags = {**tags, "oneout.format": str(FORMAT)}
        return self._client.create_run(self._experiment, tags=tags, run_name=name)

    def _log(self, run_id: str, record: Record, step: int = 0, folder: str | None = None) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for name, content in record.files.items():
                Path(scratch, name).write_bytes(content)
            self._client.log_artifacts(run_id, scratch, folder)
        now = int(time.time() * 1000)
        self._client.log_batch(
            run_id,
            [Metric(key, value, now, step) for key, value in record.metrics.items()],
            [Param(key, str(value)) for key, value in record.params.items()],
            [RunTag(key, value) for key, value in record.tags.items()],
        )

    def _search(self, tag: str, value: str, also: str = "") -> Iterator[Run]:
        """Yield every match: one call of `search_runs` stops at its page's end."""
        condition, token = f"tags.`{tag}` = '{value}'{also}", None
        while True:
            page = self._client.search_runs([self._experiment], condition, page_token=token)
            yield from page
            if not (token := page.token):
                return


@dataclass(frozen=True)
class _Child:
    run_id: str
    finished: bool
    metrics: frozenset[str]

    @classmethod
    def of(cls, run: Run) -> "_Child":
        return cls(run.info.run_id, run.info.status == "FINISHED", frozenset(run.data.metrics))
