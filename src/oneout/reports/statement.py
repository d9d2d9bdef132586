"""A statement: one printable page for the person who contests a decision."""

from collections.abc import Sequence
from pathlib import Path

from oneout.errors import InputError
from oneout.files import can_write_to, replacing
from oneout.reports import statement_wording
from oneout.reports.html import render
from oneout.reports.statement_wording import Case, Explained

OPENING = b'<!DOCTYPE html>\n<html lang="en" data-kind="oneout statement">'
LISTED_ROWS = 6


def render_statement(rows: Sequence[Explained]) -> bytes:
    """Of a person's many rows, the page lists those that give the least comfort."""
    cases = list(map(Case, rows))
    worst = sorted(enumerate(cases, start=1), key=lambda each: each[1].result)
    return render(
        "statement.html",
        say=statement_wording,
        summary=cases[0].summary,
        cases=cases,
        listed=sorted(worst[:LISTED_ROWS], key=lambda each: each[0]),
    )


def check_statement_path(path: Path) -> None:
    """Refuse a place unless it is free, or holds an earlier statement."""
    if path.is_dir() or not can_write_to(path.parent):
        raise InputError(f"{path} cannot be written to as a file. Choose another place.")
    if (path.exists() or path.is_symlink()) and not _is_statement(path):
        raise InputError(f"{path} is no statement, and is left as it is. Choose another place.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A statement is HTML, so its name must end in .html; got {path}. For a PDF, print it "
            "from a browser."
        )


def save_statement(rows: Sequence[Explained], path: Path) -> Path:
    check_statement_path(path)
    with replacing(path) as scratch:
        scratch.write_bytes(render_statement(rows))
    return path


def _is_statement(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(OPENING)) == OPENING
