"""Group fairness in an audit: the penalty that a network trains with, and the figures reported."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.people import People
from oneout.errors import InputError
from oneout.measures.decisions import Decisions
from oneout.measures.fairness import FEWEST_ROWS, MARGINALISED, Intersections, fairness
from oneout.training.recipe import Penalty, Recipe

OWN_KEYS = {
    "differential": ("weight", "plain_epochs", "target"),
    "adversarial": ("weight", "plain_epochs", "adversary_epochs", "adversary_steps"),
}


@dataclass(frozen=True)
class Fairness:
    """The keys of the config group, which conf/common.yaml explains."""

    name: Literal["none", "differential", "adversarial"]
    weight: float
    plain_epochs: int
    target: float
    adversary_epochs: int
    adversary_steps: int

    @property
    def settings(self) -> dict[str, Any]:
        own = {f"fairness.{key}": getattr(self, key) for key in OWN_KEYS.get(self.name, ())}
        return own and {"fairness": self.name, **own}

    def penalty(self, data: Dataset, recipe: Recipe) -> Penalty | None:
        if self.name == "none":
            return None
        if recipe.epochs <= self.plain_epochs:
            raise InputError(
                f"The penalty starts after fairness.plain_epochs={self.plain_epochs}, so it would "
                f"never apply in {recipe.epochs} epochs."
            )
        groups = protected(data.people, f"fairness={self.name}")
        schedule = (self.target, self.plain_epochs, self.adversary_epochs, self.adversary_steps)
        codes = groups.intersections.codes[: data.train_rows]
        return Penalty(
            self.name,
            self.weight,
            *schedule,
            groups.favourable,
            codes,
            groups.intersections.attributes,
        )


@dataclass(frozen=True)
class Protected:
    """The groups of some people, the outcome that they want, and the group that is worst off."""

    intersections: Intersections
    favourable: int
    marginalised: dict[str, str]

    @classmethod
    def of(cls, people: People, decisions: Decisions | None = None) -> "Protected | None":
        """The worst off are those whom a study names, or else found among the training labels."""
        favourable = (
            1 if people.favourable is None and len(people.classes) == 2 else people.favourable
        )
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

    def large(self, rows: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(self.intersections.counts(rows) >= FEWEST_ROWS)

    def measures(
        self, decisions: Decisions, rows: NDArray[Any], large: NDArray[np.bool_]
    ) -> dict[str, float | None]:
        counts = self.intersections.counts
        found = fairness(
            counts(rows, decisions == self.favourable), counts(rows), self.splits, large
        )
        return {name: None if np.isnan(value) else float(value) for name, value in found.items()}

    def described(self, rows: NDArray[Any]) -> dict[str, Any]:
        """Say who is on the inner side of each split, and which groups have too few of the rows."""
        sides = self.marginalised | {MARGINALISED: ", ".join(self.marginalised.values())}
        sizes = zip(self.intersections.names, self.intersections.counts(rows).tolist(), strict=True)
        return {
            "splits": {split: sides[split] for split in self.splits},
            "small_groups": {name: size for name, size in sizes if size < FEWEST_ROWS},
        }


def protected(people: People, purpose: str) -> Protected:
    """Return the groups, or say why they do not serve the purpose."""
    if not people.groups:
        raise InputError(f"{purpose} needs protected groups: --group, or a data set that has them.")
    if (groups := Protected.of(people)) is None:
        raise InputError(
            f"{purpose} needs --favourable, as there are {len(people.classes)} classes."
        )
    if len(names := groups.intersections.names) < 2:
        raise InputError(f"{purpose} needs two groups, and everyone is in {names[0]!r}.")
    return groups


def group_fairness(people: People, decisions: Decisions) -> dict[str, Any]:
    """Return the summary's `fairness` of the test rows, given groups and a favourable class."""
    if (groups := Protected.of(people, decisions)) is None:
        return {}
    unseen = ~people.is_train
    measures = groups.measures(decisions, unseen, groups.large(unseen))
    return {
        "fairness": {
            "favourable": people.classes[groups.favourable],
            **measures,
            **groups.described(unseen),
        }
    }
