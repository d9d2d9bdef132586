"""A sweep: train what the store lacks, log every member, and write each audit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.engine.pool import Workers
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack
from oneout.engine.store import Store
from oneout.errors import OneoutError
from oneout.members import Member
from oneout.reports.wording import duration
from oneout.studies.sweep.filing import Filing
from oneout.studies.stored.folder import check_free
from oneout.studies.stored.index import check_index, write_index
from oneout.studies.progress import Progress
from oneout.studies.audit.request import pooled_members

# What logging one member, and each of its rows, adds to the time that is announced.
MEMBER_SECONDS = 0.1
ROW_SECONDS = 4e-6
OTHER_SECONDS = 8

Missing = Mapping[Setting, Sequence[Member]]


@dataclass(frozen=True)
class Outcome:
    """Each audit's summary and MLflow run, in order, and how many members were trained."""

    summaries: list[dict[str, Any]]
    run_ids: list[str]
    trained: int
    reused: int


def run_sweep(
    filings: Sequence[Filing], workers: Workers, workspace: Path, progress: Progress
) -> Outcome:
    """Make every audit. The store, and by default MLflow's database, lie in `workspace`."""
    for filing in filings:
        check_free(filing.folder)
    output_dirs = {filing.folder.parent for filing in filings if filing.indexed}
    for output_dir in output_dirs:
        check_index(output_dir)
    store, wanted = Store(workspace / ".oneout"), pooled_members(*(f.request for f in filings))
    with store.reserved(wanted, lambda: progress.say("Waiting for another run of the same model.")):
        missing = {
            setting: [member for member in members if not store.has(setting, member)]
            for setting, members in wanted.items()
        }
        trained = sum(map(len, missing.values()))
        _announce(filings, missing, workers, progress)
        try:
            stacks = workers.train(missing, store.save)
            summaries, run_ids = _follow(filings, missing, stacks, store, workspace)
        finally:
            for output_dir in filter(Path.exists, output_dirs):
                write_index(output_dir)
    return Outcome(summaries, run_ids, trained, sum(map(len, wanted.values())) - trained)


def _announce(
    filings: Sequence[Filing], missing: Missing, workers: Workers, progress: Progress
) -> None:
    count = sum(map(len, missing.values()))
    timed = {
        arm.setting: arm.seconds + MEMBER_SECONDS + ROW_SECONDS * len(arm.setting.data.labels)
        for filing in filings
        for arm in filing.request.arms.values()
        if arm.seconds is not None
    }
    if count and timed:
        work = sum(seconds * len(missing[setting]) for setting, seconds in timed.items())
        expected = duration(work / workers.count + OTHER_SECONDS)
        progress.say(f"Training {count:,} models should take about {expected}.")
    progress.start(count)


def _follow(
    filings: Sequence[Filing],
    missing: Missing,
    stacks: Iterator[Stack],
    store: Store,
    workspace: Path,
) -> tuple[list[dict[str, Any]], list[str]]:
    # MLflow takes seconds to import, which here pass while the workers are busy.
    from oneout.studies.sweep.ledger import Ledger
    from oneout.tracking.backend import open_backend

    backend = open_backend(workspace)
    ledgers = [Ledger(filing, store, backend) for filing in filings]
    awaited = {setting: set(members) for setting, members in missing.items()}
    try:
        for ledger in ledgers:
            ledger.catch_up(awaited)
        for stack in stacks:
            awaited[stack.setting] -= set(stack.members)
            for ledger in ledgers:
                ledger.catch_up(awaited)
    except BaseException as stop:
        with suppress(OneoutError):
            for ledger in ledgers:
                ledger.abandon("FAILED" if isinstance(stop, Exception) else "KILLED")
        raise
    return [ledger.summary for ledger in ledgers], [ledger.run.id for ledger in ledgers]
