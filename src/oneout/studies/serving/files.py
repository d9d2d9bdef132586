"""Scoring a file of new people with an audit's models."""

from pathlib import Path

from oneout.data.tables.form import Form
from oneout.errors import InputError
from oneout.files import can_write_to, replacing
from oneout.reports.gate import has_failed, reason
from oneout.studies.serving.inputs import from_path
from oneout.studies.serving.models import FIRST_COLUMNS, load_models
from oneout.studies.stored.folder import stored_summary
from oneout.studies.stored.search_folder import stored_selection
from oneout.studies.stored.spreadsheets import csv_bytes


def score_file(folder: Path, file: Path, out: Path, trust_model: bool, form: Form) -> str:
    """Write the decisions to `out`, and return a few sentences about them."""
    _check_out(out)
    models = load_models(folder, trust_model=trust_model)
    scored = models.decide(from_path(models.manifest["inputs"], file, form))
    with replacing(out) as scratch:
        scratch.write_bytes(csv_bytes(scored))
    manifest, flipped = models.manifest, int((scored["flips"] > 0).sum())
    lines = [f"{flipped:,} of {len(scored):,} decisions flip under the audited removals."]
    if not manifest["exhaustive"]:
        lines[0] += " That is a lower bound: other removals may flip those marked stable."
    counts = scored["status"].value_counts()
    lines.append(", ".join(f"{size:,} {status}" for status, size in counts.items()) + ".")
    if "certified_radius" in scored and "stable" in counts and not manifest["exhaustive"]:
        lines.append(
            "Those marked stable sit on a close vote, so an untried removal may well flip them. "
            "An audit with --removals all settles it."
        )
    if manifest["nearly_constant"]:
        lines.insert(0, "The model gives nearly everyone one decision, so none is marked stable.")
    if has_failed(summary := stored_summary(folder) or {}):
        lines.insert(0, f"Warning: this model failed its gate, as {reason(summary)}")
    if (selection := stored_selection(folder)) is not None:
        which = (
            "selected model"
            if selection["selected"]
            else "typical model, as no candidate qualified"
        )
        lines.insert(0, f"These are the decisions of the search's {which}.")
    if unknown := int((scored["unknown"] != "").sum()):
        lines.append(
            f"Warning: {unknown:,} of them have a value unlike any that the audit saw. "
            "The column `unknown` says where."
        )
    return "\n".join([*lines, f"Decisions: {out}"])


def _check_out(out: Path) -> None:
    """Only the decisions of an earlier run may be replaced."""
    if out.is_dir() or not can_write_to(out.parent):
        raise InputError(f"{out} cannot be written to as a file. Choose another --out.")
    if out.exists():
        with out.open("rb") as file:
            if file.read(len(FIRST_COLUMNS)) not in (b"", FIRST_COLUMNS):
                raise InputError(
                    f"{out} holds something else, and is left as it is. Choose another --out."
                )
