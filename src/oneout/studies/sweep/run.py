"""A sweep: train what the store lacks, log every member, and write each audit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.engine.pool import Members, Workers
from oneout.engine.stacks import Stack
from oneout.engine.store import Store
from oneout.studies.audit.request import pooled
from oneout.studies.comparison.folder import comparison_folder, write_comparison
from oneout.studies.progress import Progress
from oneout.studies.stored.folder import check_free
from oneout.studies.stored.index import check_index, write_index
from oneout.studies.sweep.filing import Filing
from oneout.studies.sweep.training import training


@dataclass(frozen=True)
class Swept:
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
    compares: bool = True,
) -> Swept:
    """Make every audit. The store, and by default MLflow's database, lie in `workspace`.

    A long sweep first says how long it should take, and with `announces` any does.
    """
    for filing in filings:
        check_free(filing.folder)
    output_dirs = {filing.folder.parent for filing in filings if filing.indexed}
    for output_dir in output_dirs:
        check_index(output_dir)
    folders = [filing.folder for filing in filings]
    compared = comparison_folder(folders) if compares and len(folders) > 1 else None
    store = Store.of(workspace)
    wanted = pooled(fit for filing in filings for fit in filing.request.fits)
    with training(wanted, store, workers, progress, announces) as run:
        try:
            summaries, run_ids = _follow(filings, run.missing, run.stacks, store, workspace)
            comparison = compared and write_comparison(folders, compared)
        finally:
            for output_dir in filter(Path.exists, output_dirs):
                write_index(output_dir)
    return Swept(summaries, run_ids, run.trained, run.reused, comparison)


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
        for ledger in ledgers:
            ledger.abandon(stop)
        raise
    return [ledger.summary for ledger in ledgers], [ledger.run.id for ledger in ledgers]
