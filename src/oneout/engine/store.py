"""The cache of each member's scores, by which a sweep resumes and grows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from oneout.engine.setting import Setting
from oneout.files import ignore_in_git, replacing
from oneout.fingerprints import fingerprint
from oneout.learners.protocol import Scores
from oneout.members import Member

FORMAT = 1


@dataclass(frozen=True)
class Store:
    """One file for each member, in one folder for each setting."""

    root: Path

    def has(self, setting: Setting, member: Member) -> bool:
        """Whether the member's file is there and whole. Reading it checks the zip's checksum."""
        try:
            self.load(setting, member)
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return False
        return True

    def load(self, setting: Setting, member: Member) -> Scores:
        with self._path(setting, member).open("rb") as file, np.load(file) as stored:
            scores: Scores = stored["scores"]
        return scores

    def save(self, setting: Setting, member: Member, scores: Scores) -> None:
        with replacing(self._path(setting, member)) as scratch:
            np.savez(scratch, scores=scores)

    @contextmanager
    def reserved(self, settings: Iterable[Setting], on_wait: Callable[[], None]) -> Iterator[None]:
        """Keep other processes off these settings, so that no member trains or is logged twice."""
        ignore_in_git(self.root)
        with ExitStack() as held:
            # Taking the locks in one order rules out a deadlock.
            for folder in sorted({self._folder(setting) for setting in settings}):
                folder.mkdir(parents=True, exist_ok=True)
                lock = FileLock(folder / "lock")
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    on_wait()
                    held.enter_context(lock.acquire())
            yield

    def _folder(self, setting: Setting) -> Path:
        return self.root / f"store-{FORMAT}" / setting.key[:24]

    def _path(self, setting: Setting, member: Member) -> Path:
        return self._folder(setting) / f"{fingerprint(asdict(member))[:24]}.npz"


@dataclass(frozen=True)
class StoredScores:
    """The scores of some members, read one member at a time whenever they are iterated."""

    store: Store
    setting: Setting
    members: Sequence[Member]

    def __iter__(self) -> Iterator[Scores]:
        return (self.store.load(self.setting, member) for member in self.members)
