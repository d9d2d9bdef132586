"""A stored audit's report, with its figures in the forms that DVC shows."""

from pathlib import Path

from oneout.errors import InputError
from oneout.files import replacing, write_json
from oneout.reports.page import render_report
from oneout.reports.series import confidence_bands, removal_curve
from oneout.studies.comparison.folder import check_free, write_comparison
from oneout.studies.stored.folder import REPORT, SCORES, SUMMARY, read_folder, stored_summary
from oneout.studies.stored.index import audits_in
from oneout.studies.stored.spreadsheets import csv_bytes

METRICS = "metrics.json"
HEADLINE_MEASURES = ("removals", "exhaustive", "accuracy", "luf", "luf_paper")


def export_report(source: Path, out: Path) -> Path:
    """Write the report of the audit in `source` to the folder `out`, and return its path.

    `source` may be an output folder. If that holds several audits, the report compares them.
    """
    folder, *others = ([] if stored_summary(source) else list(audits_in(source))) or [source]
    if others:
        check_free(out)
        return write_comparison([folder, *others], out)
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
