"""The members that one audit needs, and the part that each plays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.errors import InputError
from oneout.members import Member
from oneout.perturbations.base import Perturbation
from oneout.perturbations.one_out import ONE_OUT

CONTROL_MEMBERS = 100


class Entry(NamedTuple):
    """A member under the name that users see. Its role is `baseline`, `removal` or a control."""

    name: str
    role: str
    member: Member
    removal: Removal | None = None

    @property
    def removed_rows(self) -> tuple[int, ...]:
        """The scored rows of the person who is left out."""
        return self.removal.rows if self.removal else ()


@dataclass(frozen=True, eq=False)
class Series:
    """Some members of one perturbation, which are made only as they are asked for."""

    perturbation: Perturbation
    data: Dataset
    baseline: Member
    indices: Sequence[int]
    role: str = "removal"

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.entry, self.indices)

    def only(self, indices: Sequence[int]) -> "Series":
        return replace(self, indices=indices)

    def besides(self, indices: ArrayLike) -> "Series":
        return self.only(np.setdiff1d(self.indices, indices).astype(int).tolist())

    def entry(self, index: int) -> Entry:
        word = "without" if self.perturbation.only_removes else self.perturbation.noun
        name = f"{word} {index}" if self.role == "removal" else f"{self.role} control {index}"
        member = self.perturbation.member(self.data, self.baseline, index)
        return Entry(name, self.role, member, self.perturbation.removal(self.data, index))


@dataclass(frozen=True)
class Plan:
    """A baseline, and the members whose decisions are compared with it.

    One model that is trained alone, without a row, takes the baseline's place.
    """

    baseline: Entry
    removals: Series
    controls: dict[str, Series] = field(default_factory=dict)

    @property
    def entries(self) -> Iterator[Entry]:
        yield self.baseline
        for series in (self.removals, *self.controls.values()):
            yield from series


def plan_audit(
    data: Dataset,
    seed: int,
    indices: Sequence[int],
    controls: Iterable[Perturbation] = (),
    perturbation: Perturbation = ONE_OUT,
) -> Plan:
    """Plan the baseline, the removals in order, and as many members for each control, up to 100."""
    indices, possible = sorted(set(indices)), perturbation.possible(data)
    for index in (*indices[:1], *indices[-1:]):
        if possible is not None and not 0 <= index < possible:
            raise InputError(
                f"loo_index must be from 0 to {possible - 1}, as {data.name} has "
                f"{possible:,} possible removals; got {index}."
            )
    baseline, as_many = Member(seed), range(min(len(indices), CONTROL_MEMBERS))
    return Plan(
        Entry("baseline", "baseline", baseline),
        Series(perturbation, data, baseline, indices),
        {each.name: Series(each, data, baseline, as_many, each.name) for each in controls},
    )


def plan_one_model(
    data: Dataset, seed: int, loo_index: int | None, perturbation: Perturbation = ONE_OUT
) -> Plan:
    plan = plan_audit(data, seed, [] if loo_index is None else [loo_index], (), perturbation)
    return Plan(next(iter(plan.removals), plan.baseline), plan.removals.only([]))
