"""An audit's folder: writing it, reading it, and never writing over anything else."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

import pandas as pd

from oneout.errors import InputError
from oneout.files import check_replaceable, ignore_in_git, read_json, write_json
from oneout.findings.findings import FORMAT, KIND, Findings
from oneout.reports.exhibits import Exhibits
from oneout.storage.score_arrays import write_scores
from oneout.storage.spreadsheets import check_columns, csv_bytes, read_csv
from oneout.storage.swap import entries, finish_swap, staged_for, swap
from oneout.summary import Summary

SUMMARY = "summary.json"
REPORT = "report.html"
SCORES = "scores.npz"
EXHIBITS = "oneout-exhibits.json"
SPEC = "oneout-spec.json"
COMMAND = "oneout-command.json"
"""What release 0.1 stored in the place of a spec."""
MODELS = "models"
MANIFEST = "oneout-models.json"
CODE = "code"
FACTORY = "factory.pickle"
FILES = (SPEC, COMMAND, EXHIBITS, REPORT, SCORES, "people.csv", "removals.csv", SUMMARY)
COLUMNS = {
    "people.csv": re.compile(
        r"id|split|label|decision|confidence|((self|order|rounding|seed|jitter)_)?flips|luf|flipped_without"
        r"|score(_low|_high)?|largest_change|margin|mape|instability|certified_radius|referral_moves|caused_by|bound|group:.*"
    ),
    "removals.csv": re.compile("loo_index|id|flips|test_flips"),
}


def stored_summary(folder: Path) -> Summary | None:
    """Return the folder's summary, or None if it has none that this release can read."""
    finish_swap(folder)
    return cast(Summary | None, read_json(folder / SUMMARY, KIND, FORMAT))


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or an audit's."""
    check_replaceable(folder, stored_summary(folder) is not None, f"an audit of format {FORMAT}")
    if folder.resolve() == Path.cwd().resolve() and stored_summary(folder) is None:
        raise InputError(f"{folder} is the working folder. An audit needs a folder of its own.")
    if (folder / MODELS).exists() and not (folder / MODELS / MANIFEST).exists():
        raise InputError(f"{folder / MODELS} is not an audit's. Move it, or choose another place.")
    for name, columns in COLUMNS.items():
        check_columns(folder / name, columns.fullmatch)


def write_folder(
    findings: Findings, folder: Path, attach: Callable[[Path], None] | None = None
) -> None:
    """Write the audit's files, and any that `attach` adds. A user's own files in it stay."""
    check_free(folder)
    summary, people, removals = findings.summary, findings.people, findings.removals
    with staged_for(folder) as staged:
        ignore_in_git(staged)
        write_json(staged / SUMMARY, summary)
        (staged / "people.csv").write_bytes(csv_bytes(people))
        (staged / "removals.csv").write_bytes(csv_bytes(removals))
        (staged / REPORT).write_bytes(findings.report)
        if findings.exhibits:
            write_json(staged / EXHIBITS, {"format": FORMAT, **findings.exhibits})
        write_scores(findings, staged / SCORES)
        if attach is not None:
            attach(staged)
        swap(staged, folder, audit_files(folder))


def audit_files(folder: Path) -> set[str]:
    """List the files of the audit in a folder, by their relative paths. The rest are a user's."""
    if stored_summary(folder) is None:
        return set()
    compiled = (name for name in entries(folder / MODELS / CODE) if name.endswith(".pyc"))
    models = [*model_files(folder / MODELS), *(f"{CODE}/{name}" for name in compiled)]
    files = {*FILES, *(f"{MODELS}/{name}" for name in models)}
    # While the folder holds a user's notes, it goes on keeping them out of git.
    is_alone = set(entries(folder)) - files == {".gitignore"}
    return (
        files | {".gitignore"}
        if is_alone and (folder / ".gitignore").read_bytes() == b"*\n"
        else files
    )


def model_files(models: Path) -> list[str]:
    """List the files in a folder of models that its manifest names, and the manifest."""
    named, present = {MANIFEST, FACTORY}, entries(models)
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        manifest = json.loads((models / MANIFEST).read_bytes())
        named |= {
            *manifest["baseline"],
            *(f for each in manifest["removals"] for f in each.values()),
        }
        named |= set(manifest.get("shortcut", {}).get("files", {}).values())
        if manifest["format"] == 1:
            # It does not list its code.
            named |= {name for name in present if re.fullmatch(rf"{CODE}/.*\.(py|txt)", name)}
        named |= {f"{CODE}/{name}" for name in manifest.get("code", ())}
    return sorted(name for name in present if name in named)


def read_folder(folder: Path) -> tuple[Summary, pd.DataFrame, pd.DataFrame]:
    """Return an audit's summary, people and removals."""
    summary = stored_summary(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the audit's folder, which holds {SUMMARY}.")
    if summary is None:
        inside = [str(each) for each in sorted(folder.glob("*/")) if stored_summary(each)]
        hint = f" It holds the audit {' and '.join(inside[:2])}." if inside else ""
        raise InputError(f"{folder} has no {SUMMARY} of an audit of format {FORMAT}.{hint}")
    texts = ["id", "flipped_without", *(["caused_by"] * ("caused" in summary))]
    texts += ["label", "decision"] if summary["classes"] else []
    texts += {f"group:{name}" for group in summary.get("groups", []) for name in group["group"]}
    try:
        people = read_csv(folder / "people.csv", texts)
        people["confidence"] = pd.to_numeric(people["confidence"])
        removals = read_csv(folder / "removals.csv", ["id"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The audit in {folder} is damaged: {error}") from error
    counted = (summary["train_rows"] + summary["test_rows"], summary["removals"])
    if (len(people), len(removals)) != counted:
        raise InputError(f"The audit in {folder} is damaged: its tables and summary disagree.")
    return summary, people, removals


def read_exhibits(folder: Path) -> Exhibits:
    try:
        exhibits: Exhibits = json.loads((folder / EXHIBITS).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"The audit in {folder} is damaged: {error}") from error
    return exhibits
