"""An audit's folder: writing it, reading it, and never writing over anything else."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from oneout.errors import InputError
from oneout.files import check_replaceable, ignore_in_git, read_json, staging_folder, write_json
from oneout.reports.page import render_report
from oneout.studies.audit.findings import FORMAT, KIND, Findings
from oneout.studies.stored.score_arrays import write_scores
from oneout.studies.stored.spreadsheets import csv_bytes, read_csv

SUMMARY = "summary.json"
REPORT = "report.html"
SCORES = "scores.npz"
EXHIBITS = "oneout-exhibits.json"
ORIGIN = "oneout-command.json"
MODELS = "models"
MANIFEST = "oneout-models.json"
FILES = (MODELS, ORIGIN, EXHIBITS, REPORT, SCORES, "people.csv", "removals.csv", SUMMARY)


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """Return the folder's summary, or None if it has none that this release can read."""
    return read_json(folder / SUMMARY, KIND, FORMAT)


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or an audit's."""
    check_replaceable(folder, stored_summary(folder) is not None, f"an audit of format {FORMAT}")
    if folder.resolve() == Path.cwd().resolve() and stored_summary(folder) is None:
        raise InputError(f"{folder} is the working folder. An audit needs a folder of its own.")
    if (folder / MODELS).exists() and not (folder / MODELS / MANIFEST).exists():
        raise InputError(f"{folder / MODELS} is not an audit's. Move it, or choose another place.")


def write_folder(
    findings: Findings, folder: Path, attach: Callable[[Path], None] | None = None
) -> None:
    """Write the audit's files, and any that `attach` adds. A user's own files in it stay."""
    check_free(folder)
    summary, people, removals = findings.summary, findings.people, findings.removals
    with staging_folder(folder if folder.exists() else folder.parent) as scratch:
        staged = scratch / "audit"
        ignore_in_git(staged)
        write_json(staged / SUMMARY, summary)
        (staged / "people.csv").write_bytes(csv_bytes(people))
        (staged / "removals.csv").write_bytes(csv_bytes(removals))
        (staged / REPORT).write_bytes(render_report(summary, people, removals, findings.exhibits))
        if findings.exhibits:
            write_json(staged / EXHIBITS, {"format": FORMAT, **findings.exhibits})
        write_scores(findings, staged / SCORES)
        if attach is not None:
            attach(staged)
        move_audit(staged, folder)


def move_audit(staged: Path, folder: Path) -> None:
    """Put a finished audit in the place of any earlier one."""
    if not folder.exists():
        staged.rename(folder)
        return
    if (folder / ".gitignore").exists():
        (staged / ".gitignore").unlink()
    # An earlier audit's models must not outlive it.
    _remove(folder, (MODELS, ORIGIN, EXHIBITS))
    # The summary goes first, as it is what marks the folder as an audit's.
    for file in sorted(staged.iterdir(), key=lambda file: file.name != SUMMARY):
        file.replace(folder / file.name)


def remove_audit(folder: Path) -> None:
    """Delete an audit's files, and its folder unless that holds a user's own too."""
    if stored_summary(folder) is not None:
        _remove(folder, FILES)
        if {file.name for file in folder.iterdir()} <= {".gitignore"}:
            _remove(folder.parent, [folder.name])


def _remove(folder: Path, names: Iterable[str]) -> None:
    with staging_folder(folder) as scratch:
        for earlier in filter(Path.exists, (folder / name for name in names)):
            earlier.rename(scratch / earlier.name)


def read_folder(folder: Path) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
    """Return an audit's summary, people and removals."""
    summary = stored_summary(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the audit's folder, which holds {SUMMARY}.")
    if summary is None:
        inside = [str(each) for each in sorted(folder.glob("*/")) if stored_summary(each)]
        hint = f" It holds the audit {' and '.join(inside[:2])}." if inside else ""
        raise InputError(f"{folder} has no {SUMMARY} of an audit of format {FORMAT}.{hint}")
    texts = ["id", "label", "decision", "flipped_without", *(["caused_by"] * ("caused" in summary))]
    texts += {f"group:{name}" for group in summary.get("groups", []) for name in group["group"]}
    try:
        people = read_csv(folder / "people.csv", texts)
        removals = read_csv(folder / "removals.csv", ["id"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The audit in {folder} is damaged: {error}") from error
    counted = (summary["train_rows"] + summary["test_rows"], summary["removals"])
    if (len(people), len(removals)) != counted:
        raise InputError(f"The audit in {folder} is damaged: its tables and summary disagree.")
    return summary, people, removals


def read_exhibits(folder: Path) -> dict[str, Any]:
    try:
        exhibits: dict[str, Any] = json.loads((folder / EXHIBITS).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"The audit in {folder} is damaged: {error}") from error
    return exhibits
