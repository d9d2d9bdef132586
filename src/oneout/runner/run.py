"""A sweep: train what the cache lacks, log every member, and write each audit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from oneout.comparison.folder import comparison_folder, write_comparison
from oneout.engine.pool import Members
from oneout.engine.setting import pooled
from oneout.engine.trainer import LONG_SECONDS, Trainer, Training
from oneout.runner.filing import Filing
from oneout.runner.ledger import Ledger
from oneout.storage.folder import check_free
from oneout.storage.index import check_index, write_index
from oneout.tracking.tracker import Tracker

QUIET_SECONDS = 30


@dataclass(frozen=True)
class Runner:
    """What a command trains with, and what it logs to."""

    trainer: Trainer
    tracker: Tracker

    @contextmanager
    def training(self, wanted: Members, announces: bool) -> Iterator[Training]:
        """Long work first says how long it should take, and with `announces` any does.

        The members stay reserved until they are logged, so that no other process logs them too.
        """
        least = 0 if announces else LONG_SECONDS
        with self.trainer.training(wanted, least, self._import_for_later) as run:
            yield run
            if not self.tracker.wait(QUIET_SECONDS):
                self.trainer.progress.say("The results are saved. Waiting for MLflow.")
                self.tracker.wait()

    def _import_for_later(self) -> None:
        """These take seconds, which pass while the workers make their own imports."""
        import_module("oneout.reports.figures")
        self.tracker.warm_up()


@dataclass(frozen=True)
class Swept:
    """Each audit's summary and any logged model's address, in order, and the report that compares
    the audits, if there are several.
    """

    summaries: list[dict[str, Any]]
    models: list[str | None]
    comparison: Path | None


def run_sweep(
    filings: Sequence[Filing], runner: Runner, announces: bool = False, compares: bool = True
) -> Swept:
    """Make every audit. Each folder is written without waiting for MLflow."""
    for filing in filings:
        check_free(filing.folder)
    output_dirs = {filing.folder.parent for filing in filings if filing.indexed}
    for output_dir in output_dirs:
        check_index(output_dir)
    folders = [filing.folder for filing in filings]
    compared = comparison_folder(folders) if compares and len(folders) > 1 else None
    ledgers = [Ledger(filing, runner.trainer.cache, runner.tracker) for filing in filings]
    wanted = pooled(fit for filing in filings for fit in filing.request.fits)
    with runner.training(wanted, announces) as run:
        try:
            _follow(ledgers, run)
            comparison = compared and write_comparison(folders, compared)
        finally:
            for output_dir in filter(Path.exists, output_dirs):
                write_index(output_dir)
    return Swept([each.summary for each in ledgers], [each.model for each in ledgers], comparison)


def _follow(ledgers: Sequence[Ledger], run: Training) -> None:
    awaited = {setting: set(members) for setting, members in run.missing.items()}
    for ledger in ledgers:
        ledger.catch_up(awaited)
    for stack in run.stacks:
        awaited[stack.setting] -= set(stack.members)
        for ledger in ledgers:
            ledger.catch_up(awaited)
