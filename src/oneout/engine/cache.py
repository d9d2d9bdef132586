"""The cache of each member's scores, by which a sweep resumes and grows."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from filelock import FileLock, Timeout

from oneout.engine.setting import Setting
from oneout.engine.trained import Trained, read_model, read_prediction
from oneout.errors import OneoutError
from oneout.files import STAGING_PREFIX, ignore_in_git, remove_leftovers, staging_folder
from oneout.fingerprints import fingerprint
from oneout.learners.part import PartLearner
from oneout.measures.decisions import Prediction
from oneout.members import Member

FORMAT = 2


class Cache(Protocol):
    """Where trained members are put, and found again."""

    def has(self, setting: Setting, member: Member) -> bool: ...

    def reserved(
        self, settings: Iterable[Setting], on_wait: Callable[[], None]
    ) -> AbstractContextManager[None]: ...

    def save(self, setting: Setting, member: Member, trained: Trained) -> None: ...

    def load(self, setting: Setting, member: Member) -> Prediction: ...

    def load_model(self, setting: Setting, member: Member) -> bytes: ...


class MemoryCache:
    """A cache that writes nothing."""

    def __init__(self) -> None:
        self._trained: dict[tuple[Setting, Member], Trained] = {}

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

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """A worker on this machine reads the same files."""
        return DiskCache, (self.root,)

    def contents(self) -> tuple[int, int]:
        """Return the number of members, and of bytes."""
        sizes = [file.stat().st_size for file in self.root.glob("store-*/*/*.*")]
        return len(sizes), sum(sizes)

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
        path = self._path(setting, member)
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
