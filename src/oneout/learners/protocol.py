"""What the engine needs from anything that can be trained."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from oneout.data.dataset import Dataset, Features
from oneout.learners.user_code import UserCode
from oneout.measures.agreement import Refits
from oneout.measures.decisions import Prediction, Threshold
from oneout.members import Control, Member
from oneout.training.devices import Device

SHARED_CODE = ("members", "data/dataset", "measures/decisions")
"""The modules that every learner's scores pass through."""

Model = TypeVar("Model")
Advance = Callable[[float], None]
"""Reports that so many more members have been trained. Fractions count."""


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
        """The user's own modules that it runs."""

    def identity(self) -> Any:
        """Every setting, and a hash of all code, that can change a score, as JSON values."""

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Model]:
        """Return one model for each member. It may not depend on the other members."""

    def predict(self, model: Model, features: Features) -> Prediction: ...

    def workload(self, train_rows: int) -> Hashable:
        """Learners that give equal values take about as long, so only one of them is timed."""

    def seconds(self, data: Dataset, stack: int) -> float:
        """Estimate the time to score one member and, unless `stack` is 0, to fit it in one."""

    def dump(self, model: Model) -> bytes: ...

    def load(self, stored: bytes) -> Model:
        """Return the model that `dump` stored."""


class Delegating:
    """The base of a learner that wraps another `learner`, and stacks and runs as that does."""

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
    """What a few trial fits showed of a user's model.

    `learner` is ready to audit. `model_bytes` is for one member. `controls` are those
    that apply to it, and `is_random` says whether they are worth running unasked. `frozen` names
    the steps that no refit changes, and `cut_off` is one that the model applies itself. `gap_of` is
    the id of someone whose gaps alone make oneout encode the columns. `fitted` compares a fitted
    model that the user handed over.
    """

    learner: Learner[Any]
    model_bytes: int
    controls: tuple[Control, ...]
    is_random: bool
    has_probabilities: bool = True
    notes: list[str] = field(default_factory=list)
    frozen: list[str] = field(default_factory=list)
    cut_off: Threshold | None = None
    gap_of: str | None = None
    fitted: Refits | None = None
