"""A comparison's folder."""

from collections.abc import Sequence
from pathlib import Path

from oneout.compared import Comparison
from oneout.comparison.summary import compare
from oneout.errors import InputError
from oneout.files import ignore_in_git, read_json, replacing, write_json
from oneout.fingerprints import fingerprint
from oneout.reports.comparison import render_comparison
from oneout.storage.folder import REPORT, read_exhibits

FORMAT = 1
KIND = "oneout comparison"
FIGURES = "comparison.json"


def comparison_folder(audits: Sequence[Path]) -> Path:
    """Return the place for a sweep's comparison, beside its first audit. It must be free."""
    folder = audits[0].parent / f"comparison-{fingerprint(sorted(a.name for a in audits))[:8]}"
    check_free(folder)
    return folder


def check_free(folder: Path) -> None:
    taken = [folder / name for name in (FIGURES, REPORT) if (folder / name).exists()]
    if taken and read_json(folder / FIGURES, KIND, FORMAT) is None:
        raise InputError(f"{taken[0]} is no comparison's, and is left as it is. Move it.")


def write_comparison(audits: Sequence[Path], folder: Path) -> Path:
    """Compare stored audits, and return the report's path."""
    figures: Comparison = {"format": FORMAT, "kind": KIND, "datasets": compare(audits)}
    exhibits = {audit.name: read_exhibits(audit) for audit in audits}
    write_json(folder / FIGURES, figures)
    if any(exhibits.values()):
        # The report shows people's rows or faces. The figures show nobody.
        ignore_in_git(folder, f"/{REPORT}")
    with replacing(folder / REPORT) as scratch:
        scratch.write_bytes(render_comparison(figures, exhibits))
    return folder / REPORT
