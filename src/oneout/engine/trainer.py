"""Training the members that a cache lacks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from oneout.data.dataset import Dataset
from oneout.engine.cache import Cache, MemoryCache
from oneout.engine.pool import Members, Workers
from oneout.engine.progress import Progress
from oneout.engine.setting import Fit, Setting, pooled
from oneout.engine.stacks import cut_stacks
from oneout.formatting import duration
from oneout.members import as_on_a_worker

# What saving and measuring one member, and each of its rows, add to the time that is announced.
MEMBER_SECONDS = 0.005
ROW_SECONDS = 2e-7
OTHER_SECONDS = 8
LONG_SECONDS = 60


@dataclass(frozen=True)
class Training:
    """The `missing` members reach the cache as `stacks`, the fits of each, is read."""

    missing: Members
    stacks: Iterator[Set[Fit]]

    def still_missing(self) -> Iterator[set[Fit]]:
        """Yield the fits that the cache lacks: at once, and again as each stack reaches it."""
        missing = {(setting, member) for setting, each in self.missing.items() for member in each}
        yield missing
        for stack in self.stacks:
            missing -= stack
            yield missing


@dataclass
class Trainer:
    """The workers and the cache of one command, and how many fits it `trained` and `reused`."""

    workers: Workers
    progress: Progress
    cache: Cache = field(default_factory=MemoryCache)
    _met: dict[Fit, bool] = field(default_factory=dict, init=False)

    @property
    def trained(self) -> int:
        return sum(self._met.values())

    @property
    def reused(self) -> int:
        return len(self._met) - self.trained

    def train(self, fits: Iterable[Fit]) -> None:
        with self.training(pooled(fits)) as run:
            for _ in run.stacks:
                pass

    def train_here(self, fits: Iterable[Fit]) -> None:
        """Train a few members in this process. They must run none of a user's code."""
        with self.reserved(wanted := pooled(fits)), as_on_a_worker():
            for stack in cut_stacks(self._missing(wanted), 1, None):
                stack.save(stack.run(lambda _: None), self.cache)

    def _missing(self, wanted: Members) -> Members:
        missing = {
            setting: [member for member in members if not self.cache.has(setting, member)]
            for setting, members in wanted.items()
        }
        self.count(wanted, missing)
        return missing

    @contextmanager
    def training(
        self,
        wanted: Members,
        announces_from: float = float("inf"),
        meanwhile: Callable[[], object] = lambda: None,
    ) -> Iterator[Training]:
        """Start the workers on those that the cache lacks."""
        cache, workers = self.cache, self.workers
        with self.reserved(wanted):
            missing = self._missing(wanted)
            shares = self.begin(missing, announces_from, meanwhile)
            done = workers.run(
                cut_stacks(missing, workers.count, workers.stack_size), cache, shares
            )
            yield Training(missing, (stack.gives for stack, _ in done))

    def reserved(self, settings: Iterable[Setting]) -> AbstractContextManager[None]:
        return self.cache.reserved(
            settings, lambda: self.progress.say("Waiting for another run of the same model.")
        )

    def count(self, wanted: Members, missing: Members) -> None:
        self._met = dict.fromkeys(_fits(wanted), False) | self._met
        self._met |= dict.fromkeys(_fits(missing), True)

    def begin(
        self,
        missing: Members,
        announces_from: float,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> dict[Setting, float]:
        """Return a member's share of the work. From so many seconds on, say how long it takes."""
        if seconds := self.workers.seconds(missing, meanwhile):
            if (expected := _expected(missing, seconds, self.workers.count)) >= announces_from:
                new = sum(1 for _ in _fits(missing))
                doing = f"Training {new:,} models" if new else "Scoring"
                self.progress.say(f"{doing} should take about {duration(expected)}.")
            self.progress.start()
        work = sum(seconds[setting] * len(missing[setting]) for setting in seconds)
        return {setting: each / work for setting, each in seconds.items()}


def _handling_seconds(data: Dataset) -> float:
    return MEMBER_SECONDS + ROW_SECONDS * len(data.labels)


def _fits(members: Members) -> Iterator[Fit]:
    """A setting with a base only scores."""
    return ((s, member) for s, each in members.items() if s.base is None for member in each)


def _expected(missing: Members, seconds: Mapping[Setting, float], workers: int) -> float:
    work = sum((each + _handling_seconds(s.data)) * len(missing[s]) for s, each in seconds.items())
    return max(work / workers, *seconds.values()) + OTHER_SECONDS
