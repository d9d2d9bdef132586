"""A search's folder: its three files, and an audit for the typical and the selected model."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import cast

import pandas as pd

from oneout.files import check_replaceable, json_bytes, read_json
from oneout.selection import Selection
from oneout.storage import folder as audit_folder
from oneout.storage.spreadsheets import check_columns, csv_bytes
from oneout.storage.swap import finish_swap, staged_for, swap

FORMAT = 1
KIND = "oneout search"
SELECTION, CANDIDATES = "selection.json", "candidates.csv"
FILES = (SELECTION, CANDIDATES, audit_folder.REPORT)
COLUMNS = re.compile(
    r"role|hidden|batch_size|activation|learning_rate|dropout|weight(_decay)?|seed|stagewise"
    r"|qualifies|chosen|name|remedy|objections|(dev|test)_.*"
)
AUDITED = ("typical", "selected")


def stored_selection(folder: Path) -> Selection | None:
    """Return the folder's selection, or None if it has none that this release can read."""
    finish_swap(folder)
    return cast(Selection | None, read_json(folder / SELECTION, KIND, FORMAT))


def chosen_folder(folder: Path) -> Path:
    """Return the audit of a search's selected model, or else of its typical one.

    Any other folder stands for itself.
    """
    selection = stored_selection(folder)
    return folder if selection is None else folder / AUDITED[selection["selected"] is not None]


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or a search's."""
    check_replaceable(folder, stored_selection(folder) is not None, f"a search of format {FORMAT}")
    check_columns(folder / CANDIDATES, COLUMNS.fullmatch)
    for name in AUDITED:
        if (folder / name).is_file() or any(
            (folder / name / f).exists() for f in (*audit_folder.FILES, audit_folder.MODELS)
        ):
            audit_folder.check_free(folder / name)


def search_files(selection: Selection, candidates: pd.DataFrame, report: bytes) -> dict[str, bytes]:
    content = json_bytes({"format": FORMAT, "kind": KIND, **selection})
    return {SELECTION: content, CANDIDATES: csv_bytes(candidates), audit_folder.REPORT: report}


def write_folder(
    files: Mapping[str, bytes], audits: Mapping[str, Callable[[Path], object]], folder: Path
) -> None:
    """Replace the folder all at once. Each of `audits` saves itself to the path that it gets."""
    check_free(folder)
    with staged_for(folder) as staged:
        for name, save in audits.items():
            save(staged / name)
        for name, content in files.items():
            (staged / name).write_bytes(content)
        earlier = [f"{n}/{f}" for n in AUDITED for f in audit_folder.audit_files(folder / n)]
        swap(staged, folder, {*FILES, *earlier})
