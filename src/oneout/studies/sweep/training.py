"""Training the members that the store lacks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from oneout.engine.pool import Members, Workers
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack
from oneout.engine.store import Store
from oneout.reports.wording import duration
from oneout.studies.progress import Progress

# What logging one member, and each of its rows, adds to the time that is announced.
MEMBER_SECONDS = 0.05
ROW_SECONDS = 4e-6
OTHER_SECONDS = 8
LONG_SECONDS = 60


@dataclass(frozen=True)
class Training:
    """The `missing` members reach the store as `stacks` is read. Only fits are counted."""

    missing: Members
    stacks: Iterator[Stack]
    trained: int
    reused: int


@contextmanager
def training(
    wanted: Members, store: Store, workers: Workers, progress: Progress, announces: bool = False
) -> Iterator[Training]:
    """Start the workers. Long work first says how long it should take, and with `announces` any."""
    with store.reserved(wanted, lambda: progress.say("Waiting for another run of the same model.")):
        missing = {
            setting: [member for member in members if not store.has(setting, member)]
            for setting, members in wanted.items()
        }
        trained = _fits(missing)
        if seconds := workers.seconds(missing, _import_for_later):
            expected = _expected(missing, seconds, workers.count)
            if announces or expected > LONG_SECONDS:
                doing = f"Training {trained:,} models" if trained else "Scoring"
                progress.say(f"{doing} should take about {duration(expected)}.")
            progress.start()
        yield Training(
            missing, workers.train(missing, store, seconds), trained, _fits(wanted) - trained
        )


def _import_for_later() -> None:
    """These take seconds, which pass while the workers make their own imports."""
    for module in ("oneout.tracking.runs", "oneout.reports.figures"):
        import_module(module)


def _fits(members: Members) -> int:
    return sum(len(each) for setting, each in members.items() if setting.base is None)


def _expected(missing: Members, seconds: Mapping[Setting, float], workers: int) -> float:
    work = sum(
        (each + MEMBER_SECONDS + ROW_SECONDS * len(setting.data.labels)) * len(missing[setting])
        for setting, each in seconds.items()
    )
    return max(work / workers, *seconds.values()) + OTHER_SECONDS
