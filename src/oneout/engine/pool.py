"""The workers of one command: processes on this machine, or a Dask cluster's."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

import loky

from oneout.engine.cache import Cache
from oneout.engine.processes import Processes
from oneout.engine.queue import Queue
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, cut_stacks
from oneout.engine.task import Result, Task
from oneout.errors import InputError
from oneout.learners.protocol import Advance
from oneout.members import Member
from oneout.training.devices import GPU_WORKERS

if TYPE_CHECKING:
    from oneout.engine.cluster import Cluster

Members = Mapping[Setting, Sequence[Member]]


@dataclass(frozen=True)
class Resources:
    """How to spread the work, which changes no score. None chooses for the machine.

    `cluster` is the address of a Dask scheduler.
    """

    workers: int | None = None
    stack_size: int | None = None
    cluster: str | None = None
    is_on_gpu: bool = False

    @property
    def processes(self) -> int:
        cores: int = loky.cpu_count(only_physical_cores=True)
        most = 1 if self.cluster else GPU_WORKERS if self.is_on_gpu else cores
        return self.workers or min(cores, most)


class Workers:
    """They stop at the block's end. `advance` gets shares of the whole work.

    Trial fits always run on this machine, in processes that begin by importing `preload`.
    """

    def __init__(self, resources: Resources, advance: Advance, preload: Sequence[str] = ()) -> None:
        self._resources, self._advance = resources, advance
        self._local = Processes(resources.processes, advance, preload)
        self._cluster: Cluster | None = None

    def __enter__(self) -> Self:
        if self._resources.cluster is not None:
            if find_spec("distributed") is None:
                raise InputError("cluster= needs Dask: install oneout's `cluster` extra.")
            from oneout.engine.cluster import Cluster

            self._cluster = Cluster(self._resources.cluster, self._advance)
        return self

    def __exit__(self, *_: object) -> None:
        self._local.close()
        if self._cluster is not None:
            self._cluster.close()

    @property
    def count(self) -> int:
        return (self._cluster or self._local).count

    def try_out(self, preflights: Iterable[tuple[str, Callable[[], Result]]]) -> list[Result]:
        """Run the named models' trial fits, side by side."""
        return self._local.try_out(preflights, lambda: None)

    @property
    def stack_size(self) -> int | None:
        return self._resources.stack_size

    def seconds(
        self, members: Members, meanwhile: Callable[[], object] = lambda: None
    ) -> dict[Setting, float]:
        """Estimate the time for one member of each setting that has some."""
        most = self._resources.processes
        count = self._cluster.count if self._cluster else most
        stacks = cut_stacks(members, count, self._resources.stack_size)
        if not stacks:
            return {}
        if self._cluster is not None:
            self._cluster.check({stack.setting for stack in stacks})
        self._local.prepare_for(min(most, len(stacks)))
        timed = {_workload(stack.setting): stack for stack in stacks[::-1]}
        found = dict(
            zip(timed, self._local.try_out(map(_timing, timed.values()), meanwhile), strict=True)
        )
        return {stack.setting: found[_workload(stack.setting)] for stack in stacks}

    def run(
        self, tasks: Sequence[Task[Result]], cache: Cache, shares: Mapping[Setting, float]
    ) -> Iterator[tuple[Task[Result], Result]]:
        """Start at once, and return an iterator over the tasks as they reach the cache.

        The workers go on while the caller deals with one. `shares` has each member's of the work.
        """
        return Queue(self._cluster or self._local, tasks, cache, shares).finished()


def _workload(setting: Setting) -> Hashable:
    return setting.learner.workload(setting.data.train_rows), len(setting.data.labels) // 1000


def _timing(stack: Stack) -> tuple[str, Callable[[], float]]:
    setting = stack.setting
    size = 0 if setting.base else len(stack.members)
    return f"on {setting.data.name}", partial(setting.learner.seconds, setting.data, size)
