"""An audit's removals by the shortcut, with real refits for those that it leaves open."""

from collections.abc import Iterable
from contextlib import suppress
from typing import cast

import numpy as np

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan
from oneout.engine.rule import Decider, Rule
from oneout.engine.trainer import Trainer
from oneout.errors import NoShortcutError
from oneout.findings.scores import keeps_scores
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.measures.changes import FlipStats
from oneout.members import Member, as_on_a_worker
from oneout.perturbations.base import USUAL_MEMBERS
from oneout.runner.job import Retrainings, Shortcut
from oneout.shortcut.cover import Cover
from oneout.shortcut.screening import Detail
from oneout.shortcut.verdicts import Verdicts
from oneout.spec.audit import AuditSpec
from oneout.summary import ShortcutAccount

UNASKED_ROWS = 30_000_000
"""By default, an exact audit may refit on so many rows in all."""
SECONDS_HERE = 3
"""Refits that take less than this are over before a worker has started."""


class Prover:
    """The shortcut for a recognised model, whose `rule` keeps its models.

    It refits the removal that moves the encoding most, and holds its own bounds against that.
    """

    def __init__(self, spec: AuditSpec, rows: Dataset, rule: Rule, trainer: Trainer) -> None:
        self._spec, self._rule, self._trainer = spec, rule, trainer
        self._everyone = plan = spec.plan(rows, range(rows.possible_removals))
        self._learner = cast(EstimatorLearner, rule.setting.learner)
        fitted = self._fitted(baseline := plan.baseline.member)
        self._baseline = Decider(rule, trainer.cache.load)(baseline)
        with as_on_a_worker():
            self._cover = Cover.of(fitted, rule.setting.data)
            self._verdicts = Verdicts(self._cover, self._baseline, rule.decision)
            telling = {n: each for each in self._cover.problems[:2] for n in each.most_telling()}
        self._checked = list(telling)
        for index, steps in telling.items():
            refit = self._fitted(plan.removals.entry(index).member)
            with as_on_a_worker():
                steps.check(index, refit)

    def audited(self) -> Retrainings:
        """Cover every removal, unless that takes many refits and nobody asked for it."""
        spec, rows = self._spec, self._rule.setting.data.train_rows
        most = spec.gate_refits or max(USUAL_MEMBERS, UNASKED_ROWS // rows)
        return self._retrainings(self._everyone, None if spec.removals else most, Detail.SCORES)

    def references(self, name: str, sample: Plan) -> dict[str, Retrainings]:
        """Cover the audited removals, and under another name all of them, if few need a refit."""
        most = None if self._spec.reference else USUAL_MEMBERS
        found = {name: self._retrainings(sample, most, Detail.COUNTS)}
        if len(sample.removals) < len(self._everyone.removals):
            with suppress(NoShortcutError):
                found[f"{name}_exact"] = self._retrainings(
                    self._everyone, USUAL_MEMBERS, Detail.VERDICTS
                )
        return found

    def _retrainings(self, plan: Plan, most_refits: int | None, wanted: Detail) -> Retrainings:
        """An audit that is too large for each removal's scores gets their ranges."""
        rule, indices = self._rule, plan.removals.indices
        if not keeps_scores(len(indices), rule.scores_each):
            wanted = min(wanted, Detail.RANGES)
        with as_on_a_worker():
            found = self._verdicts.run(np.setdiff1d(indices, self._checked).astype(np.intp), wanted)
        refits = [*found.refits, *(index for index in self._checked if index in indices)]
        if most_refits is not None and len(refits) > most_refits:
            raise NoShortcutError(
                f"{len(refits):,} removals change its encoding or its weights too much for the "
                "proof. --removals all refits those, for the exact figures"
            )
        if len(refits) * self._learner.fit_seconds < SECONDS_HERE:
            self._train(each.member for each in plan.removals.only(refits))
        stats = FlipStats(self._baseline, rule.decision)
        stats.merge(found.stats)
        solved, unseen = (
            len(np.intersect1d(self._cover.solved, found.stats.keys)),
            slice(rule.setting.data.train_rows, None),
        )
        account: ShortcutAccount = {
            "bounded": len(found.stats.keys) - solved,
            "solved": solved,
            "refitted": len(refits),
            "uncounted": {
                "all": int(found.uncounted.sum()),
                "test": int(found.uncounted[unseen].sum()),
            },
        }
        scores = self._verdicts.scores if wanted == Detail.SCORES else None
        return Retrainings(rule, plan, stats, Shortcut(account, frozenset(refits), scores))

    def _train(self, members: Iterable[Member]) -> None:
        self._trainer.train_here((self._rule.setting, member) for member in members)

    def _fitted(self, member: Member) -> Fitted:
        self._train([member])
        return self._learner.load(self._trainer.cache.load_model(self._rule.setting, member))
