"""What the engine needs from anything that can be trained."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.members import Member

Model = TypeVar("Model")
Scores = NDArray[np.float32]
"""Probabilities as [person, class]."""
Advance = Callable[[float], None]
"""Reports that so many more members have been trained. Fractions count."""


class Learner(Protocol[Model]):
    """Fits members into models, and scores people with them. It is pickled to reach a worker."""

    @property
    def stack_size(self) -> int:
        """The most members that one call of `fit` should get, unless the user chooses."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The installed distributions whose versions can change a score."""

    def identity(self) -> Any:
        """Every setting, and a hash of all code, that can change a score, as JSON values."""

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Model]:
        """Return one model for each member. It may not depend on the other members."""

    def score(self, model: Model, features: NDArray[np.float32]) -> Scores: ...
