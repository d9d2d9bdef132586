"""One audit under way: members go to MLflow as they reach the cache, and the report follows."""

from collections import deque
from collections.abc import Iterable, Mapping, Set
from functools import partial
from typing import Any

from oneout.engine.cache import Cache
from oneout.engine.plan import Entry
from oneout.engine.rule import Decider
from oneout.engine.setting import Fit, Setting
from oneout.fingerprints import fingerprint
from oneout.members import Member
from oneout.runner.filing import Filing
from oneout.runner.records import MemberRecords, audit_record
from oneout.storage.folder import MODELS, model_files, write_folder
from oneout.tracking.tracker import Record, Tracker


class Ledger:
    """Keeps track of which members of an audit are still to be logged.

    `model` is the address of its logged model, once the tracker has got that far.
    """

    def __init__(self, filing: Filing, store: Cache, tracker: Tracker) -> None:
        self.summary: dict[str, Any] = {}
        self.model: str | None = None
        self._filing, self._request = filing, filing.request
        self._store, self._tracker = store, tracker
        self._unlogged = {name: deque(arm.plan.entries) for name, arm in self._request.arms.items()}
        self._records: dict[str, MemberRecords] = {}
        # A model trained alone joins the parent run of the audit with the same settings.
        self._settings = {k: v for k, v in self._request.settings.items() if k != "loo_index"}
        key = fingerprint(self._request.main.rule.key, self._settings)
        self._run = partial(tracker.run, self._request.data.name, key, filing.label)

    def catch_up(self, missing: Mapping[Setting, Set[Member]]) -> None:
        """Log the members up to the first that is `missing`. After the last, write the audit."""

        def are_in(fits: Iterable[Fit]) -> bool:
            return not any(member in missing[setting] for setting, member in fits)

        for name, entries in self._unlogged.items():
            while entries and are_in(self._request.arms[name].rule.fits(entries[0].member)):
                self._tracker.submit(partial(self._log, name, entries.popleft()))
        if not self.summary and not any(self._unlogged.values()) and are_in(self._request.fits):
            filing, findings = self._filing, self._request.findings(self._store.load)
            attach = filing.attach and partial(filing.attach, self._store)
            write_folder(findings, filing.folder, attach)
            self.summary = findings.summary
            record = audit_record(findings, self._settings, filing.folder)
            self._tracker.submit(partial(self._finish, record))

    def _log(self, arm_name: str, entry: Entry) -> None:
        arm = self._request.arms[arm_name]
        if arm_name not in self._records:
            settings = {**self._settings, **({"beside": arm_name} if arm_name else {})}
            people, decider = self._request.data.people, Decider(arm.rule, self._store.load)
            self._records[arm_name] = MemberRecords(people, arm.plan.baseline, settings, decider)
        records, key = self._records[arm_name], f"{arm.rule.key[:16]} {entry.name}"
        if not self._run().has_member(key, records.last_metric):
            name = f"{arm_name}, {entry.name}" if arm_name else entry.name
            self._run().log_member(key, name, records.of(entry))

    def _finish(self, record: Record) -> None:
        self._records.clear()
        models, removals = self._filing.folder / MODELS, self.summary["removals"]
        if self._filing.publishes(self.summary):
            name = f"model, with {removals:,} removals"
            self.model = self._run().log_model(models, model_files(models), name)
        self._run().finish(record, removals)
