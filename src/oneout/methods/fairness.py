"""The penalty for unfairness that a network trains with."""

from typing import Annotated, Literal

import numpy as np

from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.grouping import required_grouping
from oneout.options import NOT_NEGATIVE, Count, Options, Positive
from oneout.summary import Settings
from oneout.training.recipe import Penalty, Recipe

KEYS_USED = {
    "differential": ("weight", "plain_epochs", "target"),
    "adversarial": ("weight", "plain_epochs", "adversary_epochs", "adversary_steps"),
}


class Fairness(Options):
    """The keys of the config group, which conf/common.yaml explains."""

    name: Literal["none", "differential", "adversarial"]
    weight: Annotated[float, NOT_NEGATIVE]
    weights: tuple[Positive, ...] = ()
    plain_epochs: Annotated[int, NOT_NEGATIVE]
    target: Annotated[float, NOT_NEGATIVE]
    adversary_epochs: Annotated[int, NOT_NEGATIVE]
    adversary_steps: Count

    @property
    def settings(self) -> Settings:
        used = {f"fairness.{key}": getattr(self, key) for key in KEYS_USED.get(self.name, ())}
        return used and {"fairness": self.name, **used}

    def penalty(self, data: Dataset, recipe: Recipe) -> Penalty | None:
        if self.name == "none":
            return None
        if data.weights is not None:
            raise InputError(f"fairness={self.name} counts each row once, so it takes no weights.")
        if recipe.epochs <= self.plain_epochs:
            raise InputError(
                f"The penalty starts after fairness.plain_epochs={self.plain_epochs}, so it would "
                f"never apply in {recipe.epochs} epochs."
            )
        # A group that only test rows have would give the adversary another output.
        trained = data.only(np.arange(data.train_rows)).people
        groups = required_grouping(trained, f"fairness={self.name}")
        return Penalty(
            **self.model_dump(exclude={"weights"}),
            favourable=groups.favourable,
            groups=groups.intersections.codes,
            attributes=groups.intersections.attributes,
        )
