"""Lining up the test rows and the removals of several audits, or refusing to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.findings.findings import Findings
from oneout.measures.amounts import Amount
from oneout.measures.bands import Bands
from oneout.measures.decisions import Prediction
from oneout.measures.quota import Quota
from oneout.measures.rule_choice import stored_rule
from oneout.perturbations.one_out import ONE_OUT
from oneout.reports.wording import is_amount, margin, perturbation_of, scored_class
from oneout.summary import Summary

SAME_PEOPLE = "Audit both with the same --id, and the same --test file or split."


@dataclass(frozen=True, eq=False)
class Entrant:
    """An audit, with its test `rows` in the order of the first audit's."""

    name: str
    audit: Findings
    rows: NDArray[np.intp]

    @property
    def summary(self) -> Summary:
        return self.audit.summary

    @cached_property
    def people(self) -> pd.DataFrame:
        return self.audit.people.iloc[self.rows].reset_index(drop=True)

    @cached_property
    def baseline(self) -> Prediction:
        return self.audit.scores.baseline.of_rows(self.rows)

    @property
    def has_labels(self) -> bool:
        return bool(self.summary["accuracy"]) or "rmse" in self.summary


def lined_up(audits: Mapping[str, Findings]) -> list[Entrant]:
    """Match each audit's test rows to the first's, by id and by their order within the id."""
    places = {name: _test_rows(audit.people) for name, audit in audits.items()}
    first, *others = audits
    entrants = [Entrant(first, audits[first], np.asarray(places[first], np.intp))]
    for name in others:
        _check_people(first, name, places)
        rows = np.asarray(places[name].reindex(places[first].index), np.intp)
        entrants.append(Entrant(name, audits[name], rows))
        for check in (_check_decisions, _check_labels, _check_perturbation):
            check(entrants[0], entrants[-1])
    return entrants


def favourable_of(entrants: Sequence[Entrant]) -> str | None:
    named = {each.summary["favourable"] for each in entrants} - {None}
    if len(named) > 1:
        raise InputError(
            f"The audits name different favourable outcomes: {sorted(map(str, named))}. Audit "
            "them with the same --favourable."
        )
    return next(iter(named), None)


def shared_removals(entrants: Sequence[Entrant]) -> set[str]:
    """Return the ids of the removals that every audit made."""
    shared: set[str] = set.intersection(*(set(each.audit.removals["id"]) for each in entrants))
    if not shared and not perturbation_of(entrants[0].summary).takes_one_person:
        raise InputError("The audits share no removal. Audit them with the same changes.")
    return shared


def _test_rows(people: pd.DataFrame) -> "pd.Series[int]":
    is_test = (people["split"] == "test").to_numpy()
    ids = people["id"][is_test]
    keys = pd.MultiIndex.from_arrays([ids, ids.groupby(ids).cumcount() + 1])
    return pd.Series(np.flatnonzero(is_test), keys)


def _check_people(first: str, other: str, places: Mapping[str, "pd.Series[int]"]) -> None:
    for has, lacks in ((first, other), (other, first)):
        if len(extra := places[has].index.difference(places[lacks].index)):
            person, row = extra[0]
            which = f"row {row} of " if row > 1 else ""
            raise InputError(
                f"The audits are of different test people: {lacks} lacks {len(extra):,} of the "
                f"{len(places[has]):,} test rows of {has}, such as {which}the id {person!r}. "
                f"{SAME_PEOPLE}"
            )


def _check_labels(first: Entrant, other: Entrant) -> None:
    if first.has_labels != other.has_labels:
        has, lacks = (first, other) if first.has_labels else (other, first)
        raise InputError(
            f"{has.name} has true labels, and {lacks.name} has none. Give both theirs."
        )
    ours, theirs = first.people["label"], other.people["label"]
    differs = (ours != theirs).to_numpy()
    if first.has_labels and is_amount(first.summary):
        # An amount that was read back from people.csv may differ in its last digits.
        differs = ~np.isclose(ours, theirs, rtol=1e-9, atol=0)
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            f"The audits have different true labels in {differs.sum():,} test rows: the id "
            f"{first.people['id'][row]!r} has “{ours[row]}” in {first.name} and “{theirs[row]}” in "
            f"{other.name}. So the target differs, or the ids name other people. {SAME_PEOPLE}"
        )


def _check_decisions(first: Entrant, other: Entrant) -> None:
    rules = [stored_rule(each.summary.get("decision")) for each in (first, other)]
    ours, theirs = _decides(first.summary), _decides(other.summary)
    is_same = ours == theirs
    if isinstance(rules[0], Amount) and isinstance(rules[1], Amount):
        is_same = rules[0].is_share == rules[1].is_share
        is_same &= math.isclose(rules[0].within, rules[1].within)
    if not is_same:
        raise InputError(
            f"The audits' decisions cannot be compared: {first.name} gives {ours}, and "
            f"{other.name} gives {theirs}. Audit both with the same --target and --favourable, and "
            "the same --top, --bands or --within."
        )


def _decides(summary: Summary) -> str:
    """Describe what must be equal. A threshold need not be, as it is a part of the model."""
    rule, pool = stored_rule(summary.get("decision")), summary["test_rows"]
    if isinstance(rule, Amount):
        return f"an amount with a margin of {margin(summary)}"
    if isinstance(rule, Quota):
        return f"“{scored_class(summary)}” to the best {rule.places(pool, pool):,}"
    if isinstance(rule, Bands):
        return f"a band of the score for “{scored_class(summary)}”, cut at {list(rule.edges)}"
    return f"one of the classes {sorted(summary['classes'])}"


def _check_perturbation(first: Entrant, other: Entrant) -> None:
    ours, theirs = (
        {"perturbation": each.summary.get("perturbation", ONE_OUT.name)}
        | {k: v for k, v in each.summary["settings"].items() if k.startswith("perturbation.")}
        | {"perturbation.file": None}
        | ({} if "instability" not in each.summary else {"seed": each.summary["settings"]["seed"]})
        for each in (first, other)
    )
    for key in ours | theirs:
        if _plain(ours.get(key)) != _plain(theirs.get(key)):
            raise InputError(
                f"The audits change the training data in different ways: {key} is "
                f"{ours.get(key)!r:.80} in {first.name}, and {theirs.get(key)!r:.80} in "
                f"{other.name}. Audit both with the same one."
            )


def _plain(value: object) -> object:
    """A tuple is a list once it has been stored."""
    return list(value) if isinstance(value, tuple) else value
