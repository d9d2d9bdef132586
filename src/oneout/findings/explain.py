"""What each removal does to one person."""

import numpy as np

from oneout.errors import InputError
from oneout.findings.findings import Findings
from oneout.measures.decisions import is_flip
from oneout.measures.effects import caused
from oneout.reports.explanation import Explanation


def explanations_of(findings: Findings, person_id: str) -> list[Explanation]:
    """Return one for each row with this id."""
    summary, people, removals, scores = (
        findings.summary,
        findings.people,
        findings.removals,
        findings.scores,
    )
    is_theirs = people["id"] == person_id
    rows = np.flatnonzero(
        is_theirs if is_theirs.any() else people["id"] == person_id.strip()
    ).tolist()
    if not rows:
        example = people.sort_values("flips", kind="stable")["id"].iloc[-1]
        raise InputError(f"Nobody in this audit has the id {person_id!r}. One id is {example!r}.")
    if not len(removals):
        raise InputError("This audit has no removals to explain.")
    fragile = (people.filter(["order_flips", "rounding_flips"]).sum(axis=1) > 0).to_numpy()
    held, positions = scores.held if "caused" in summary else None, np.arange(len(removals))
    explanations = []
    for number, row in enumerate(rows, start=1):
        changes = scores.changes.where(scores.changes.person == row)
        without = changes.decisions_about([row])[:, 0]
        is_own = np.isin(positions, scores.removed[scores.removed[:, 1] == row, 0])
        table = removals[["loo_index", "id"]].assign(
            decision=scores.rule.words(summary["classes"])[without],
            score=scores.scores_of(row),
            flips=is_flip(changes.baseline[row], without) & ~is_own,
            own=is_own,
            caused=np.isin(positions, caused(changes, held, fragile).member if held else []),
        )
        which = f", row {number} of {len(rows)}" if len(rows) > 1 else ""
        explanations.append(Explanation(summary, row, people.iloc[row], table, which))
    return explanations
