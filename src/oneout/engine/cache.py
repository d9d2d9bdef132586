"""The cache of each member's scores, by which a sweep resumes and grows."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from filelock import FileLock, Timeout

from oneout.engine.setting import Fit, Setting
from oneout.engine.trained import Trained, read_model, read_prediction
from oneout.errors import OneoutError
from oneout.files import STAGING_PREFIX, ignore_in_git, remove_leftovers, staging_folder
from oneout.fingerprints import fingerprint, table_fingerprint
from oneout.learners.part import PartLearner
from oneout.measures.changes import Reduced
from oneout.measures.decisions import Prediction
from oneout.members import Member

FORMAT = 2
JOINED_TALLIES = 32


class Cache(Protocol):
    """Where trained members are put, and found again."""

    def has(self, setting: Setting, member: Member) -> bool: ...

    def reserved(
        self, settings: Iterable[Setting], on_wait: Callable[[], None]
    ) -> AbstractContextManager[None]: ...

    def save(self, setting: Setting, member: Member, trained: Trained) -> None: ...

    def load(self, setting: Setting, member: Member) -> Prediction: ...

    def load_model(self, setting: Setting, member: Member) -> bytes: ...

    def tallies(self, key: str) -> Iterator[Reduced]: ...

    def save_tally(self, key: str, batch: str, stats: Reduced) -> None: ...


class MemoryCache:
    """A cache that writes nothing."""

    def __init__(self, trained: Mapping[Fit, Trained] | None = None) -> None:
        self._trained = dict(trained or {})

    def has(self, setting: Setting, member: Member) -> bool:
        return (setting, member) in self._trained

    def reserved(
        self, settings: Iterable[Setting], on_wait: Callable[[], None]
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def save(self, setting: Setting, member: Member, trained: Trained) -> None:
        self._trained[setting, member] = trained

    def load(self, setting: Setting, member: Member) -> Prediction:
        return self._trained[setting, member].prediction

    def load_model(self, setting: Setting, member: Member) -> bytes:
        return self._trained[setting.trained, member].model

    def tallies(self, key: str) -> Iterator[Reduced]:
        return iter(())

    def save_tally(self, key: str, batch: str, stats: Reduced) -> None:
        """Nothing outlives the call, so there is nothing to resume."""


class DiskCache:
    """One file for each member, in one folder for each setting.

    From its first reservation to the block's end, it is in use, and `clear` leaves it alone.
    """

    def __init__(self, root: Path) -> None:
        self.root, self._use = root, ExitStack()
        self._is_in_use = False

    @classmethod
    def of(cls, workspace: Path) -> "DiskCache":
        return cls(workspace.absolute() / ".oneout")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._use.close()

    def contents(self) -> tuple[int, int]:
        """Return the number of members, and of bytes."""
        files = list(self.root.glob("store-*/*/*.*"))
        return sum(f.suffix == ".member" for f in files), sum(f.stat().st_size for f in files)

    def clear(self) -> None:
        if not self.root.is_dir():
            return
        with FileLock(self.root / "lock"):
            remove_leftovers(self.root)
            if any(self.root.glob(f"{STAGING_PREFIX}*")):
                raise OneoutError(f"A run is using {self.root}. Clean it once that has ended.")
            for folder in self.root.glob("store-*"):
                shutil.rmtree(folder)

    def has(self, setting: Setting, member: Member) -> bool:
        """Whether the member's file is there and whole, by its checksum."""
        try:
            return Trained(self._path(setting, member).read_bytes()).is_whole
        except OSError:
            return False

    def load(self, setting: Setting, member: Member) -> Prediction:
        with self._opened(setting, member) as file:
            return read_prediction(file)

    def load_model(self, setting: Setting, member: Member) -> bytes:
        with self._opened(setting.trained, member) as file:
            return read_model(file)

    def save(self, setting: Setting, member: Member, trained: Trained) -> None:
        self._write(self._path(setting, member), trained)

    def tallies(self, key: str) -> Iterator[Reduced]:
        return self._tallies(self._tally_folder(key).glob("*.*"))

    def save_tally(self, key: str, batch: str, stats: Reduced) -> None:
        """Each file holds the range of everyone's scores, so every few of a batch are joined."""
        folder = self._tally_folder(key)
        if len(parts := list(folder.glob(f"{batch}-*.part"))) + 1 < JOINED_TALLIES:
            parts = []
        stats = Reduced.joined([stats, *self._tallies(parts)])
        name = f"{batch}-{table_fingerprint(stats.keys)[:24]}.{'joined' if parts else 'part'}"
        self._write(folder / name, Trained.of(None, stats.packed))
        for part in parts:
            part.unlink()

    def _tallies(self, files: Iterable[Path]) -> Iterator[Reduced]:
        stored = (Trained(file.read_bytes()) for file in files)
        return (Reduced.unpacked(each.model) for each in stored if each.is_whole)

    def _tally_folder(self, key: str) -> Path:
        return self.root / f"store-{FORMAT}" / key[:24]

    def _write(self, path: Path, trained: Trained) -> None:
        try:
            # One process at a time writes to a folder, so what a kill leaves here is written over.
            path.parent.mkdir(parents=True, exist_ok=True)
            (scratch := path.with_name("unfinished")).write_bytes(trained.content)
            scratch.replace(path)
        except OSError as error:
            raise OneoutError(
                f"The cache {self.root} cannot take a trained member: {error.strerror}. Those "
                "before it are kept, so make room and run the same command again."
            ) from error

    @contextmanager
    def reserved(self, settings: Iterable[Setting], on_wait: Callable[[], None]) -> Iterator[None]:
        """Keep other processes off these settings, so that no member trains or is logged twice."""
        ignore_in_git(self.root)
        if not self._is_in_use:
            with FileLock(self.root / "lock"):
                self._use.enter_context(staging_folder(self.root))
            self._is_in_use = True
        with ExitStack() as held:
            # Taking the locks in one order rules out a deadlock.
            for folder in sorted(set(map(self._locked_folder, settings))):
                folder.mkdir(parents=True, exist_ok=True)
                lock = FileLock(folder / "lock")
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    on_wait()
                    held.enter_context(lock.acquire())
            yield

    def _opened(self, setting: Setting, member: Member) -> BinaryIO:
        try:
            return self._path(setting, member).open("rb")
        except FileNotFoundError as error:
            raise OneoutError(f"The cache {self.root} was emptied. Audit again.") from error

    def _locked_folder(self, setting: Setting) -> Path:
        """Each lock is an open file, so the hundreds of parts of one data set share theirs."""
        folder = self._folder(setting)
        is_part = isinstance(setting.learner, PartLearner)
        return folder.with_name(setting.data.fingerprint[:24]) if is_part else folder

    def _folder(self, setting: Setting) -> Path:
        return self.root / f"store-{FORMAT}" / setting.key[:24]

    def _path(self, setting: Setting, member: Member) -> Path:
        return self._folder(setting) / f"{fingerprint(repr(member))[:24]}.member"
