"""A search's folder: its three files, and an audit for the typical and the selected model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from oneout.files import check_replaceable, read_json, write_json
from oneout.studies.stored import folder as audit_folder
from oneout.studies.stored.spreadsheets import csv_bytes

FORMAT = 1
KIND = "oneout search"
SELECTION, CANDIDATES = "selection.json", "candidates.csv"
FILES = (SELECTION, CANDIDATES, audit_folder.REPORT)
AUDITED = ("typical", "selected")


def stored_selection(folder: Path) -> dict[str, Any] | None:
    """Return the folder's selection, or None if it has none that this release can read."""
    return read_json(folder / SELECTION, KIND, FORMAT)


def chosen_folder(folder: Path) -> Path:
    """Return the audit of a search's selected model, or else of its typical one.

    Any other folder stands for itself.
    """
    selection = stored_selection(folder)
    return folder if selection is None else folder / AUDITED[selection["selected"] is not None]


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or a search's."""
    check_replaceable(folder, stored_selection(folder) is not None, f"a search of format {FORMAT}")
    for name in AUDITED:
        if (folder / name).is_file() or any(
            (folder / name / f).exists() for f in audit_folder.FILES
        ):
            audit_folder.check_free(folder / name)


def write_folder(
    selection: Mapping[str, Any],
    candidates: pd.DataFrame,
    report: bytes,
    staged: Path,
    folder: Path,
) -> None:
    """Move the audits in `staged` to the folder, with the search's own files."""
    write_json(staged / SELECTION, {"format": FORMAT, "kind": KIND, **selection})
    (staged / CANDIDATES).write_bytes(csv_bytes(candidates))
    (staged / audit_folder.REPORT).write_bytes(report)
    for name in AUDITED:
        audit_folder.remove_audit(folder / name)
    for name in FILES:
        (staged / name).replace(folder / name)
    for name in AUDITED:
        if (staged / name).exists():
            audit_folder.move_audit(staged / name, folder / name)
