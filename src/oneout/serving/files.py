"""Scoring a file of new people with an audit's models."""

from pathlib import Path

from oneout.data.tables.form import Form
from oneout.errors import InputError
from oneout.files import can_write_to, replacing
from oneout.measures.limits import Verdict
from oneout.perturbations.one_out import ONE_OUT
from oneout.reports.columns import leak_sentence
from oneout.reports.gate import outcome, reason
from oneout.reports.wording import differs_from_fitted, fitted_sentence, perturbation_of
from oneout.serving.inputs import from_path
from oneout.serving.models import COLUMNS, FURTHER_COLUMNS, UNPROVED, load_models
from oneout.storage.folder import stored_summary
from oneout.storage.search_folder import chosen_folder, stored_selection
from oneout.storage.spreadsheets import check_columns, csv_bytes, header_of
from oneout.summary import Summary


def score_file(folder: Path, file: Path, out: Path, trust_model: bool, form: Form) -> str:
    """Write the decisions to `out`, and return a few sentences about them."""
    _check_out(out)
    models = load_models(folder, trust_model=trust_model)
    scored = models.decide(from_path(models.manifest["inputs"], file, form))
    with replacing(out) as scratch:
        scratch.write_bytes(csv_bytes(scored))
    manifest, flipped = models.manifest, int((scored["flips"] > 0).sum())
    summary = stored_summary(chosen_folder(folder))
    change = ONE_OUT if summary is None else perturbation_of(summary)
    lines = [f"{flipped:,} of {len(scored):,} decisions flip under the audited {change.noun}s."]
    counts = scored["status"].value_counts()
    lines.append(", ".join(f"{size:,} {status}" for status, size in counts.items()) + ".")
    if summary is not None and not change.takes_one_person:
        done = change.done(summary["wording"]["unit"])
        lines.append(
            f"The model was trained again {done}. That proves nobody stable against other changes."
        )
    elif UNPROVED in counts:
        lines.append(
            f"“{UNPROVED.capitalize()}” is no proof, as an untried removal may flip them. An audit "
            "with --removals all settles it."
        )
    lines += [f"This assumes that {each}." for each in manifest["assumes"]]
    if manifest["nearly_constant"]:
        lines.insert(0, "The model gives nearly everyone one decision, so none is marked stable.")
    if summary is not None:
        lines[:0] = _warnings(summary)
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


def _warnings(summary: Summary) -> list[str]:
    warnings = [fitted_sentence(summary)] if differs_from_fitted(summary) else []
    if (result := outcome(summary)) not in (None, Verdict.PASSED):
        did = "failed its gate" if result == Verdict.FAILED else "left its gate undecided"
        warnings.append(f"Warning: this model {did}, as {reason(summary)}")
    elif "columns" in summary and summary["columns"]["giveaways"]:
        warnings.append(leak_sentence(summary["columns"]))
    return warnings


def _check_out(out: Path) -> None:
    """Only the decisions of an earlier run may be replaced."""
    if out.is_dir() or not can_write_to(out.parent):
        raise InputError(f"{out} cannot be written to as a file. Choose another --out.")
    if out.exists() and out.stat().st_size:
        columns = header_of(out)
        if tuple(columns[: len(COLUMNS)]) != COLUMNS:
            raise InputError(
                f"{out} holds something else, and is left as it is. Choose another --out."
            )
        check_columns(out, lambda name: name in COLUMNS + FURTHER_COLUMNS)
