"""What a command that trains has around it: workers, a progress bar, the cache and MLflow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from oneout.cli.progress import progress_bar
from oneout.engine.cache import DiskCache
from oneout.engine.pool import Resources, Workers
from oneout.engine.trainer import Trainer
from oneout.runner.run import Runner
from oneout.tracking.tracker import Tracker


@contextmanager
def running(resources: Resources, preload: Sequence[str]) -> Iterator[Runner]:
    """The cache, and by default MLflow's database, lie in the working folder."""
    with (
        Tracker(Path.cwd()) as tracker,
        progress_bar() as bar,
        Workers(resources, bar.advance, preload) as workers,
    ):
        yield Runner(Trainer(workers, bar, DiskCache.of(Path.cwd())), tracker)


def conclude(runner: Runner) -> None:
    """Print the counts. A failure of MLflow ends the command only now, after all its results."""
    print(f"trained {runner.trainer.trained}, reused {runner.trainer.reused}")
    if runner.tracker.failure is not None:
        raise runner.tracker.failure
