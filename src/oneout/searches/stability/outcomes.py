"""What happens to unseen people under one candidate, and the metrics that it is evaluated by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.people import People
from oneout.data.splits import draw_folds
from oneout.errors import InputError
from oneout.findings.findings import Findings
from oneout.findings.summary import ranked
from oneout.grouping import group_fairness
from oneout.measures.amounts import errors
from oneout.measures.decisions import REFERRED, Decisions, Prediction, Scores
from oneout.measures.groups import groups_of
from oneout.measures.rules import DecisionRule
from oneout.selection import GroupOutcomes, OutcomeShares, StabilityMetrics

Marks = NDArray[np.bool_]
OF_VOTES = ("referral_moves", "certified_radius")


def dev_folds(data: Dataset, folds: int, every_fold: bool, seed: int) -> list[Dataset]:
    """Return data sets made of the training rows alone, whose test rows are the dev rows."""
    train = np.arange(data.train_rows)
    fold = draw_folds(np.array(data.ids, object)[train], data.strata[train], folds, seed)
    made = [data.split_anew(train[fold != n], train[fold == n]) for n in range(folds)]
    for each in made:
        if each.train_rows == data.train_rows or len(set(each.labels[: each.train_rows])) < 2:
            raise InputError(f"{data.name} has too few people to make {folds} folds of.")
    return made if every_fold else made[:1]


@dataclass(frozen=True)
class Outcomes:
    """One entry for each unseen row. `moved` are those referred under some removals only."""

    people: People
    scores: Scores
    decisions: Decisions
    flipped: Marks
    moved: Marks
    certified: Marks
    rule: DecisionRule
    removals: int
    nearly_constant: bool

    @classmethod
    def of(cls, audits: Sequence[tuple[People, Findings]]) -> "Outcomes":
        """Join the test rows of some audits."""
        every = [people for people, _ in audits]

        def joined(*arrays: Any) -> NDArray[Any]:
            pairs = zip(arrays, every, strict=True)
            return np.concatenate([np.asarray(a)[~people.is_train] for a, people in pairs])

        def marks(found: Findings) -> tuple[Any, ...]:
            counts = found.people.reindex(columns=list(OF_VOTES), fill_value=0)
            return (
                *found.scores.baseline,
                found.people["flips"] > 0,
                *(counts[name] > 0 for name in OF_VOTES),
            )

        labels, first = joined(*(people.labels for people in every)), every[0]
        people = People(
            ids=joined(*(np.array(people.ids, object) for people in every)).tolist(),
            labels=labels,
            is_train=np.zeros(len(labels), bool),
            classes=first.classes,
            groups={name: joined(*(p.groups[name] for p in every)) for name in first.groups},
            favourable=first.favourable,
        )
        columns = zip(*(marks(found) for _, found in audits), strict=True)
        scores, decisions, flipped, moved, certified = (joined(*each) for each in columns)
        rule, removals = audits[0][1].scores.rule, min(len(found.removals) for _, found in audits)
        is_constant = rule.is_nearly_constant(Prediction(scores, decisions), labels)
        return cls(
            people, scores, decisions, flipped, moved, certified, rule, removals, is_constant
        )

    @cached_property
    def metrics(self) -> StabilityMetrics:
        """Referrals count as errors."""
        people, labels = self.people, self.people.labels
        assert labels is not None
        recalls = [
            np.mean(self.decisions[labels == k] == k)
            for k in range(len(people.classes))
            if k in labels
        ]
        fairness = group_fairness(people, self.decisions) if self.rule.gives_classes else None
        quality = ranked(self.scores, labels)
        return {
            **self._shares(slice(None)),
            "balanced_accuracy": float(np.mean(recalls)) if self.rule.predicts_class else None,
            "auc": quality.get("auc", {}).get("test"),
            "brier": quality.get("brier", {}).get("test"),
            "mean_score": float(self.scores[:, people.wanted].mean(dtype=float))
            if quality
            else None,
            "rmse": None if people.classes else errors(self.scores[:, 0], labels)["rmse"],
            "epsilon": fairness["epsilon"] if fairness else None,
            "nearly_constant": self.nearly_constant,
            "removals": self.removals,
        }

    def by_group(self) -> list[GroupOutcomes]:
        """Return the metrics for each group of each column."""
        return [
            {"group": group, "size": len(rows), **self._shares(rows)}
            for name, column in self.people.groups.items()
            for group, rows in groups_of({name: column})
        ]

    def _shares(self, rows: slice | NDArray[np.intp]) -> OutcomeShares:
        outcome = self.people.wanted if self.rule.gives_classes else None
        marks: Mapping[str, Any] = {
            "accuracy": self.decisions == self.people.labels if self.rule.predicts_class else None,
            "favourable_rate": None if outcome is None else self.decisions == outcome,
            "luf": self.flipped if self.removals else None,
            "changed": self.flipped | self.moved if self.removals else None,
            "certified": self.certified,
            "referred": self.decisions == REFERRED,
        }
        shares = {name: m if m is None else float(m[rows].mean()) for name, m in marks.items()}
        return cast(OutcomeShares, shares)
