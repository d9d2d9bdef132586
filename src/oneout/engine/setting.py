"""A setting is all that the members of a stack share."""

from dataclasses import dataclass, field
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.environment import numeric_environment
from oneout.fingerprints import fingerprint
from oneout.learners.protocol import Learner


@dataclass(frozen=True)
class Setting:
    """A learner on a data set, in one numeric environment. Settings with one key are equal.

    With `keeps_models`, the store holds the models as well as their scores, except for controls.
    """

    key: str
    data: Dataset = field(compare=False)
    learner: Learner[Any] = field(compare=False)
    environment: dict[str, str] = field(compare=False)
    keeps_models: bool = field(compare=False)

    @classmethod
    def here(cls, data: Dataset, learner: Learner[Any], keeps_models: bool = False) -> "Setting":
        """Return the setting as this process would train it."""
        environment = numeric_environment(learner.libraries)
        key = fingerprint(data.fingerprint, learner.identity(), environment, keeps_models)
        return cls(key, data, learner, environment, keeps_models)

    @property
    def versions(self) -> dict[str, str]:
        return {library: self.environment[library] for library in self.learner.libraries}
