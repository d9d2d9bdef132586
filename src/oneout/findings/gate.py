"""Limits on LUF and on the flip rate, and trying removals until they are decided."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, plan_audit
from oneout.engine.rule import Decider, Rule
from oneout.engine.trainer import Trainer, logging_seconds
from oneout.errors import InputError
from oneout.findings.trials import Trials
from oneout.formatting import duration
from oneout.measures.decisions import Prediction, is_nearly_constant
from oneout.measures.limits import Bounds, Verdict, flip_rate_bounds, luf_bounds
from oneout.reports.gate import outcome
from oneout.reports.wording import Summary, differs_from_fitted

USUAL_REMOVALS = 100
FIRST_ROUND, LARGEST_ROUND = 25, 400


@dataclass(frozen=True)
class Gate:
    """With `max_refits`, it chooses the removals itself. `giveaways` keep it from passing."""

    max_luf: float | None
    max_flip_rate: float | None
    max_refits: int | None = None
    giveaways: Sequence[str] = ()

    def __post_init__(self) -> None:
        for key, limit in self.limits.items():
            if not 0 <= limit <= 1:
                flag = f"--{key.replace('_', '-')}"
                raise InputError(f"{flag} is a share from 0 to 1, such as 0.05; got {limit:g}.")

    @property
    def limits(self) -> dict[str, float]:
        limits = {"max_luf": self.max_luf, "max_flip_rate": self.max_flip_rate}
        return {key: float(limit) for key, limit in limits.items() if limit is not None}

    def is_blocked(self, about: Summary) -> bool:
        """Whether no number of removals could pass it."""
        return bool(self.giveaways) or differs_from_fitted(about)

    def verdict(self, summary: Summary, trials: Trials) -> dict[str, Any]:
        """Return the summary's `gate`. A move to or from a referral counts as a flip does."""
        gate: dict[str, Any] = self.limits
        if self.max_flip_rate is not None:
            changes = trials.stats.changes
            unseen = changes.member[~trials.people.is_train[changes.person]]
            counts = np.bincount(unseen, minlength=changes.members).tolist()
            by_index = dict(zip((each.loo_index for each in trials.removals), counts, strict=True))
            sample = _random_sample(by_index) / summary["test_rows"]
            certified = summary.get("certified", {}).get("test", 0)
            bounds = flip_rate_bounds(sample, summary["possible_removals"], certified)
            gate["flip_rate"] = {**bounds._asdict(), "removals": len(sample)}
        gate |= {"giveaways": list(self.giveaways)} if self.giveaways else {}
        result = outcome({**summary, "gate": gate})
        undecided = {"undecided": True} if result == Verdict.UNDECIDED else {}
        return gate | {"passed": result == Verdict.PASSED} | undecided


def _random_sample(test_flips: Mapping[int, int]) -> NDArray[np.int64]:
    """The removals from `loo_index` 0 up to the first gap are a random sample, and no others."""
    return np.array(
        [test_flips[n] for n in takewhile(test_flips.__contains__, range(len(test_flips)))]
    )


@dataclass
class GateRun:
    """Trains removals in rounds until the gate is decided, or has had its most refits.

    The rounds have fixed sizes, so where it stops does not depend on the workers.
    """

    gate: Gate
    rule: Rule
    data: Dataset
    seed: int
    trainer: Trainer
    _test_flips: dict[int, int] = field(default_factory=dict)

    def removals(self, check_room: Callable[[int], None]) -> list[int]:
        """Return the `loo_index` of each removal that the audit should have."""
        data, unseen = self.data, slice(self.data.train_rows, None)
        decider, member = (
            Decider(self.rule, self.trainer.cache.load),
            self._plan(()).baseline.member,
        )
        self.trainer.train(self.rule.fits(member))
        baseline, radius = decider(member), decider.radius(member)
        decisions, flipped = baseline.decisions[unseen], np.zeros(len(data.labels[unseen]), bool)
        certified = 0.0 if radius is None else float(np.mean(radius[unseen] > 0))
        at_first = self._verdicts(flipped, certified)
        if (
            is_nearly_constant(decisions, data.labels[unseen])
            or Verdict.UNDECIDED not in at_first.values()
        ):
            return list(range(min(USUAL_REMOVALS, data.possible_removals)))
        order = self._order(baseline, at_first.get("max_luf") == Verdict.UNDECIDED)
        check_room(len(order))
        for batch in self._rounds(order):
            removals = self._plan(batch).removals
            self.trainer.train(fit for entry in removals for fit in self.rule.fits(entry.member))
            for index, entry in zip(sorted(batch), removals, strict=True):
                flips = decisions != decider(entry.member).decisions[unseen]
                flipped |= flips
                self._test_flips[index] = int(flips.sum())
            if Verdict.worst(self._verdicts(flipped, certified).values()) != Verdict.UNDECIDED:
                break
        return sorted(self._test_flips)

    def _plan(self, loo_indices: Sequence[int]) -> Plan:
        return plan_audit(self.data, self.seed, loo_indices)

    def _verdicts(self, flipped: NDArray[np.bool_], certified: float) -> dict[str, Verdict]:
        possible, sample = self.data.possible_removals, _random_sample(self._test_flips)
        bounds: dict[str, Callable[[], Bounds]] = {
            "max_luf": lambda: luf_bounds(
                float(flipped.mean()), len(sample) == possible, certified
            ),
            "max_flip_rate": lambda: flip_rate_bounds(sample / len(flipped), possible, certified),
        }
        return {key: bounds[key]().against(limit) for key, limit in self.gate.limits.items()}

    def _order(self, baseline: Prediction, by_loss: bool) -> list[int]:
        """Those whom the model fits worst sway it most. A flip rate needs a random sample first."""
        data, train = self.data, np.arange(self.data.train_rows)
        order = np.arange(data.possible_removals)
        if by_loss:
            losses = -np.log(baseline.scores[train, data.labels[train]].clip(min=1e-7))
            person = train if data.loo_indices is None else data.loo_indices
            first = USUAL_REMOVALS if self.gate.max_flip_rate is not None else 0
            rest = np.argsort(-np.bincount(person, losses)[first:], kind="stable") + first
            order[first:] = rest
        return list(order[: self.gate.max_refits].tolist())

    def _rounds(self, order: list[int]) -> Iterator[list[int]]:
        size, start = (
            FIRST_ROUND if self.gate.max_flip_rate is None else USUAL_REMOVALS,
            time.monotonic(),
        )
        yield order[:size]
        if (done := size) < len(order):
            each = (time.monotonic() - start) / size + logging_seconds(self.data)
            self.trainer.progress.say(self._outlook(size, len(order), each * (len(order) - size)))
        while done < len(order):
            yield order[done : (done := done + min(done, LARGEST_ROUND))]

    def _outlook(self, done: int, most: int, seconds: float) -> str:
        said = (
            f"After {done:,} removals the gate is open. It tries up to {most:,}, which should take "
            f"about {duration(seconds)}, and stops once it is decided."
        )
        if self.gate.max_luf is None or most == self.data.possible_removals:
            return said
        possible = self.data.possible_removals
        return f"{said} To try all {possible:,}, pass max_refits={possible}."
