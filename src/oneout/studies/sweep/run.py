"""A sweep: train what the store lacks, log every member, and write each audit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.engine.pool import Members, Workers
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack
from oneout.engine.store import Store
from oneout.errors import OneoutError
from oneout.reports.wording import duration
from oneout.studies.audit.request import pooled_members
from oneout.studies.comparison.folder import comparison_folder, write_comparison
from oneout.studies.progress import Progress
from oneout.studies.stored.folder import check_free
from oneout.studies.stored.index import check_index, write_index
from oneout.studies.sweep.filing import Filing

# What logging one member, and each of its rows, adds to the time that is announced.
MEMBER_SECONDS = 0.1
ROW_SECONDS = 4e-6
OTHER_SECONDS = 8
LONG_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    """Each audit's summary and MLflow run, in order, how many members were trained, and the
    report that compares the audits, if there are several.
    """

    summaries: list[dict[str, Any]]
    run_ids: list[str]
    trained: int
    reused: int
    comparison: Path | None


def run_sweep(
    filings: Sequence[Filing],
    workers: Workers,
    workspace: Path,
    progress: Progress,
    announces: bool = False,
) -> Outcome:
    """Make every audit. The store, and by default MLflow's database, lie in `workspace`.

    A long sweep first says how long it should take, and with `announces` any does.
    """
    for filing in filings:
        check_free(filing.folder)
    output_dirs = {filing.folder.parent for filing in filings if filing.indexed}
    for output_dir in output_dirs:
        check_index(output_dir)
    folders = [filing.folder for filing in filings]
    compared = comparison_folder(folders) if len(folders) > 1 else None
    store, wanted = Store(workspace / ".oneout"), pooled_members(*(f.request for f in filings))
    with store.reserved(wanted, lambda: progress.say("Waiting for another run of the same model.")):
        missing = {
            setting: [member for member in members if not store.has(setting, member)]
            for setting, members in wanted.items()
        }
        seconds = workers.seconds(missing)
        if seconds:
            _announce(missing, seconds, workers.count, progress, always=announces)
        try:
            stacks = workers.train(missing, store, seconds)
            summaries, run_ids = _follow(filings, missing, stacks, store, workspace)
            comparison = compared and write_comparison(folders, compared)
        finally:
            for output_dir in filter(Path.exists, output_dirs):
                write_index(output_dir)
    return Outcome(summaries, run_ids, _fits(missing), _fits(wanted) - _fits(missing), comparison)


def _fits(members: Members) -> int:
    return sum(len(each) for setting, each in members.items() if setting.base is None)


def _announce(
    missing: Members,
    seconds: Mapping[Setting, float],
    workers: int,
    progress: Progress,
    always: bool,
) -> None:
    work = sum(
        (each + MEMBER_SECONDS + ROW_SECONDS * len(setting.data.labels)) * len(missing[setting])
        for setting, each in seconds.items()
    )
    expected = max(work / workers, *seconds.values()) + OTHER_SECONDS
    if always or expected > LONG_SECONDS:
        doing = f"Training {fits:,} models" if (fits := _fits(missing)) else "Scoring"
        progress.say(f"{doing} should take about {duration(expected)}.")
    progress.start()


def _follow(
    filings: Sequence[Filing],
    missing: Members,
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
