"""An audit's removals by the shortcut, with real refits for those that it leaves open."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from oneout.engine.plan import Plan
from oneout.engine.rule import Decider, Rule
from oneout.engine.trainer import Trainer
from oneout.errors import NoShortcutError
from oneout.findings.scores import keeps_scores
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.measures.changes import FlipStats
from oneout.members import Member, as_on_a_worker
from oneout.runner.job import Retrainings, Shortcut
from oneout.shortcut.newton import Expansion
from oneout.shortcut.screening import Screen

SECONDS_HERE = 3
"""Refits that take less than this are over before a worker has started."""


class Prover:
    """The shortcut for a recognised model, whose `rule` keeps its models.

    It refits the removal that moves the encoding most, and holds its own bounds against that.
    """

    def __init__(self, rule: Rule, plan: Plan, trainer: Trainer) -> None:
        self._rule, self._plan, self._trainer = rule, plan, trainer
        self._learner = cast(EstimatorLearner, rule.setting.learner)
        fitted = self._fitted(baseline := plan.baseline.member)
        self._baseline = Decider(rule, trainer.cache.load)(baseline)
        with as_on_a_worker():
            self._screen = Screen(
                Expansion(fitted, rule.setting.data), self._baseline, rule.decision
            )
            self._checked = self._screen.steps.most_telling()
        for index in self._checked:
            refit = self._fitted(plan.removals.entry(index).member)
            with as_on_a_worker():
                self._screen.steps.check(index, refit)

    def retrainings(self, plan: Plan, most_refits: int | None, has_scores: bool) -> Retrainings:
        """With `has_scores`, an audit that is small enough gets each removal's scores."""
        rule, indices = self._rule, plan.removals.indices
        is_dense = has_scores and keeps_scores(len(indices), rule.scores_each)
        with as_on_a_worker():
            found = self._screen.run(np.setdiff1d(indices, self._checked).astype(np.intp), is_dense)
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
        account = found.account(len(refits), rule.setting.data.train_rows)
        scores = self._screen.scores if is_dense else None
        return Retrainings(rule, plan, stats, Shortcut(account, frozenset(refits), scores))

    def _train(self, members: Iterable[Member]) -> None:
        self._trainer.train_here((self._rule.setting, member) for member in members)

    def _fitted(self, member: Member) -> Fitted:
        self._train([member])
        return self._learner.load(self._trainer.cache.load_model(self._rule.setting, member))
