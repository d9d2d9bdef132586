"""Noticing the files that a user's training reads."""

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oneout.learners.user_code import is_users

SMALLEST_FILE = 1_000
"""In bytes. A smaller file is taken for settings."""
SYSTEM_FOLDERS = ("/etc", "/proc", "/sys", "/usr/bin", "/usr/lib", "/usr/share")
_LISTENERS: list[set[object]] = []


@contextmanager
def files_read() -> Iterator[list[str]]:
    """Name the files that Python reads in this block, if they could hold rows or a model."""
    opened: set[object] = set()
    # A file's time of change can lag the clock by a tick.
    found, start = list[str](), time.time()
    time.sleep(0.02)
    _listen()
    _LISTENERS.append(opened)
    try:
        yield found
    finally:
        _LISTENERS.pop()
    for path in (Path(each).absolute() for each in opened if isinstance(each, str | Path)):
        is_data = path.suffix not in (".py", ".pyc") and is_users(path) and path.is_file()
        is_data = is_data and not any(map(path.is_relative_to, SYSTEM_FOLDERS))
        if is_data and path.stat().st_size >= SMALLEST_FILE and path.stat().st_mtime < start:
            found.append(f"the file {path.name}")


@functools.cache
def _listen() -> None:
    """An audit hook cannot be taken off again."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _LISTENERS and event == "open":
            _LISTENERS[-1].add(arguments[0])

    sys.addaudithook(hook)
