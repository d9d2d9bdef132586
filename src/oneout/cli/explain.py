"""`oneout explain`: one person, in the terminal and in a statement."""

import shlex
from contextlib import suppress
from pathlib import Path

from oneout.cli.stored_specs import needs_trust, spec_in
from oneout.data.tables.form import Form
from oneout.errors import InputError
from oneout.reports.explanation import Explanation, with_evidence
from oneout.reports.statement import check_statement_path, save_statement
from oneout.result import Audit, load
from oneout.serving.inputs import from_path


def print_explanation(
    folder: Path,
    person_id: str,
    trust_model: bool,
    row: int | None,
    file: Path | None,
    form: Form,
    out: Path | None,
) -> None:
    """`file` has people who were not in the audit, and `out` is for a statement."""
    if file is None and form != Form():
        raise InputError(f"{form.arguments()[0]} says how to read --people, which is not given.")
    if out is not None:
        check_statement_path(out)
    audit = load(folder, trust_model=trust_model)
    people = file and from_path(audit.kept_models().manifest["inputs"], file, form)
    found = (
        audit.explanations(person_id, people=people)
        if row is None
        else [audit.explain(person_id, row, people=people)]
    )
    rows = [[*each.lines(), *([] if file else _replay(each, audit, folder))] for each in found]
    print(with_evidence(audit.summary, rows, found[0].rule))
    if out is not None:
        print(f"Statement: {save_statement(found, out)}")


def _replay(explanation: Explanation, audit: Audit, folder: Path) -> list[str]:
    flips, person_id = explanation.flipping, explanation.person["id"]
    if flips.empty:
        return []
    spec = None
    with suppress(InputError):
        spec = spec_in(audit)
    if spec is None:
        first = explanation.change.under(flips["id"].iloc[0])
        return [f"To replay the first, refit your model {first}."]
    options = ["--without", str(flips["loo_index"].iloc[0])]
    options += ["--trust-model"] if needs_trust(spec) else []
    options += ["--"] if person_id.startswith("-") else []
    return [
        "Replay the first of these:",
        "  " + shlex.join(["oneout", "replay", str(folder), *options, person_id]),
    ]
