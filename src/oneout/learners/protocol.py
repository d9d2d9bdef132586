"""The Learner protocol: what the engine needs from anything that can be trained."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from oneout.data.dataset import Dataset, Features
from oneout.learners.user_code import UserCode
from oneout.measures.agreement import Refits
from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.members import Member, as_on_a_worker
from oneout.training.devices import Device

SHARED_CODE = ("members", "data/dataset", "data/jitter", "measures/decisions", "perturbations")
"""The modules that every learner's scores pass through."""

Model = TypeVar("Model")
Advance = Callable[[float], None]
"""A progress callback. It gets the number of members just trained, which may be a fraction."""


class Learner(Protocol[Model]):
    """Fits members into models, and scores people with them. It is pickled to reach a worker."""

    @property
    def stack_size(self) -> int:
        """The most members that one call of `fit` should get, unless the user chooses."""

    @property
    def stack_step(self) -> int:
        """A stack costs as much as the next multiple of this many members."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The installed distributions whose versions can change a score."""

    @property
    def device(self) -> Device:
        """Where it trains and scores."""

    @property
    def code(self) -> UserCode:
        """The user's modules that it runs."""

    def identity(self) -> Any:
        """Every setting, and a hash of all code, that can change a score, as JSON values."""

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Model]:
        """Return one model for each member. It must not depend on the other members."""

    def predict(self, model: Model, features: Features) -> Prediction: ...

    def workload(self, train_rows: int) -> Hashable:
        """A key for timing: learners with equal keys take about as long, so only one is timed."""

    def seconds(self, data: Dataset, stack: int) -> float:
        """Estimate the time to score one member and, unless `stack` is 0, to fit it in a stack."""

    def dump(self, model: Model) -> bytes: ...

    def load(self, stored: bytes) -> Model:
        """Return the model that `dump` stored."""


class Delegating:
    """The base of a wrapper that takes its stack sizes, device and code from its `learner`."""

    learner: Learner[Any]

    @property
    def stack_size(self) -> int:
        return self.learner.stack_size

    @property
    def stack_step(self) -> int:
        return self.learner.stack_step

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.learner.libraries

    @property
    def device(self) -> Device:
        return self.learner.device

    @property
    def code(self) -> UserCode:
        return self.learner.code


@dataclass(frozen=True)
class Preflight:
    """The result of the preflight check: a few trial fits of a user's model.

    `learner` is ready to audit, and `model_bytes` is the stored size of one member. `is_random`
    says whether the seed or the rows' order changes it. `frozen` names the steps that no refit
    changes. `decision` is the rule that the model applies itself. `gap_rows` are the rows
    whose missing values alone make oneout encode the columns. `fitted` compares the user's fitted
    model with refits.
    """

    learner: Learner[Any]
    model_bytes: int
    is_random: bool
    has_probabilities: bool = True
    notes: list[str] = field(default_factory=list)
    frozen: list[str] = field(default_factory=list)
    decision: DecisionRule = TOP_CLASS
    gap_rows: tuple[int, ...] = ()
    fitted: Refits | None = None
    no_shortcut: str | None = ""
    """None for a model that the shortcut knows. Otherwise any reason that is worth telling."""


@dataclass(frozen=True)
class Here:
    """Trial fits that run none of a user's code, and so need no worker."""

    fits: Callable[[], Preflight]

    def __call__(self) -> Preflight:
        with as_on_a_worker():
            return self.fits()
