"""`oneout compare`: the verdict, in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from oneout.side_by_side.folder import CHANGED, check_free
from oneout.side_by_side.run import compared
from oneout.storage.folder import REPORT


def print_comparison(folders: Sequence[Path], out: Path) -> None:
    check_free(out)
    found = compared(folders)
    found.save(out)
    listed = [f"Who gets another decision: {out / CHANGED}"] * bool(len(found.changed))
    print(*found.verdict, *listed, f"Report: {out / REPORT}", sep="\n")
