"""The settings of a network that follow from its training rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.radius import radius_for
from oneout.fingerprints import table_fingerprint
from oneout.learners.network import NetworkLearner
from oneout.measures.fairness import Intersections
from oneout.members import Member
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

    def classes(self, learner: NetworkLearner, data: Dataset, kept: NDArray[np.int64]) -> list[int]:
        """Return the classes that are left. A network needs two, and a penalty its favourable."""
        if not (count := len(data.classes)):
            return []
        before, after = (
            np.bincount(data.labels[rows], minlength=count)
            for rows in (slice(data.train_rows), kept)
        )
        left: list[int] = np.flatnonzero((after > 0) | (before == 0)).tolist()
        is_needed = learner.penalty is not None and learner.penalty.favourable not in left
        return (
            left if self.finds_classes and len(left) > 1 and not is_needed else list(range(count))
        )

    def learner_for(
        self,
        sample: Member,
        learner: NetworkLearner,
        data: Dataset,
        encoded: Callable[[], Dataset],
    ) -> tuple[NetworkLearner, list[int]]:
        """Return the learner and the classes that a table of the member's rows would get."""
        kept, method = data.rows_for(sample), learner.method
        classes = self.classes(learner, data, kept)
        penalty = learner.penalty and self._penalty(learner.penalty, kept)
        if penalty and len(classes) < learner.classes:
            penalty = replace(penalty, favourable=classes.index(penalty.favourable))
        if method is not None and self.finds_radius:
            radius = radius_for(encoded(), method.options["norm"], sample)
            method = replace(method, options={**method.options, "radius": radius})
        recipe = self.recipe(learner.recipe, len(kept))
        return replace(
            learner, recipe=recipe, method=method, penalty=penalty, classes=len(classes)
        ), classes

    def _penalty(self, penalty: Penalty, kept: NDArray[np.int64]) -> Penalty:
        """A group that only the removed people are in goes with them."""
        remains = np.bincount(penalty.groups[kept], minlength=len(penalty.attributes)) > 0
        if remains.all():
            return penalty
        rows = np.where(remains[penalty.groups], np.arange(len(penalty.groups)), kept[0])
        groups = Intersections.of({name: values[rows] for name, values in self.groups.items()})
        return replace(penalty, groups=groups.codes, attributes=groups.attributes)
