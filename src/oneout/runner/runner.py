"""What a run is given: workers, a progress bar, a cache and MLflow. None computes a result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Self

from oneout.engine.cache import Cache, DiskCache, MemoryCache
from oneout.engine.pool import Members, Resources, Workers
from oneout.engine.trainer import LONG_SECONDS, Trainer, Training
from oneout.runner.progress_bar import progress_bar
from oneout.spec.audit import RunOptions
from oneout.tracking.tracker import Tracker
from oneout.training.devices import Device

QUIET_SECONDS = 30


class Runner:
    """The cache lies in `workspace`, or else in memory. With `tracks`, MLflow's runs lie there too.

    Nothing starts before `start`, and everything stops at the block's end.
    """

    trainer: Trainer

    def __init__(self, options: RunOptions, workspace: Path | None, tracks: bool = False) -> None:
        self.options, self.workspace = options, workspace
        self.tracker = Tracker(workspace) if tracks and workspace else None
        self._running = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *stop: object) -> None:
        self._running.__exit__(*stop)  # type: ignore[arg-type]

    def start(self, devices: Iterable[Device], preload: Sequence[str]) -> Trainer:
        """Get ready for models on these devices. Each worker begins by importing `preload`."""
        options, enter = self.options, self._running.enter_context
        is_on_gpu = any(device.is_gpu for device in devices)
        resources = Resources(options.workers, options.stack_size, options.cluster, is_on_gpu)
        cache: Cache = enter(DiskCache.of(self.workspace)) if self.workspace else MemoryCache()
        if self.tracker is not None:
            enter(self.tracker)
        bar = enter(progress_bar())
        self.trainer = Trainer(enter(Workers(resources, bar.advance, preload)), bar, cache)
        return self.trainer

    @property
    def logged_models(self) -> dict[str, str]:
        """The address of each model in MLflow, by its audit's label."""
        return self.tracker.models if self.tracker else {}

    def say(self, *lines: str) -> None:
        if said := "\n".join(filter(None, lines)):
            self.trainer.progress.say(said)

    def announces_from(self, announces: bool) -> float:
        """Long work first says how long it should take, and a command's does if it `announces`."""
        return 0 if announces and self.tracker else LONG_SECONDS

    @contextmanager
    def training(self, wanted: Members, announces: bool) -> Iterator[Training]:
        """The members stay reserved until they are logged, so that no other run logs them too."""
        with self.trainer.training(
            wanted, self.announces_from(announces), self._import_for_later
        ) as run:
            yield run
            if self.tracker and not self.tracker.wait(QUIET_SECONDS):
                self.say("Waiting for MLflow.")
                self.tracker.wait()

    def _import_for_later(self) -> None:
        """These take seconds, which pass while the workers make their own imports."""
        if self.tracker is not None:
            import_module("oneout.reports.figures")
            self.tracker.warm_up()
