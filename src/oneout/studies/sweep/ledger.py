"""One audit under way: members go to MLflow as they reach the store, and the report follows."""

from collections import deque
from collections.abc import Iterable, Mapping, Set
from functools import cached_property, partial
from typing import Any

from oneout.engine.plan import Entry
from oneout.engine.setting import Fit, Setting
from oneout.engine.store import Store
from oneout.fingerprints import fingerprint
from oneout.members import Member
from oneout.studies.audit.rule import Decider
from oneout.studies.stored.folder import MODELS, write_folder
from oneout.studies.sweep.filing import Filing
from oneout.studies.sweep.records import MemberRecords, audit_record
from oneout.tracking.backend import Backend
from oneout.tracking.runs import ParentRun


class Ledger:
    """Keeps track of which members of an audit are still to be logged."""

    def __init__(self, filing: Filing, store: Store, backend: Backend) -> None:
        self.summary: dict[str, Any] = {}
        self._filing, self._request = filing, filing.request
        self._store = store
        self._backend = backend
        self._unlogged = {name: deque(arm.plan.entries) for name, arm in self._request.arms.items()}
        self._records: dict[str, MemberRecords] = {}
        # A model trained alone joins the parent run of the audit with the same settings.
        self._settings = {k: v for k, v in self._request.settings.items() if k != "loo_index"}

    @cached_property
    def run(self) -> ParentRun:
        key = fingerprint(self._request.main.rule.key, self._settings)
        return ParentRun(self._backend, self._request.data.name, key, self._filing.label)

    def catch_up(self, missing: Mapping[Setting, Set[Member]]) -> None:
        """Log the members up to the first that is `missing`. After the last, write the audit."""

        def are_in(fits: Iterable[Fit]) -> bool:
            return not any(member in missing[setting] for setting, member in fits)

        for name, entries in self._unlogged.items():
            while entries and are_in(self._request.arms[name].rule.fits(entries[0].member)):
                self._log(name, entries.popleft())
        if not self.summary and not any(self._unlogged.values()) and are_in(self._request.fits):
            self._finish()

    def abandon(self, cause: BaseException) -> None:
        """Leave no run of an unfinished audit running."""
        if "run" in vars(self) and not self.summary:
            self.run.abandon(cause)

    def _log(self, arm_name: str, entry: Entry) -> None:
        arm = self._request.arms[arm_name]
        if arm_name not in self._records:
            settings = {**self._settings, **({"beside": arm_name} if arm_name else {})}
            people, decider = self._request.data.people, Decider(arm.rule, self._store.load)
            self._records[arm_name] = MemberRecords(people, arm.plan.baseline, settings, decider)
        records, key = self._records[arm_name], f"{arm.rule.key[:16]} {entry.name}"
        if not self.run.has_member(key, records.last_metric):
            name = f"{arm_name}, {entry.name}" if arm_name else entry.name
            self.run.log_member(key, name, records.of(entry))

    def _finish(self) -> None:
        self._records.clear()
        filing, findings = self._filing, self._request.findings(self._store.load)
        write_folder(findings, filing.folder, filing.attach and partial(filing.attach, self._store))
        if filing.publishes(findings.summary):
            self.run.log_model(filing.folder / MODELS, self._request.main.rule.setting.versions)
        record = audit_record(findings, self._settings, filing.folder)
        self.run.finish(record, findings.summary["removals"])
        self.summary = findings.summary
