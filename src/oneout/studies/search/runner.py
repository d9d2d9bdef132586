"""What every search needs around it: workers, the store, an MLflow run, and a count of fits."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oneout.engine.pool import Members, Workers
from oneout.engine.store import Store
from oneout.studies.progress import Progress
from oneout.studies.sweep.filing import Filing
from oneout.studies.sweep.run import run_sweep
from oneout.studies.sweep.training import Training, training

if TYPE_CHECKING:
    from oneout.studies.search.log import SearchRun


@dataclass
class Runner:
    """The store, and by default MLflow's database, lie in `workspace`."""

    workers: Workers
    workspace: Path
    progress: Progress
    trained: int = 0
    reused: int = 0
    run_ids: dict[str, str] = field(default_factory=dict)

    @cached_property
    def store(self) -> Store:
        return Store.of(self.workspace)

    @cached_property
    def log(self) -> "SearchRun":
        # MLflow takes seconds to import, which pass while the workers are busy.
        from oneout.studies.search.log import SearchRun

        return SearchRun(self.workspace, *self._run)

    @contextmanager
    def logged(self, experiment: str, key: str, label: str) -> Iterator[None]:
        """Name the run that `log` opens, and never leave it running."""
        self._run = (experiment, key, label)
        try:
            yield
        except BaseException as stop:
            if "log" in vars(self):
                self.log.abandon(stop)
            raise

    @contextmanager
    def training(self, wanted: Members, announces: bool = False) -> Iterator[Training]:
        with training(wanted, self.store, self.workers, self.progress, announces) as run:
            yield run
        self.trained, self.reused = self.trained + run.trained, self.reused + run.reused

    def audit(self, filings: Mapping[str, Filing]) -> dict[str, dict[str, Any]]:
        """Make the chosen models' audits, and return their summaries."""
        made = list(filings.values())
        swept = run_sweep(made, self.workers, self.workspace, self.progress, compares=False)
        self.trained, self.reused = self.trained + swept.trained, self.reused + swept.reused
        self.run_ids = dict(zip(filings, swept.run_ids, strict=True))
        return dict(zip(filings, swept.summaries, strict=True))
