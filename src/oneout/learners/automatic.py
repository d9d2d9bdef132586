"""The settings of a network that follow from its training rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.radius import radius_without
from oneout.fingerprints import table_fingerprint
from oneout.learners.network import NetworkLearner
from oneout.measures.fairness import Intersections
from oneout.training.accounting import Budget
from oneout.training.recipe import Penalty, Recipe, epochs_for


@dataclass(frozen=True, eq=False)
class Automatic:
    """The epochs come near so many `steps`, and DP-SGD's noise meets the `budget`.

    `finds_radius` says that an attack's radius is the paper's rule's. `groups` has the training
    rows' protected attributes, for a fairness penalty. With `finds_classes`, a class goes with its
    last row. A part of a vote keeps them all.
    """

    steps: int | None
    budget: Budget | None
    finds_radius: bool
    groups: Mapping[str, NDArray[np.object_]]
    finds_classes: bool = True

    def identity(self) -> Any:
        groups = {name: table_fingerprint(values) for name, values in self.groups.items()}
        return [self.steps, repr(self.budget), self.finds_radius, groups, self.finds_classes]

    def recipe(self, recipe: Recipe, rows: int) -> Recipe:
        if self.steps is not None:
            recipe = replace(recipe, epochs=epochs_for(rows, recipe.batch_size, self.steps))
        if self.budget is not None:
            recipe = replace(recipe, privacy=self.budget.privacy(recipe, rows))
        return recipe

    def classes(
        self, learner: NetworkLearner, data: Dataset, left_out: tuple[int, ...]
    ) -> list[int]:
        """Return the classes that are left. A network needs two, and a penalty its favourable."""
        if not (count := len(data.classes)):
            return []
        sizes = np.bincount(data.labels[: data.train_rows], minlength=count)
        gone = (np.bincount(data.labels[list(left_out)], minlength=count) == sizes) & (sizes > 0)
        left: list[int] = np.flatnonzero(~gone).tolist()
        is_needed = learner.penalty is not None and learner.penalty.favourable not in left
        return (
            left if self.finds_classes and len(left) > 1 and not is_needed else list(range(count))
        )

    def without(
        self, learner: NetworkLearner, data: Dataset, left_out: tuple[int, ...]
    ) -> NetworkLearner:
        """Return the learner that the encoded data would get, were these rows deleted."""
        method, classes = learner.method, self.classes(learner, data, left_out)
        penalty = learner.penalty and self._penalty(learner.penalty, left_out)
        if penalty and len(classes) < learner.classes:
            penalty = replace(penalty, favourable=classes.index(penalty.favourable))
        if method is not None and self.finds_radius:
            radius = radius_without(data, method.options["norm"], left_out)
            method = replace(method, options={**method.options, "radius": radius})
        return replace(
            learner,
            shape=data.shape,
            recipe=self.recipe(learner.recipe, data.train_rows - len(left_out)),
            method=method,
            penalty=penalty,
            classes=len(classes),
        )

    def _penalty(self, penalty: Penalty, left_out: tuple[int, ...]) -> Penalty:
        """A group that only the removed person is in goes with them."""
        kept = np.delete(np.arange(len(penalty.groups)), left_out)
        remains = np.bincount(penalty.groups[kept], minlength=len(penalty.attributes)) > 0
        if remains.all():
            return penalty
        rows = np.where(remains[penalty.groups], np.arange(len(penalty.groups)), kept[0])
        groups = Intersections.of({name: values[rows] for name, values in self.groups.items()})
        return replace(penalty, groups=groups.codes, attributes=groups.attributes)
