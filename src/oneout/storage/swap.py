"""Putting a folder of results in the place of an earlier one: all at once, and losing nothing."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oneout.errors import InputError
from oneout.files import (
    STAGING_PREFIX,
    can_write_to,
    ignore_in_git,
    remove_leftovers,
    staging_folder,
)

READY = ".oneout-ready"
"""Holds a whole new result, whose files are on their way into the folder around it."""
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def staged_for(folder: Path) -> Iterator[Path]:
    """Yield an empty folder for `swap` to take the new result from."""
    folder = folder.resolve()
    is_beside = can_write_to(folder.parent) and not folder.is_mount()
    remove_leftovers(folder)
    with staging_folder(folder.parent if is_beside else folder) as staged:
        yield staged


def swap(staged: Path, folder: Path, earlier: Collection[str]) -> None:
    """Give the folder the staged files in the place of its `earlier` ones. All others stay."""
    folder = folder.resolve()
    if not folder.exists():
        staged.rename(folder)
        return
    kept = [name for name in entries(folder) if name not in earlier]
    for name in kept:
        if Path(name).name == ".gitignore":
            (staged / name).unlink(missing_ok=True)
        elif (staged / name).exists() and not _is_empty_folder(folder / name):
            raise InputError(f"{folder / name} is not oneout's, and is left as it is. Move it.")
    new = entries(staged)
    if not _exchanged(staged, folder, kept):
        _move_one_by_one(staged, folder, new, sorted(set(earlier) - set(new)))


def entries(folder: Path) -> list[str]:
    """List the files, links and empty folders below a folder, by their relative paths."""
    found = []
    for entry in folder.iterdir() if folder.is_dir() else ():
        if not entry.name.startswith(STAGING_PREFIX):
            inside = entries(entry) if entry.is_dir() and not entry.is_symlink() else []
            found += [f"{entry.name}/{name}" for name in inside] or [entry.name]
    return found


def finish_swap(folder: Path) -> None:
    """Complete a move that was under way. Whoever reads a folder calls this first."""
    ready = folder / READY
    if ready.is_symlink() or not (ready / "names.json").is_file():
        return
    new, outdated = json.loads((ready / "names.json").read_bytes())
    # The folder may come from anyone, so the names count only where they lie inside it.
    present, waiting = set(entries(folder)), set(entries(ready))
    for name in present & set(outdated):
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    for name in (name for name in new if f"new/{name}" in waiting):
        if (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / "new" / name).replace(folder / name)
    with staging_folder(folder) as scratch:
        ready.rename(scratch / READY)


def _exchanged(staged: Path, folder: Path, kept: Collection[str]) -> bool:
    """Link the kept files into the staged folder, and let the two trade places in one step.

    Only Linux can, and not on every file system. A folder that is someone else's, or that this
    process works in, has to stay the one that it is.
    """
    owners = {(each.st_uid, each.st_gid) for each in (staged.stat(), folder.stat())}
    if sys.platform != "linux" or len(owners) > 1 or Path.cwd().resolve().is_relative_to(folder):
        return False
    try:
        for name in kept:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            if _is_empty_folder(folder / name):
                (staged / name).mkdir(exist_ok=True)
            else:
                os.link(folder / name, staged / name, follow_symlinks=False)
        for path in {Path(), *(each for name in kept for each in Path(name, "_").parents)}:
            if (folder / path).is_dir() and not (folder / path).is_symlink():
                shutil.copymode(folder / path, staged / path)
        ends = (AT_FDCWD, bytes(staged), AT_FDCWD, bytes(folder))
        return bool(ctypes.CDLL(None).renameat2(*ends, RENAME_EXCHANGE) == 0)
    except (OSError, AttributeError):
        return False


def _move_one_by_one(staged: Path, folder: Path, new: list[str], outdated: list[str]) -> None:
    """From the moment that READY exists, any run can complete the move."""
    with staging_folder(folder) as ready:
        ignore_in_git(ready)
        shutil.move(staged, ready / "new")
        (ready / "names.json").write_text(json.dumps([new, outdated]))
        try:
            ready.rename(folder / READY)
            finish_swap(folder)
        finally:
            finish_swap(folder)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not entries(path)
