"""A scikit-learn estimator to audit. scikit-learn is imported only once one is used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from oneout.data.dataset import Dataset
from oneout.data.matrices import is_sparse
from oneout.engine.rule import Voter
from oneout.engine.setting import Keeping, Setting
from oneout.errors import InputError
from oneout.learners.protocol import Here, Preflight
from oneout.learners.user_code import UserCode
from oneout.perturbations.controls import ORDER, SEED
from oneout.summary import About, Settings
from oneout.training.devices import CPU

if TYPE_CHECKING:
    from oneout.learners.estimator import EstimatorLearner

LINEAR = ("logistic", "ridge")
BUILT_IN = (*LINEAR, "forest", "boosting", "scorecard")


def linear_model(data: Dataset) -> str:
    return "ridge" if data.is_amount else "logistic"


def scorecard_model(data: Dataset, **penalty: float) -> "Estimator":
    from oneout.learners.scorecard import scorecard

    if data.image_shape is not None:
        raise InputError(
            "A scorecard gives points to the columns of a table, and these are images."
        )
    return Estimator(
        "scorecard", partial(scorecard, is_amount=data.is_amount, **penalty), is_known=True
    )


@dataclass(frozen=True)
class Estimator:
    """With no `factory`, the built-in one of that name. `targets` replace the labels 0, 1, ….

    `given` is the user's object, which may be fitted. With `is_known`, the factory runs none of
    their code. `tried` is set once the trial fits have shown how it takes its columns and labels.
    `saved` names the version of each model that was loaded.
    """

    name: str
    factory: Callable[[], Any] | None = None
    targets: tuple[Any, ...] | None = None
    frozen_unseen: bool = False
    given: Any = None
    code: UserCode = field(default_factory=UserCode)
    is_known: bool = False
    deployed: Any = None
    saved: Settings = field(default_factory=Settings)
    tried: "EstimatorLearner | None" = None

    device = CPU
    controls = (ORDER, SEED)
    preload = ("oneout.learners.estimator_preflight", "oneout.learners.built_in")
    """The slow imports, which a worker can make before it has a task."""

    def for_data(self, data: Dataset) -> "Estimator":
        return self

    def settings(self, data: Dataset) -> Settings:
        return self.saved

    def about(self, data: Dataset) -> About:
        return {}

    def voter(self, data: Dataset, keeping: Keeping, is_part: bool = False) -> Voter:
        assert self.tried is not None
        return Voter(Setting.here(data, self.tried, keeping))

    def keeping(self, keeps_models: bool) -> Keeping:
        return "all but controls" if keeps_models else "no models"

    def preflight(self, data: Dataset, seed: int) -> Callable[[], Preflight]:
        from oneout.learners.built_in import built_in_estimator
        from oneout.learners.estimator import EstimatorLearner
        from oneout.learners.estimator_preflight import Given, preflight_estimator

        are_pixels, is_built_in = data.image_shape is not None, self.factory is None
        stays_sparse = is_sparse(data.features) and self.name != "boosting"
        learner = EstimatorLearner(
            self.factory or partial(built_in_estimator, self.name, classes=len(data.classes)),
            self.targets or tuple(range(len(data.classes))),
            encodes=is_built_in and not are_pixels and not stays_sparse,
            takes_pixels=are_pixels,
            takes_width=is_built_in,
            code=self.tried.code if self.tried else self.code,
            native=data.native,
        )
        given = Given(self.given, self.frozen_unseen, self.targets is None, self.deployed)
        fits = partial(preflight_estimator, learner, data.bare, seed, given)
        is_linear = is_built_in and self.name in LINEAR and not are_pixels
        return Here(fits) if len(data.classes) <= 2 and (is_linear or self.is_known) else fits

    def after(self, preflight: Preflight) -> "Estimator":
        return replace(self, tried=cast("EstimatorLearner", preflight.learner))
