"""A scikit-learn estimator to audit. scikit-learn is imported only once one is used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from oneout.data.dataset import Dataset
from oneout.data.encoding import encoding_of
from oneout.engine.setting import Keeping, Setting
from oneout.errors import InputError
from oneout.learners.protocol import Pilot
from oneout.learners.user_code import UserCode
from oneout.studies.audit.rule import Voter
from oneout.studies.methods.remedy import Remedy

if TYPE_CHECKING:
    from oneout.learners.estimator import EstimatorLearner


@dataclass(frozen=True)
class Estimator:
    """With no `factory`, the built-in one of that name. `targets` replace the labels 0, 1, ….

    `tried` is the learner as its pilot left it.
    """

    name: str
    factory: Callable[[], Any] | None = None
    targets: tuple[Any, ...] | None = None
    remedy: Remedy = field(default_factory=Remedy)
    tried: "EstimatorLearner | None" = None

    preload = ("oneout.learners.estimator_pilot", "oneout.learners.built_in")
    """The slow imports, which a worker can make before it has a task."""

    def __post_init__(self) -> None:
        if self.remedy.name in ("annealed", "private"):
            raise InputError(
                f"remedy={self.remedy.name} changes the steps of gradient descent, and the model "
                f"{self.name} has no gradients that oneout can reach. Use remedy=partitioned or "
                "selective, or a network: model=linear is a logistic one."
            )

    def for_data(self, data: Dataset) -> "Estimator":
        """Refuse a remedy that cannot work on this data."""
        self.remedy.check(data)
        return self

    def about(self, data: Dataset) -> dict[str, Any]:
        return {}

    def voter(self, data: Dataset, keeping: Keeping, is_part: bool = False) -> Voter:
        assert self.tried is not None
        return Voter(Setting.here(data, replace(self.tried, make=self._make(data)), keeping))

    def keeping(self, keeps_models: bool) -> Keeping:
        return "all but controls" if keeps_models else "no models"

    def pilot(self, data: Dataset, seed: int) -> Callable[[], Pilot]:
        from oneout.learners.estimator import EstimatorLearner
        from oneout.learners.estimator_pilot import pilot_estimator

        are_pixels = data.image_shape is not None
        encodes = self.factory is None and not are_pixels
        targets = self.targets or tuple(range(len(data.classes)))
        code = self.tried.code if self.tried else UserCode()
        learner = EstimatorLearner(self._make(data), targets, encodes, are_pixels, code=code)
        return partial(pilot_estimator, learner, data.bare, seed)

    def after(self, pilot: Pilot) -> "Estimator":
        return replace(self, tried=cast("EstimatorLearner", pilot.learner))

    def _make(self, data: Dataset) -> Callable[[], Any]:
        from oneout.learners.built_in import built_in_estimator

        if self.factory is not None:
            return self.factory
        encoding = encoding_of(data)
        width = data.features.shape[1] if encoding is None else encoding.width
        return partial(built_in_estimator, self.name, width, len(data.classes))
