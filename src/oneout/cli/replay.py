"""`oneout replay`: train two members of a stored audit afresh."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from oneout.cli.stored_specs import needs_trust, spec_in
from oneout.errors import InputError, OneoutError
from oneout.findings.explain import explanations_of
from oneout.reports.explanation import Explanation
from oneout.reports.wording import is_amount, keeps_removed_rows
from oneout.result import load
from oneout.runner.data import load_data
from oneout.runner.run import run
from oneout.runner.runner import Runner
from oneout.spec.audit import AuditSpec, RunOptions
from oneout.summary import Summary
from oneout.training.devices import device_for


def run_replay(folder: Path, person_id: str, loo_index: int, trust_model: bool) -> None:
    """Print the person's two decisions. It is an error if they are not the audit's."""
    audit = load(folder)
    summary, stored = audit.summary, explanations_of(audit, person_id)
    if (spec := spec_in(audit)) is None:
        raise InputError(
            f"The audit in {folder} was made in Python, or by a release that stored too little "
            "about it, and cannot be rebuilt from its folder."
        )
    if needs_trust(spec) and not trust_model:
        raise InputError(
            f"This runs the code that the audit in {folder} names. Pass --trust-model."
        )
    if loo_index not in set(audit.removals["loo_index"]):
        raise InputError(
            f"The audit in {folder} has no removal with the loo_index {loo_index}. "
            "--without takes no id: removals.csv has each id's loo_index."
        )
    data = load_data(spec := _for_one_removal(spec, loo_index, summary)).without_dev_rows()
    spec.perturbation.check(data.rows)
    changes = spec.perturbation.settings(data.rows).get("perturbation.hash")
    if (data.rows.fingerprint, changes) != (
        summary["data_hash"],
        summary["settings"].get("perturbation.hash"),
    ):
        raise InputError(f"The data has changed since the audit in {folder} was made.")
    with _safe_imports(), Runner(RunOptions(workers=1, keep_models=False), None) as runner:
        # The audit has described and checked the table already.
        again = run(spec, replace(data, lines=(), is_users_table=False), runner)
    afresh = explanations_of(again, person_id)
    for key in ("saved_model", "deployed"):
        if (now := again.summary["settings"].get(key)) != (then := summary["settings"].get(key)):
            raise InputError(f"The audit was of the model {then}, and that is now {now}.")
    for explanation in afresh:
        _print_decisions(explanation)
    if [_decisions(each, loo_index) for each in afresh] != [
        _decisions(s, loo_index) for s in stored
    ]:
        cause = (
            "The model's code, a library or the processor differs from those in its summary.json."
        )
        if keeps_removed_rows(summary):
            cause = "It encoded the columns once, and this really deletes the person. Audit again."
        raise OneoutError(f"These are not the audit's decisions. {cause}")
    print("Both models were trained afresh, and decide as they did in the audit.")


def _for_one_removal(spec: AuditSpec, loo_index: int, summary: Summary) -> AuditSpec:
    # Another device would round differently.
    device = summary["environment"]["device"]
    if device != "cpu" and not device_for("auto").is_gpu:
        raise InputError(f"The audit trained on a GPU ({device}), and torch can use none here.")
    trainer = spec.trainer.changed(accelerator="cpu" if device == "cpu" else "gpu")
    plain = {"controls": False, "reference": False, "max_luf": None, "max_flip_rate": None}
    return spec.changed(removals=(loo_index,), trainer=trainer, deployed=None, **plain)


@contextmanager
def _safe_imports() -> Iterator[None]:
    """Python would start a worker with the working folder on its path, which may be the audit's."""
    added = {"PYTHONSAFEPATH"} - set(os.environ)
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _decisions(explanation: Explanation, loo_index: int) -> tuple[str, str]:
    without = explanation.removals.set_index("loo_index")["decision"][loo_index]
    return explanation.said(explanation.decision), without


def _print_decisions(explanation: Explanation) -> None:
    person, without = explanation.person, explanation.removals.iloc[0]
    who = f"id {person['id']}{explanation.which_row}{',' * bool(explanation.which_row)}"
    usual = (
        explanation.said(person["decision"])
        if is_amount(explanation.summary)
        else explanation.under(person)
    )
    print(f"With all training rows, {who} gets {usual}.")
    change = explanation.change.under(without["id"])
    print(f"{change[0].upper()}{change[1:]}, {who} gets {explanation.under(without)}.")
