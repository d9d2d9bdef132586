"""The predictions that an audit compares, wherever they come from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.people import People, Removal
from oneout.engine.plan import Entry, Plan
from oneout.measures.decisions import Prediction, Threshold
from oneout.measures.effects import largest_change
from oneout.measures.flips import Flips, count_flips
from oneout.members import Member


@dataclass(frozen=True, eq=False)
class Trials:
    """A baseline, one prediction `without` each removal, and each control's predictions.

    The iterables are read more than once. `unused` holds rows that even the baseline left out.
    Confidence is the distance from any `threshold`. `radius` has how many removals each decision
    provably survives, and `refers` says whether the model may refer people.
    """

    people: People
    baseline: Prediction
    removals: Sequence[Removal]
    without: Iterable[Prediction]
    possible_removals: int | None
    controls: Mapping[str, Iterable[Prediction]] = field(default_factory=dict)
    unused: tuple[int, ...] = ()
    threshold: Threshold | None = None
    radius: NDArray[np.int64] | None = None
    refers: bool = False

    @property
    def members(self) -> Iterator[tuple[Prediction, tuple[int, ...]]]:
        """Each removal's prediction, with the rows of the person whom it leaves out."""
        return zip(self.without, (removal.rows for removal in self.removals), strict=True)

    @property
    def certified(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.people.ids), bool) if self.radius is None else self.radius > 0

    @cached_property
    def flips(self) -> Flips:
        return self._count(self.members)

    @cached_property
    def largest_change(self) -> NDArray[np.float32]:
        return largest_change(self.baseline.scores, ((p.scores, own) for p, own in self.members))

    @cached_property
    def control_flips(self) -> dict[str, Flips]:
        return {name: self._count((p, ()) for p in each) for name, each in self.controls.items()}

    def _count(self, members: Iterable[tuple[Prediction, Sequence[int]]]) -> Flips:
        decisions = ((prediction.decisions, rows) for prediction, rows in members)
        people = self.people
        return count_flips(self.baseline.decisions, decisions, people.is_train, len(people.classes))


def trials_of(data: Dataset, plan: Plan, load: Callable[[Member], Prediction]) -> Trials:
    """Gather a plan's predictions. They are loaded one at a time, whenever they are needed."""
    return Trials(
        people=data.people,
        baseline=load(plan.baseline.member),
        removals=[entry.removal for entry in plan.removals if entry.removal is not None],
        without=_Loaded(plan.removals, load),
        possible_removals=data.possible_removals,
        controls={control.value: _Loaded(each, load) for control, each in plan.controls.items()},
        unused=plan.baseline.own_rows,
    )


@dataclass(frozen=True)
class _Loaded:
    entries: Sequence[Entry]
    load: Callable[[Member], Prediction]

    def __iter__(self) -> Iterator[Prediction]:
        return (self.load(entry.member) for entry in self.entries)
