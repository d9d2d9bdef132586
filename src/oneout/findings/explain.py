"""What each removal does to one person."""

from typing import Any

import numpy as np
import pandas as pd

from oneout.errors import InputError
from oneout.findings.findings import Findings
from oneout.findings.scores import MemberScores
from oneout.measures.decisions import is_flip
from oneout.measures.effects import caused
from oneout.reports.explanation import Explanation
from oneout.reports.wording import perturbation_of


def explanations_of(findings: Findings, person_id: str) -> list[Explanation]:
    """Return one for each row with this id."""
    summary, people, removals, scores = (
        findings.summary,
        findings.people,
        findings.removals,
        findings.scores,
    )
    if not (rows := rows_with_id(people["id"], person_id)):
        example = people.sort_values("flips", kind="stable")["id"].iloc[-1]
        raise InputError(f"Nobody in this audit has the id {person_id!r}. One id is {example!r}.")
    if not len(removals):
        raise InputError("This audit has no removals to explain.")
    fragile = (people.filter(["order_flips", "rounding_flips"]).sum(axis=1) > 0).to_numpy()
    held, positions = scores.held if "caused" in summary else None, np.arange(len(removals))
    explanations = []
    for number, row in enumerate(rows, start=1):
        changes = scores.changes.where(scores.changes.person == row)
        table = removal_table(findings, scores, row).assign(
            caused=np.isin(positions, caused(changes, held, fragile).member if held else []),
        )
        which = which_row(number, len(rows))
        person = people.iloc[row]
        if table["own"].any() and not perturbation_of(summary).takes_one_person:
            person, table = _with_own(person, table)
        explanations.append(Explanation(summary, row, person, table, which))
    return explanations


def _with_own(
    person: "pd.Series[Any]", table: pd.DataFrame
) -> tuple["pd.Series[Any]", pd.DataFrame]:
    """A removal of many people counts like any other for someone who is among them.

    A large audit has its score only if it flips them.
    """
    person, scores = person.copy(), table["score"][table["own"]].dropna()
    person["score_low"], person["score_high"] = (
        min([person["score_low"], *scores]),
        max([person["score_high"], *scores]),
    )
    flips = table["flips"] | (table["own"] & bool(person["self_flips"]))
    person["flips"], person["self_flips"] = int(flips.sum()), 0
    return person, table.assign(flips=flips, own=False)


def rows_with_id(ids: "pd.Series[str]", person_id: str) -> list[int]:
    is_theirs = ids == person_id
    return np.flatnonzero(is_theirs if is_theirs.any() else ids == person_id.strip()).tolist()


def which_row(number: int, rows: int) -> str:
    return f", row {number} of {rows}" if rows > 1 else ""


def removal_table(findings: Findings, scores: MemberScores, row: int) -> pd.DataFrame:
    """Return what each of the audit's removals does to one row of the scores."""
    without = scores.changes.decisions_about([row])[:, 0]
    is_own = np.isin(np.arange(len(without)), scores.removed[scores.removed[:, 1] == row, 0])
    return findings.removals[["loo_index", "id"]].assign(
        decision=scores.rule.words(findings.summary["classes"])[without],
        score=scores.scores_of(row),
        flips=is_flip(scores.changes.baseline[row], without) & ~is_own,
        own=is_own,
    )
