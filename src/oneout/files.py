"""Where oneout's own files lie, and writing so that a kill leaves the old content or the new."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from oneout.errors import InputError

PACKAGE = Path(__file__).resolve().parent
# A wheel carries conf/ inside the package. A checkout has it at its root.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1] / "conf"
STAGING_PREFIX = ".oneout-partial-"
Files = Mapping[str, Callable[[], bytes]]
"""A function that reads each file, by its relative path."""


@contextmanager
def staging_folder(inside: Path) -> Iterator[Path]:
    """Yield a scratch folder whose content can be renamed into `inside`.

    It is locked while in use. So what a killed run left can be told apart, and is removed here.
    """
    inside.mkdir(parents=True, exist_ok=True)
    remove_leftovers(inside)
    with ExitStack() as held:
        while True:
            folder = inside / f"{STAGING_PREFIX}{uuid.uuid4().hex[:12]}"
            held.callback(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir()
            # Until it is locked, another run may take it for a leftover.
            with suppress(FileNotFoundError, FileExistsError):
                held.enter_context(FileLock(folder / "lock"))
                if (folder / "lock").exists():
                    break
        ignore_in_git(folder)
        (folder / "staged").mkdir()
        yield folder / "staged"


def remove_leftovers(inside: Path) -> None:
    for folder in inside.glob(f"{STAGING_PREFIX}*"):
        if not folder.is_symlink():
            with suppress(OSError), FileLock(folder / "lock", blocking=False):
                shutil.rmtree(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    with staging_folder(path.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


def write_json(path: Path, value: object) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(json_bytes(value))


def write_files(files: Files, folder: Path) -> None:
    for parent in {name.rpartition("/")[0] for name in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, read in files.items():
        (folder / name).write_bytes(read())


def unchanged_check(path: Path) -> Callable[[], None]:
    """Return a function that refuses to go on once this small file has other content."""

    def content() -> bytes | None:
        return path.read_bytes() if path.is_file() else None

    def check() -> None:
        if content() != first:
            raise InputError(f"{path.parent} has changed since it was loaded. Load it again.")

    first = content()
    return check


def read_json(path: Path, kind: str, version: int) -> Mapping[str, object] | None:
    """Return a JSON file's content if it is of this kind and format, and otherwise None."""
    try:
        content: dict[str, object] = json.loads(path.read_bytes())
        return content if (content["kind"], content["format"]) == (kind, version) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def check_replaceable(folder: Path, is_ours: bool, noun: str) -> None:
    """Refuse a folder unless it is new, empty or ours."""
    if not can_write_to(folder):
        raise InputError(f"{folder} cannot be written to as a folder. Choose another place.")
    if not is_ours and any(not file.name.startswith(STAGING_PREFIX) for file in folder.glob("*")):
        raise InputError(
            f"{folder} holds something other than {noun}, and is left as it is. "
            "Move it, or choose another place."
        )


def ignore_in_git(folder: Path, pattern: str = "*") -> None:
    """Create `folder`, and keep what it holds about people out of any repository around it."""
    folder.mkdir(parents=True, exist_ok=True)
    marker = folder / ".gitignore"
    before = marker.read_bytes() if marker.exists() else b""
    if not {b"*", pattern.encode()} & set(before.splitlines()):
        with marker.open("ab") as file:
            file.write(b"\n" * (before[-1:] not in b"\n") + pattern.encode() + b"\n")


def can_write_to(path: Path) -> bool:
    """Whether `path` is a folder that takes new files, or could be created as one."""
    existing = next(p for p in (path, *path.absolute().parents) if p.exists())
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)
