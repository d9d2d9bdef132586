"""An audit's folder: writing it, reading it, and never writing over anything else."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.files import can_write_to, ignore_in_git, staging_folder, write_json
from oneout.measures.decisions import decide
from oneout.reports.page import render_report
from oneout.studies.audit import FORMAT, KIND, Audit
from oneout.studies.spreadsheets import csv_bytes, read_csv

SUMMARY = "summary.json"
REPORT = "report.html"
SCORES = "scores.npz"


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """Return the folder's summary, or None if it has none that this release can read."""
    try:
        summary: dict[str, Any] = json.loads((folder / SUMMARY).read_bytes())
        return summary if (summary["kind"], summary["format"]) == (KIND, FORMAT) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def check_free(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or an audit's."""
    if not can_write_to(folder):
        raise InputError(f"{folder} cannot be written to as a folder. Choose another place.")
    if folder.exists() and any(folder.iterdir()) and stored_summary(folder) is None:
        raise InputError(
            f"{folder} holds something other than an audit of format {FORMAT}, and is left as it "
            "is. Move it, or choose another place."
        )


def write_folder(audit: Audit, folder: Path) -> None:
    """Write the audit's files. Other files in an audit's folder stay."""
    check_free(folder)
    with staging_folder(folder.parent) as scratch:
        staged = scratch / "audit"
        ignore_in_git(staged)
        write_json(staged / SUMMARY, audit.summary)
        (staged / "people.csv").write_bytes(csv_bytes(audit.people))
        (staged / "removals.csv").write_bytes(csv_bytes(audit.removals))
        (staged / REPORT).write_bytes(render_report(audit.summary, audit.people, audit.removals))
        _write_scores(audit, staged / SCORES)
        if not folder.exists():
            staged.rename(folder)
            return
        # The summary goes first, as it is what marks the folder as an audit's.
        for file in sorted(staged.iterdir(), key=lambda file: file.name != SUMMARY):
            file.replace(folder / file.name)


def read_folder(folder: Path) -> tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]:
    """Return an audit's summary, people and removals."""
    summary = stored_summary(folder)
    if summary is None:
        raise InputError(f"{folder} has no {SUMMARY} of an audit of format {FORMAT}.")
    try:
        people = read_csv(folder / "people.csv", ["id", "label", "decision", "flipped_without"])
        removals = read_csv(folder / "removals.csv", ["id"])
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The audit in {folder} is damaged: {error}") from error
    counted = (summary["train_rows"] + summary["test_rows"], summary["removals"])
    if (len(people), len(removals)) != counted:
        raise InputError(f"The audit in {folder} is damaged: its tables and summary disagree.")
    return summary, people, removals


def _write_scores(audit: Audit, path: Path) -> None:
    baseline, count = audit.baseline, len(audit.removals)
    decisions = decide(baseline).astype(np.int16)
    whole: dict[str, NDArray[Any]] = {
        "baseline": baseline,
        "baseline_decision": decisions,
        "loo_index": audit.removals["loo_index"].to_numpy(np.int64),
        "exhaustive": np.array(audit.summary["exhaustive"]),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in whole.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
        _stream(archive, "without", count, baseline, audit.without)
        _stream(archive, "without_decision", count, decisions, map(decide, audit.without))


def _stream(
    archive: zipfile.ZipFile,
    name: str,
    count: int,
    like: NDArray[Any],
    slices: Iterable[NDArray[Any]],
) -> None:
    """Write an array of `count` slices, each shaped and typed as `like`, without holding it."""
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (count, *like.shape)}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in slices:
            file.write(piece.astype(like.dtype).tobytes())
