"""A stored audit's report, with its figures in the forms that DVC shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

from oneout.comparison.folder import check_free, write_comparison
from oneout.errors import InputError
from oneout.files import ignore_in_git, read_json, replacing, write_json
from oneout.reports.page import render_report
from oneout.reports.series import confidence_bands, removal_curve
from oneout.selection import Selection
from oneout.storage.folder import (
    REPORT,
    SCORES,
    SUMMARY,
    read_exhibits,
    read_folder,
    stored_summary,
)
from oneout.storage.index import audits_in
from oneout.storage.search_folder import CANDIDATES, FORMAT, KIND, stored_selection
from oneout.storage.spreadsheets import csv_bytes
from oneout.summary import Summary, picked

METRICS = "metrics.json"
SUMMARIES = "summaries"
HEADLINE_MEASURES = ("removals", "exhaustive", "accuracy", "rmse", "mae", "luf", "luf_paper")


def export_report(source: Path, out: Path) -> Path:
    """Write the report of the audit in `source` to the folder `out`, and return its path.

    `source` may be a search's folder, or an output folder. If that holds several audits, the report
    compares them.
    """
    if (selection := stored_selection(source)) is not None:
        return _export_search(selection, source, out)
    audits = {} if stored_summary(source) else audits_in(source)
    if len(audits) > 1:
        return _export_comparison(audits, out)
    return _export_audit(next(iter(audits), source), out)


def _export_comparison(audits: Mapping[Path, Summary], out: Path) -> Path:
    check_free(out)
    report = write_comparison(list(audits), out)
    for folder, summary in audits.items():
        if summary["removals"]:
            write_json(out / SUMMARIES / folder.name / SUMMARY, summary)
    return report


def _export_audit(folder: Path, out: Path) -> Path:
    summary, people, removals = read_folder(folder)
    exhibits = read_exhibits(folder)
    files = {REPORT: render_report(summary, people, removals, exhibits)}
    if len(removals):
        files["luf_by_removals.csv"] = csv_bytes(removal_curve(people, len(removals)))
    if len(removals) and summary["classes"]:
        files["luf_by_confidence.csv"] = csv_bytes(confidence_bands(people, summary))
    taken = [name for name in (SUMMARY, METRICS, *files) if (out / name).exists()]
    exported_before = stored_summary(out) is not None and not (out / SCORES).exists()
    if taken and not exported_before and not out.samefile(folder):
        _refuse(out / taken[0])
    # The report names people. The figures beside it name nobody.
    ignore_in_git(out, f"/{REPORT}")
    write_json(out / SUMMARY, summary)
    write_json(out / METRICS, picked(summary, HEADLINE_MEASURES))
    return _write(files, out)


def _export_search(selection: Selection, source: Path, out: Path) -> Path:
    files = {name: (source / name).read_bytes() for name in (CANDIDATES, REPORT)}
    taken = [name for name in (SUMMARY, *files) if (out / name).exists()]
    if taken and read_json(out / SUMMARY, KIND, FORMAT) is None:
        _refuse(out / taken[0])
    write_json(out / SUMMARY, selection)
    return _write(files, out)


def _refuse(file: Path) -> NoReturn:
    raise InputError(f"{file} exists, and is left as it is. Choose another --out.")


def _write(files: Mapping[str, bytes], out: Path) -> Path:
    for name, content in files.items():
        with replacing(out / name) as scratch:
            scratch.write_bytes(content)
    return out / REPORT
