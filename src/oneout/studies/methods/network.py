"""A network to audit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from oneout.data.dataset import Dataset
from oneout.engine.pool import Resources, Workers
from oneout.learners.network import NetworkLearner
from oneout.studies.methods.fairness import Fairness
from oneout.studies.methods.robustness import Robustness
from oneout.training.recipe import Recipe


@dataclass(frozen=True)
class Network:
    """A `factory` of torch modules takes the place of the recipe's layers."""

    name: str
    recipe: Recipe
    robustness: Robustness
    fairness: Fairness
    factory: Callable[[int, int], Any] | None = None

    preload = ("oneout.learners.network_pilot",)
    """The slow imports, which a worker can make before it has a task."""

    def for_data(self, data: Dataset) -> "Network":
        return replace(self, robustness=self.robustness.for_data(data))

    def learner(self, data: Dataset) -> NetworkLearner:
        return NetworkLearner(
            self.recipe,
            data.shape,
            len(data.classes),
            self.factory,
            method=self.robustness.method,
            penalty=self.fairness.penalty(data, self.recipe),
        )

    def checked_learner(self, data: Dataset) -> NetworkLearner:
        """Try any objective of the user's in a fresh process, where its imports can be seen."""
        learner = self.learner(data)
        if self.robustness.objective is None:
            return learner
        with Workers(Resources(workers=1), lambda _: None) as workers:
            trial = (f"with {self.robustness.name}", partial(learner.pilot, data, 0))
            return cast(NetworkLearner, workers.try_out([trial])[0].learner)
