"""The folder of a comparison of models, which replaces an earlier one and nothing else."""

import re
from collections.abc import Mapping
from pathlib import Path

from oneout.errors import InputError
from oneout.files import check_replaceable, ignore_in_git, read_json
from oneout.storage.folder import REPORT
from oneout.storage.spreadsheets import check_columns
from oneout.storage.swap import finish_swap, staged_for, swap

FORMAT = 1
KIND = "oneout model comparison"
FIGURES, PEOPLE, CHANGED = "model-comparison.json", "people.csv", "changed.csv"
COLUMNS = {
    PEOPLE: re.compile(r"id|row|label|(decision|score|flips|referral_moves|direction|group):.*"),
    CHANGED: re.compile(r"id|row|label|model|from|to|direction|group:.*"),
}


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or one that `oneout compare` wrote."""
    finish_swap(folder)
    is_ours = read_json(folder / FIGURES, KIND, FORMAT) is not None
    check_replaceable(folder, is_ours, "a result of oneout compare")
    if folder.resolve() == Path.cwd().resolve() and not is_ours:
        raise InputError(f"{folder} is the working folder. A comparison needs one of its own.")
    for name, columns in COLUMNS.items():
        check_columns(folder / name, columns.fullmatch)


def write_folder(files: Mapping[str, bytes], folder: Path) -> None:
    check_free(folder)
    with staged_for(folder) as staged:
        ignore_in_git(staged)
        for name, content in files.items():
            (staged / name).write_bytes(content)
        swap(staged, folder, {FIGURES, PEOPLE, CHANGED, REPORT})
