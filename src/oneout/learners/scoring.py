"""The ways to score people with a trained network. Only a call imports torch."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Features
from oneout.measures.decisions import Scores
from oneout.training.recipe import Attack

if TYPE_CHECKING:
    from oneout.models.stack import StackedNetwork


class Scoring(Protocol):
    """A way to score people with a network. Its `repr` goes into the cache key."""

    @property
    def passes(self) -> int:
        """The number of forward passes for each person."""

    def __call__(self, network: "StackedNetwork", features: Features) -> Scores: ...


@dataclass(frozen=True)
class Plain:
    passes = 1

    def __call__(self, network: "StackedNetwork", features: Features) -> Scores:
        from oneout.training.scoring import score_people

        return score_people(network, features)


@dataclass(frozen=True)
class Raw:
    """The network's one output, which is a standardised amount."""

    passes = 1

    def __call__(self, network: "StackedNetwork", features: Features) -> Scores:
        from oneout.training.scoring import outputs

        return outputs(network, features)


@dataclass(frozen=True)
class Smoothed:
    """Randomised smoothing (Cohen et al.): a score is the share of noisy copies given the class."""

    passes: int
    variance: float

    def __call__(self, network: "StackedNetwork", features: Features) -> Scores:
        from oneout.training.scoring import score_smoothed

        return score_smoothed(network, features, self.passes, self.variance)


@dataclass(frozen=True)
class Attacked:
    """Attacks each person's features, given their true `labels`, and scores them with `then`."""

    attack: Attack
    labels: NDArray[np.int64] = field(repr=False)
    then: Scoring

    @property
    def passes(self) -> int:
        return self.then.passes

    def __call__(self, network: "StackedNetwork", features: Features) -> Scores:
        from oneout.training.scoring import attack_people

        return self.then(network, attack_people(network, features, self.labels, self.attack))
