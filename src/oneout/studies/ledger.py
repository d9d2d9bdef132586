"""One audit under way: members go to MLflow as they reach the store, and the report follows."""

from collections.abc import Set
from functools import cached_property, partial
from typing import Any

from oneout.engine.plan import Entry
from oneout.engine.store import Store, StoredScores
from oneout.fingerprints import fingerprint
from oneout.measures.decisions import Decisions, decide
from oneout.members import Member
from oneout.studies.audit import measure
from oneout.studies.folder import write_folder
from oneout.studies.records import audit_record, member_record
from oneout.studies.request import Request
from oneout.tracking.backend import Backend
from oneout.tracking.runs import AuditRun


class Ledger:
    """Keeps track of which members of a request are still to be logged."""

    def __init__(self, request: Request, store: Store, backend: Backend) -> None:
        self.request = request
        self.summary: dict[str, Any] | None = None
        self._store = store
        self._backend = backend
        self._unlogged = request.plan.entries
        self._run: AuditRun | None = None
        # A model trained alone joins the parent run of the audit with the same settings.
        self._shared_settings = {k: v for k, v in request.settings.items() if k != "loo_index"}

    def catch_up(self, missing: Set[Member]) -> None:
        """Log each member that is not `missing` from the store. After the last, write the audit."""
        if self.summary is not None or self.request.plan.reference.member in missing:
            return
        if self._run is None:
            key = fingerprint(self.request.setting.key, self._shared_settings)
            experiment = self.request.setting.data.name
            self._run = AuditRun(self._backend, experiment, key, self.request.label)
        for entry in self._unlogged:
            if entry.member not in missing:
                self._log(self._run, entry)
        self._unlogged = [entry for entry in self._unlogged if entry.member in missing]
        if not self._unlogged:
            self._finish(self._run)

    def abandon(self, status: str) -> None:
        """Leave no run of an unfinished audit running."""
        if self._run is not None and self.summary is None:
            self._run.abandon(status)

    @cached_property
    def _baseline(self) -> Decisions | None:
        reference = self.request.plan.reference
        if reference.role != "baseline":
            return None
        return decide(self._store.load(self.request.setting, reference.member))

    def _log(self, run: AuditRun, entry: Entry) -> None:
        if run.has_member(entry.name, "accuracy.test" if self._baseline is None else "flips"):
            return
        setting = self.request.setting
        scores = self._store.load(setting, entry.member)
        record = member_record(setting.data, self._shared_settings, entry, scores, self._baseline)
        run.log_member(entry.name, record)

    def _finish(self, run: AuditRun) -> None:
        setting, plan, folder = self.request.setting, self.request.plan, self.request.folder
        scores_of = partial(StoredScores, self._store, setting)
        audit = measure(setting.data, plan, scores_of, self.request.settings, setting.environment)
        write_folder(audit, folder)
        run.finish(audit_record(audit.summary, self._shared_settings, folder), len(plan.removals))
        self.summary = audit.summary
