"""Trying removals until a gate is decided."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, Series
from oneout.engine.rule import Decider, Rule
from oneout.engine.tally import tallied
from oneout.engine.trainer import Trainer
from oneout.findings.gate import random_sample
from oneout.findings.scores import keeps_scores
from oneout.formatting import duration
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction
from oneout.measures.limits import Bounds, Verdict, flip_rate_bounds, luf_bounds
from oneout.perturbations.base import USUAL_MEMBERS
from oneout.spec.audit import AuditSpec

FIRST_ROUND, LARGEST_ROUND = 25, 400


@dataclass
class GateRounds:
    """Trains removals in rounds until the gate is decided, or has had its most refits.

    The rounds have fixed sizes, so where it stops does not depend on the workers.
    """

    spec: AuditSpec
    rule: Rule
    data: Dataset
    trainer: Trainer
    keeps_models: bool
    _test_flips: dict[int, int] = field(default_factory=dict)

    def removals(self, check_room: Callable[[int], None]) -> tuple[Sequence[int], FlipStats | None]:
        """Return the `loo_index` of each removal, and their statistics if it tried them."""
        data, unseen = self.data, slice(self.data.train_rows, None)
        decider, member = (
            Decider(self.rule, self.trainer.cache.load),
            self._plan(()).baseline.member,
        )
        self.trainer.train(self.rule.fits(member))
        baseline, radius = decider(member), decider.radius(member)
        flipped = np.zeros(len(data.labels[unseen]), bool)
        certified = 0.0 if radius is None else float(np.mean(radius[unseen] > 0))
        at_first = self._verdicts(flipped, certified)
        if (
            self.rule.last_decision.is_nearly_constant(
                baseline.of_rows(unseen), data.labels[unseen]
            )
            or Verdict.UNDECIDED not in at_first.values()
        ):
            return self.spec.loo_indices(data), None
        order = self._order(baseline, at_first.get("max_luf") == Verdict.UNDECIDED)
        check_room(len(order))
        stats = FlipStats(baseline, self.rule.last_decision)
        for batch in self._rounds(order):
            found = self._read(self._plan(batch).removals)
            changes = found.changes.where(found.changes.person >= data.train_rows)
            flipped[changes.person - data.train_rows] = True
            counts = np.bincount(changes.member, minlength=len(batch)).tolist()
            self._test_flips.update(zip(sorted(batch), counts, strict=True))
            stats.merge(found.reduced)
            if Verdict.worst(self._verdicts(flipped, certified).values()) != Verdict.UNDECIDED:
                break
        return sorted(self._test_flips), stats

    def _read(self, removals: Series) -> FlipStats:
        rule, trainer = self.rule, self.trainer
        if not keeps_scores(len(self._test_flips) + len(removals), rule.scores_each):
            return tallied(rule, removals, trainer, self.keeps_models)
        trainer.train(fit for entry in removals for fit in rule.fits(entry.member))
        return Decider(rule, trainer.cache.load).read(removals.baseline, removals)

    @property
    def _possible(self) -> int | None:
        return self.spec.perturbation.possible(self.data)

    def _plan(self, loo_indices: Sequence[int]) -> Plan:
        return self.spec.plan(self.data, loo_indices)

    def _verdicts(self, flipped: NDArray[np.bool_], certified: float) -> dict[str, Verdict]:
        possible, sample = self._possible, random_sample(self._test_flips)
        bounds: dict[str, Callable[[], Bounds]] = {
            "max_luf": lambda: luf_bounds(
                float(flipped.mean()), len(sample) == possible, certified
            ),
            "max_flip_rate": lambda: flip_rate_bounds(sample / len(flipped), possible, certified),
        }
        return {key: bounds[key]().against(limit) for key, limit in self.spec.limits.items()}

    def _order(self, baseline: Prediction, by_loss: bool) -> list[int]:
        """Those whom the model fits worst sway it most. A flip rate needs a random sample first."""
        data, train = self.data, np.arange(self.data.train_rows)
        order = np.arange(self._possible or self.spec.most_removals(data))
        if by_loss and self.spec.perturbation.takes_one_person:
            if data.is_amount:
                losses = (baseline.scores[train, 0] - data.labels[train]) ** 2
            else:
                losses = -np.log(baseline.scores[train, data.labels[train]].clip(min=1e-7))
            first = USUAL_MEMBERS if self.spec.max_flip_rate is not None else 0
            rest = (
                np.argsort(-np.bincount(data.removal_of_row, losses)[first:], kind="stable") + first
            )
            order[first:] = rest
        return list(order[: self.spec.gate_refits].tolist())

    def _rounds(self, order: list[int]) -> Iterator[list[int]]:
        size, start = (
            FIRST_ROUND if self.spec.max_flip_rate is None else USUAL_MEMBERS,
            time.monotonic(),
        )
        yield order[:size]
        if (done := size) < len(order):
            each = (time.monotonic() - start) / size
            self.trainer.progress.say(self._outlook(size, len(order), each * (len(order) - size)))
        while done < len(order):
            yield order[done : (done := done + min(done, LARGEST_ROUND))]

    def _outlook(self, done: int, most: int, seconds: float) -> str:
        said = (
            f"After {done:,} removals the gate is open. It tries up to {most:,}, which should take "
            f"about {duration(seconds)}, and stops once it is decided."
        )
        if self.spec.max_luf is None or self._possible in (None, most):
            return said
        return f"{said} To try all {self._possible:,}, pass max_refits={self._possible}."
