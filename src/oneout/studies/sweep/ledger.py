"""One audit under way: members go to MLflow as they reach the store, and the report follows."""

from collections.abc import Mapping, Set
from functools import cached_property, partial
from typing import Any

from oneout.engine.plan import Entry
from oneout.engine.setting import Setting
from oneout.engine.store import Store
from oneout.fingerprints import fingerprint
from oneout.members import Member
from oneout.studies.stored.folder import MODELS, write_folder
from oneout.studies.sweep.filing import Filing
from oneout.studies.sweep.records import MemberRecords, audit_record
from oneout.tracking.backend import Backend
from oneout.tracking.runs import AuditRun


class Ledger:
    """Keeps track of which members of an audit are still to be logged."""

    def __init__(self, filing: Filing, store: Store, backend: Backend) -> None:
        self.summary: dict[str, Any] = {}
        self._filing, self._request = filing, filing.request
        self._store = store
        self._backend = backend
        self._unlogged = {name: arm.plan.entries for name, arm in self._request.arms.items()}
        # A model trained alone joins the parent run of the audit with the same settings.
        self._settings = {k: v for k, v in self._request.settings.items() if k != "loo_index"}

    @cached_property
    def run(self) -> AuditRun:
        setting = self._request.main.setting
        key = fingerprint(setting.key, self._settings)
        return AuditRun(self._backend, setting.data.name, key, self._filing.label)

    def catch_up(self, missing: Mapping[Setting, Set[Member]]) -> None:
        """Log each member that is not `missing` from the store. After the last, write the audit."""
        for name, arm in self._request.arms.items():
            absent, entries = missing[arm.setting], self._unlogged[name]
            if arm.plan.reference.member not in absent:
                self._log(name, [entry for entry in entries if entry.member not in absent])
                self._unlogged[name] = [entry for entry in entries if entry.member in absent]
        awaited = (member in missing[setting] for setting, member in self._request.members)
        if not self.summary and not any(self._unlogged.values()) and not any(awaited):
            self._finish()

    def abandon(self, status: str) -> None:
        """Leave no run of an unfinished audit running."""
        if "run" in vars(self) and not self.summary:
            self.run.abandon(status)

    def _log(self, arm_name: str, entries: list[Entry]) -> None:
        if not entries:
            return
        arm = self._request.arms[arm_name]
        load = partial(self._request.decided, self._store.load, arm.setting)
        settings = {**self._settings, **({"beside": arm_name} if arm_name else {})}
        records = MemberRecords(arm, settings, load)
        for entry in entries:
            key = f"{arm.setting.key[:16]} {entry.name}"
            if not self.run.has_member(key, records.last_metric):
                name = f"{arm_name}, {entry.name}" if arm_name else entry.name
                self.run.log_member(key, name, records.of(entry))

    def _finish(self) -> None:
        filing, findings = self._filing, self._request.findings(self._store.load)
        write_folder(findings, filing.folder, filing.attach and partial(filing.attach, self._store))
        if filing.logs_model:
            self.run.log_model(filing.folder / MODELS, self._request.main.setting.versions)
        record = audit_record(findings, self._settings, filing.folder)
        self.run.finish(record, findings.summary["removals"])
        self.summary = findings.summary
