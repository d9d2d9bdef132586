"""`oneout explain`: one person, in the terminal."""

import shlex
from contextlib import suppress
from pathlib import Path

from oneout.cli.stored_specs import needs_trust, spec_in
from oneout.errors import InputError
from oneout.reports.explanation import Explanation, with_evidence
from oneout.result import Audit, load


def print_explanation(folder: Path, person_id: str, trust_model: bool) -> None:
    audit = load(folder, trust_model=trust_model)
    rows = [
        [*each.lines(), *_replay(each, audit, folder)] for each in audit.explanations(person_id)
    ]
    print(with_evidence(audit.summary, rows))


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
