"""The members of one audit, each read once, wherever they come from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.people import People, Removal
from oneout.engine.plan import Plan
from oneout.engine.rule import Decider, Load, Rule
from oneout.measures.changes import Changes, FlipStats
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.flips import Flips, count_flips
from oneout.measures.rules import DecisionRule
from oneout.perturbations.one_out import ONE_OUT
from oneout.summary import ShortcutAccount


@dataclass(frozen=True, eq=False)
class Trials:
    """The statistics of an audit's removals, and of each of its controls.

    `scores_without` loads one removal's scores again, by its position. `unused` holds rows that
    even the baseline left out. `radius` has how many removals each decision provably survives, and
    `refers` says whether the model may refer people.
    """

    people: People
    removals: Sequence[Removal]
    stats: FlipStats
    scores_without: Callable[[int], Scores]
    possible_removals: int | None
    controls: Mapping[str, FlipStats] = field(default_factory=dict)
    unused: tuple[int, ...] = ()
    radius: NDArray[np.int64] | None = None
    refers: bool = False
    shortcut: ShortcutAccount | None = None
    perturbation: str = ONE_OUT.name

    @property
    def baseline(self) -> Prediction:
        return self.stats.baseline

    @property
    def rule(self) -> DecisionRule:
        return self.stats.rule

    @property
    def words(self) -> NDArray[np.object_]:
        return self.rule.words(self.people.classes)

    @property
    def counts_all(self) -> bool:
        """Whether every flip is counted, and not only everyone who flips."""
        return not (self.shortcut and self.shortcut["uncounted"]["all"])

    @property
    def certified(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.people.ids), bool) if self.radius is None else self.radius > 0

    @cached_property
    def flips(self) -> Flips:
        return self.count(self.stats.changes)

    @cached_property
    def control_flips(self) -> dict[str, Flips]:
        return {name: self.count(each.changes) for name, each in self.controls.items()}

    def dense_scores(self) -> Iterator[Scores]:
        return map(self.scores_without, range(len(self.removals)))

    def count(self, changes: Changes) -> Flips:
        return count_flips(changes, self.people.is_train, len(self.words) - 1)


def trials_of(
    data: Dataset, plan: Plan, rule: Rule, load: Load, stats: FlipStats | None = None
) -> Trials:
    """Read a plan's members. `stats` has any removals that are read already."""
    decider, removals, baseline = Decider(rule, load), plan.removals, plan.baseline.member
    perturbation = removals.perturbation
    return Trials(
        people=data.people,
        removals=[perturbation.removal(data, index) for index in removals.indices],
        stats=decider.read(baseline, removals.besides(stats.keys if stats else ()), stats),
        scores_without=lambda position: (
            decider(removals.entry(removals.indices[position]).member).scores
        ),
        possible_removals=perturbation.possible(data),
        perturbation=perturbation.name,
        controls={name: decider.read(baseline, each) for name, each in plan.controls.items()},
        unused=plan.baseline.removed_rows,
        radius=decider.radius(baseline),
        refers=rule.vote is not None and rule.vote.alpha is not None,
    )
