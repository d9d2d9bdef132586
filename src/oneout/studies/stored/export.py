"""A stored audit's report, with its figures in the forms that DVC shows."""

from pathlib import Path

from oneout.errors import InputError
from oneout.files import replacing, write_json
from oneout.reports.page import render_report
from oneout.reports.series import confidence_bands, removal_curve
from oneout.studies.stored.folder import REPORT, SCORES, SUMMARY, read_folder, stored_summary
from oneout.studies.stored.index import audits_in
from oneout.studies.stored.spreadsheets import csv_bytes

METRICS = "metrics.json"
HEADLINE_MEASURES = ("removals", "exhaustive", "accuracy", "luf", "luf_paper")


def export_report(source: Path, out: Path) -> Path:
    """Write the report of the audit in `source` to the folder `out`, and return its path."""
    folder = _only_audit(source)
    summary, people, removals = read_folder(folder)
    files = {REPORT: render_report(summary, people, removals)}
    if len(removals):
        files["luf_by_removals.csv"] = csv_bytes(removal_curve(people, len(removals)))
        files["luf_by_confidence.csv"] = csv_bytes(confidence_bands(people, summary))
    taken = [name for name in (SUMMARY, METRICS, *files) if (out / name).exists()]
    exported_before = stored_summary(out) is not None and not (out / SCORES).exists()
    if taken and not exported_before and not out.samefile(folder):
        raise InputError(f"{out / taken[0]} exists, and is left as it is. Choose another --out.")
    write_json(out / SUMMARY, summary)
    write_json(out / METRICS, {key: summary[key] for key in HEADLINE_MEASURES if key in summary})
    for name, content in files.items():
        with replacing(out / name) as scratch:
            scratch.write_bytes(content)
    return out / REPORT


def _only_audit(source: Path) -> Path:
    """Accept an audit's folder, or an output folder that holds just one."""
    inside = [] if stored_summary(source) else list(audits_in(source))
    if len(inside) > 1:
        raise InputError(f"{source} holds {len(inside)} audits. Name one, such as {inside[0]}.")
    return inside[0] if inside else source
