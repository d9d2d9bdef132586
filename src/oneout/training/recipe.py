"""Which network is trained, and how. This module imports no torch."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from oneout.data.downloads import Download
from oneout.fingerprints import table_fingerprint
from oneout.members import Member, Tuning

Batches = Literal["reshuffled", "held"]
OptimiserName = Literal["adam", "sgd"]
Activation = Literal["relu", "leaky_relu"]
Norm = Literal["l2", "linf"]
NO_WEIGHTS = Download("", None, "")
"""Stands for `pretrained` in a ResNet-50 whose weights are yet to be loaded."""


@dataclass(frozen=True)
class Privacy:
    """DP-SGD settings: a person's gradient norm is clipped to `clip`; `noise` is the multiplier.

    `rows` is the number of training rows that counts as public, by default the true one.
    """

    clip: float
    noise: float
    rows: int | None = None


@dataclass(frozen=True)
class Recipe:
    """The settings that all members of a stack share.

    `filters` puts convolutions before the `hidden` layers. `pretrained` holds the weights of a
    ResNet-50, which replaces both. `annealed` turns on cosine annealing of the learning rate. The
    final weights are averaged over the last fraction `averaging` of the epochs.
    """

    hidden: tuple[int, ...]
    epochs: int
    batch_size: int
    learning_rate: float
    adam_epsilon: float
    batches: Batches
    optimiser: OptimiserName = "adam"
    dropout: float = 0.0
    filters: tuple[int, ...] = ()
    pretrained: Download | None = None
    activation: Activation = "relu"
    weight_decay: float = 0.0
    annealed: bool = False
    averaging: float = 0.0
    privacy: Privacy | None = None

    def rate_factor(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.epochs)) / 2 if self.annealed else 1.0

    @property
    def averaged_epochs(self) -> int:
        return round(self.averaging * self.epochs)

    def steps(self, rows: int) -> int:
        return self.epochs * math.ceil(rows / self.batch_size)

    def weights(self, features: int) -> int:
        """Return the approximate number of weights in the perceptron."""
        return sum(n * m for n, m in pairwise([features, *self.hidden, 1]))

    def tuning_of(self, member: Member, weight: float = 0.0) -> Tuning:
        return member.tuning or Tuning(self.learning_rate, self.weight_decay, self.dropout, weight)

    @property
    def is_perceptron(self) -> bool:
        return not self.filters and self.pretrained is None

    def can_compile(self, factory: object, is_table: bool) -> bool:
        """Whether the compiled path can train it, given an objective that it knows."""
        return self.stacks_with(factory) and is_table and self.optimiser == "adam"

    def stacks_with(self, factory: object) -> bool:
        """Whether the members are perceptrons in one tensor, which a user's factory rules out."""
        return factory is None and self.is_perceptron


@dataclass(frozen=True)
class Attack:
    """A PGD attack: steps of `step_size` times the radius, each projected into the norm's ball."""

    norm: Norm
    radius: float
    steps: int
    step_size: float


@dataclass(frozen=True, eq=False)
class Penalty:
    """A fairness objective, which conf/common.yaml explains, on the training rows' groups.

    `groups` has each row's intersectional group. `attributes` is [group, attribute], as 0 or 1.
    """

    name: Literal["differential", "adversarial"]
    weight: float
    target: float
    plain_epochs: int
    adversary_epochs: int
    adversary_steps: int
    favourable: int
    groups: NDArray[np.intp]
    attributes: NDArray[np.float32]

    def identity(self) -> dict[str, object]:
        return {
            k: table_fingerprint(v) if isinstance(v, np.ndarray) else v
            for k, v in vars(self).items()
        }


def compiles_extras(is_plain: bool, has_extras: bool, penalty: str, classes: int) -> bool:
    """Dropout, sample weights and the differential penalty compile with the plain loss alone."""
    if penalty == "none":
        return is_plain or not has_extras
    return is_plain and penalty == "differential" and classes == 2


def sample_rate(batch_size: int, rows: int) -> float:
    """Return the chance that a step of DP-SGD samples a person."""
    return min(batch_size / rows, 1.0)


def epochs_for(rows: int, batch_size: int, steps: int) -> int:
    """Choose the epochs that come nearest to this number of steps, but from 5 to 100.

    >>> [epochs_for(rows, 64, steps=3_000) for rows in (750, 5_000, 375_000)]
    [100, 38, 5]
    """
    return min(max(round(steps / math.ceil(rows / batch_size)), 5), 100)
