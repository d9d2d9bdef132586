"""The protected groups of some people, and how fair decisions about them are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from oneout.data.people import People
from oneout.errors import InputError
from oneout.measures.decisions import Decisions
from oneout.measures.fairness import FEWEST_ROWS, MARGINALISED, Intersections, group_measures
from oneout.summary import ComparedGroups, Extremes, GroupFairness, GroupMeasures, GroupRate


@dataclass(frozen=True)
class Grouping:
    """The groups of some people, the outcome that they want, and the group that is worst off."""

    intersections: Intersections
    favourable: int
    marginalised: dict[str, str]

    @classmethod
    def of(cls, people: People, decisions: Decisions | None = None) -> "Grouping | None":
        """The worst off are those whom a study names, or else found among the training labels."""
        favourable = people.wanted
        if not people.groups or favourable is None:
            return None
        groups = Intersections.of(people.groups)
        rows = people.is_train if people.is_train.any() else ~people.is_train
        outcomes = decisions if people.labels is None else people.labels
        worst_off = dict(people.marginalised) or groups.worst_off(
            rows, np.asarray(outcomes == favourable)
        )
        return cls(groups, favourable, worst_off)

    @property
    def splits(self) -> dict[str, NDArray[np.bool_]]:
        return self.intersections.splits(self.marginalised)

    def sizes(self, rows: NDArray[Any]) -> dict[str, int]:
        groups = self.intersections
        return dict(zip(groups.names, groups.counts(rows).tolist(), strict=True))

    def large(self, sizes: Mapping[str, int]) -> NDArray[np.bool_]:
        return np.array([sizes[name] >= FEWEST_ROWS for name in self.intersections.names])

    def measures(
        self, decisions: Decisions, rows: NDArray[Any], large: NDArray[np.bool_]
    ) -> GroupMeasures:
        counts = self.intersections.counts
        found = group_measures(
            counts(rows, decisions == self.favourable), counts(rows), self.splits, large
        )
        return cast(GroupMeasures, {k: None if np.isnan(v) else float(v) for k, v in found.items()})

    def described(self, sizes: Mapping[str, int], part: str) -> ComparedGroups:
        """Say who is on the inner side of each split, and which groups are small in the part."""
        sides = self.marginalised | {MARGINALISED: ", ".join(self.marginalised.values())}
        return {
            "splits": {split: sides[split] for split in self.splits},
            "small_groups": {name: size for name, size in sizes.items() if size < FEWEST_ROWS},
            "sized_on": part,
        }


def required_grouping(people: People, purpose: str) -> Grouping:
    """Return the groups, or say why they do not serve the purpose."""
    if not people.groups:
        raise InputError(f"{purpose} needs protected groups: --group, or a data set that has them.")
    if (groups := Grouping.of(people)) is None:
        raise InputError(
            f"{purpose} needs --favourable, as there are {len(people.classes)} classes."
        )
    if len(names := groups.intersections.names) < 2:
        raise InputError(f"{purpose} needs two groups, and everyone is in {names[0]!r}.")
    return groups


def group_fairness(people: People, decisions: Decisions) -> GroupFairness | None:
    """Return the summary's `fairness` of the test rows, given groups and a favourable class."""
    if (groups := Grouping.of(people, decisions)) is None:
        return None
    unseen = ~people.is_train
    sizes = people.dev_sizes or groups.sizes(unseen)
    large, favoured = groups.large(sizes), decisions == groups.favourable
    return {
        "favourable": people.classes[groups.favourable],
        **groups.measures(decisions, unseen, large),
        **groups.described(sizes, "dev" if people.dev_sizes else "test"),
        "extremes": _extremes(people, favoured),
        "epsilon_between": groups.intersections.epsilon_between(unseen, favoured, large),
    }


def _extremes(people: People, favoured: NDArray[np.bool_]) -> dict[str, Extremes]:
    """Return the large groups with the lowest and the highest rate, by each column and by all."""
    found: dict[str, Extremes] = {}
    unseen = ~people.is_train
    for names in dict.fromkeys([*((name,) for name in people.groups), tuple(people.groups)]):
        groups = Intersections.of({name: people.groups[name] for name in names})
        sizes, hits = groups.counts(unseen).tolist(), groups.counts(unseen, favoured).tolist()
        ends: list[GroupRate] = [
            {"group": group, "size": size, "rate": count / size}
            for group, size, count in zip(groups.names, sizes, hits, strict=True)
            if size >= FEWEST_ROWS
        ]
        if len(ends) > 1:
            lowest, *_, highest = sorted(ends, key=lambda end: end["rate"])
            found[" and ".join(names)] = {
                "lowest": lowest,
                "highest": highest,
                "ratio": lowest["rate"] / highest["rate"] if highest["rate"] else 1.0,
                "leaves_out_small": any(0 < size < FEWEST_ROWS for size in sizes),
            }
    return found
