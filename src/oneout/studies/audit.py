"""An audit: the measures of one plan, as a summary and two tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.engine.plan import Entry, Plan
from oneout.learners.protocol import Scores
from oneout.measures.decisions import (
    Decisions,
    commonest_decision,
    confidence,
    decide,
    is_nearly_constant,
)
from oneout.measures.flips import NEVER, Flips, count_flips
from oneout.measures.shares import intervals, parts, shares
from oneout.members import Member

FORMAT = 1
KIND = "oneout audit"

ScoresOf = Callable[[Sequence[Member]], Iterable[Scores]]
"""Gives the members' scores, in order, as often as the result is iterated."""


@dataclass(frozen=True)
class Audit:
    """The content of an audit's folder. docs/files.md explains each key and column."""

    summary: dict[str, Any]
    people: pd.DataFrame
    removals: pd.DataFrame
    baseline: Scores
    without: Iterable[Scores]


def measure(
    data: Dataset,
    plan: Plan,
    scores_of: ScoresOf,
    settings: Mapping[str, Any],
    environment: Mapping[str, str],
) -> Audit:
    """Compare every member of the plan with its reference."""
    (baseline,) = scores_of([plan.reference.member])
    decisions = decide(baseline)

    def flips_of(entries: Sequence[Entry]) -> Flips:
        members = [entry.member for entry in entries]
        pairs = zip(scores_of(members), members, strict=True)
        return count_flips(decisions, ((decide(s), m.left_out) for s, m in pairs), data.is_train)

    flips = flips_of(plan.removals)
    controls = {control.value: flips_of(entries) for control, entries in plan.controls.items()}
    exhaustive = len(plan.removals) == data.train_rows
    summary = {
        "format": FORMAT,
        "kind": KIND,
        "settings": dict(settings),
        "classes": list(data.classes),
        "train_rows": data.train_rows,
        "test_rows": len(data.labels) - data.train_rows,
        "removals": len(plan.removals),
        "exhaustive": exhaustive,
        "bound": "exact" if exhaustive else "lower bound",
        **_quality(data, plan.reference.member, decisions),
        **(_unfairness(data, flips, controls) if plan.removals else {}),
        "wording": {"noun": data.noun, "unit": data.unit},
        "data_hash": data.fingerprint,
        "environment": {"oneout": version("oneout"), **environment},
    }
    removals = _removals(data, plan, flips)
    people = _people(data, baseline, flips, removals).assign(bound=summary["bound"])
    without = scores_of([entry.member for entry in plan.removals])
    return Audit(summary, people, removals, baseline, without)


def accuracy(data: Dataset, member: Member, decisions: Decisions) -> dict[str, float]:
    """Return the accuracy on the rows that the member trained on, and on the test rows."""
    right = decisions == data.labels
    trained_on = np.delete(right[: data.train_rows], member.left_out)
    return {"train": float(trained_on.mean()), "test": float(right[data.train_rows :].mean())}


def decision_table(data: Dataset, decisions: Decisions) -> pd.DataFrame:
    """Return `id, split, label, decision` for everyone, in the data's own words."""
    classes = np.array(data.classes)
    return pd.DataFrame(
        {
            "id": data.ids,
            "split": np.where(data.is_train, "train", "test"),
            "label": classes[data.labels],
            "decision": classes[decisions],
        }
    )


def _quality(data: Dataset, member: Member, decisions: Decisions) -> dict[str, Any]:
    right = accuracy(data, member, decisions)
    unseen = ~data.is_train
    usual, share = commonest_decision(decisions[unseen])
    return {
        "accuracy": right,
        "generalisation_error": right["train"] - right["test"],
        "commonest_decision": {"class": data.classes[usual], "share": share},
        "nearly_constant": is_nearly_constant(decisions[unseen], data.labels[unseen]),
    }


def _unfairness(data: Dataset, flips: Flips, controls: Mapping[str, Flips]) -> dict[str, Any]:
    is_train = data.is_train
    summary = {
        "flipped": _counts(flips.luf, is_train),
        "luf": shares(flips.luf, is_train),
        "luf_paper": shares(flips.luf_paper, is_train),
        "interval": intervals(flips.luf, is_train),
        "interval_paper": intervals(flips.luf_paper, is_train),
        "mean_flips": {role: _mean(each) for role, each in {"removal": flips, **controls}.items()},
    }
    if controls:
        summary["controls"] = {name: shares(each.luf, is_train) for name, each in controls.items()}
    return summary


def _counts(marked: NDArray[np.bool_], is_train: NDArray[np.bool_]) -> dict[str, int]:
    return {part: int(marked[inside].sum()) for part, inside in parts(is_train).items()}


def _mean(flips: Flips) -> dict[str, float]:
    train, test = float(flips.of_train.mean()), float(flips.of_test.mean())
    return {"all": float((flips.of_train + flips.of_test).mean()), "train": train, "test": test}


def _removals(data: Dataset, plan: Plan, flips: Flips) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "loo_index": np.array([entry.loo_index for entry in plan.removals], np.int64),
            "id": [data.ids[entry.member.left_out[0]] for entry in plan.removals],
            "flips": flips.of_train + flips.of_test,
            "test_flips": flips.of_test,
        }
    )


def _people(data: Dataset, baseline: Scores, flips: Flips, removals: pd.DataFrame) -> pd.DataFrame:
    removed = list(removals["id"])
    return decision_table(data, decide(baseline)).assign(
        confidence=confidence(baseline).round(6),
        flips=flips.by_others,
        self_flips=flips.by_self,
        luf=flips.luf.astype(int),
        flipped_without=["" if first == NEVER else removed[first] for first in flips.first],
    )
