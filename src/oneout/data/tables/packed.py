"""The table inside a .gz or a .zip file."""

import gzip
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO, cast

from oneout.data.tables import limits
from oneout.errors import InputError

PACKED = (".gz", ".zip")


def unpack(path: Path, endings: tuple[str, ...]) -> tuple[str, bytes]:
    """Return the table's name and content. Among several files, it has one of the `endings`."""
    if path.suffix.lower() == ".gz":
        return path.stem, _measured(path, path.stem, lambda: cast(IO[bytes], gzip.open(path)))
    with zipfile.ZipFile(path) as archive:
        entry = _only_table(path, archive, endings)
        limits.check(str(path), entry.file_size, limits.BYTES, "bytes when unpacked")
        if entry.flag_bits & 1:
            raise InputError(f"{path} has a password. Unpack it first.")
        return entry.filename, _measured(path, entry.filename, lambda: archive.open(entry))


def _only_table(path: Path, archive: zipfile.ZipFile, endings: tuple[str, ...]) -> zipfile.ZipInfo:
    files = [
        e for e in archive.infolist() if not (e.is_dir() or PurePath(e.filename).name[0] == ".")
    ]
    tables = [each for each in files if each.filename.lower().endswith(endings)] or files
    if len(tables) != 1:
        listed = ", ".join(each.filename for each in tables[:10]) or "nothing"
        raise InputError(f"{path} must hold one table, and holds {listed}. Unpack it first.")
    return tables[0]


def _measured(path: Path, name: str, opened: Callable[[], IO[bytes]]) -> bytes:
    """Measure before keeping anything, as a small file can unpack to any size."""
    if name.lower().endswith((".tar", *PACKED)):
        raise InputError(f"{path} holds the archive {name}. Unpack it first.")
    is_text, size, lines = name.lower().endswith((".csv", ".tsv", ".txt", ".jsonl")), 0, 0
    with opened() as file:
        while piece := file.read(1 << 22):
            size, lines = size + len(piece), lines + (piece.count(b"\n") if is_text else 0)
            limits.check(f"The start of {path}", size, limits.BYTES, "bytes when unpacked")
            limits.check(f"The start of {path}", lines - 1, limits.ROWS, "rows")
    with opened() as file:
        return file.read()
