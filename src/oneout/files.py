"""Writing files so that a kill at any moment leaves the old content or the new."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

STAGING_PREFIX = ".oneout-partial-"


@contextmanager
def staging_folder(inside: Path) -> Iterator[Path]:
    """Yield a scratch folder whose content can be renamed into `inside`."""
    inside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=inside) as folder:
        yield Path(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended well."""
    with staging_folder(path.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", "utf-8", newline="\n")


def ignore_in_git(folder: Path, pattern: str = "*") -> None:
    """Create `folder`, and keep what it holds about people out of any repository around it."""
    marker = folder / ".gitignore"
    lines = marker.read_bytes().splitlines() if marker.exists() else []
    if not {b"*", pattern.encode()} & set(lines):
        with replacing(marker) as scratch:
            scratch.write_bytes(b"\n".join([*lines, pattern.encode(), b""]))


def can_write_to(path: Path) -> bool:
    """Whether `path` is a folder that takes new files, or could be created as one."""
    existing = next(p for p in (path, *path.absolute().parents) if p.exists())
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)
