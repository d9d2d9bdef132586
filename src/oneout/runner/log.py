"""An audit in MLflow: a parent run, and child runs as their members reach the cache."""

from collections import deque
from functools import cached_property, partial

from oneout.engine.cache import Cache
from oneout.engine.plan import Entry
from oneout.engine.rule import Decider
from oneout.engine.setting import Fit
from oneout.fingerprints import fingerprint
from oneout.reports.gate import holds_back
from oneout.result import Audit
from oneout.runner.job import Job
from oneout.runner.records import MemberRecords, audit_record
from oneout.tracking.tracker import Tracker


class AuditLog:
    """In a sweep every member has a child, and otherwise the baseline and the first removals."""

    def __init__(self, job: Job, cache: Cache, tracker: Tracker) -> None:
        self._job, self._cache, self._tracker = job, cache, tracker
        plan, rule = job.main.plan, job.main.rule
        some = [plan.baseline, *job.main.logged]
        self._unlogged = deque(plan.entries if job.output.logs_every_member else some)
        # A model trained alone joins the parent run of the audit with the same settings.
        self._settings = {key: value for key, value in job.settings.items() if key != "loo_index"}
        key = fingerprint(rule.key, self._settings)
        self._parent = partial(tracker.run, job.data.name, key, job.label)

    def catch_up(self, missing: set[Fit]) -> None:
        """Log the members up to the first that is missing."""
        entries, rule = self._unlogged, self._job.main.rule
        while entries and missing.isdisjoint(rule.fits(entries[0].member)):
            self._tracker.submit(partial(self._log_member, entries.popleft()))

    def finish(self, audit: Audit) -> None:
        """Log the results, and any models that a gate does not hold back."""
        job, removals = self._job, audit.summary["removals"]
        record = audit_record(audit, self._settings, job.output.logs_every_member)
        models = audit.models if job.output.logs_model and not holds_back(audit.summary) else None

        def log() -> None:
            vars(self).pop("_records", None)
            if models is not None:
                name = f"model, with {removals:,} removals"
                self._tracker.models[job.label] = self._parent().log_model(models.to_serve, name)
            self._parent().finish(record, removals)

        self._tracker.submit(log)

    @cached_property
    def _records(self) -> MemberRecords:
        job = self._job
        decider, compresses = (
            Decider(job.main.rule, self._cache.load),
            not job.output.logs_every_member,
        )
        return MemberRecords(
            job.data.people, job.main.plan.baseline, self._settings, decider, compresses
        )

    def _log_member(self, entry: Entry) -> None:
        key = f"{self._job.main.rule.key[:16]} {entry.name}"
        if not self._parent().has_member(key, self._records.last_metric):
            self._parent().log_member(key, entry.name, self._records.of(entry))
