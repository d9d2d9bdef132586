"""How a network is made robust, and the attack that shows whether it is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, model_validator

from oneout.data.dataset import Dataset
from oneout.data.radius import radius_of
from oneout.engine.setting import Keeping, Setting
from oneout.errors import InputError
from oneout.learners.network import Method, NetworkLearner
from oneout.learners.refitting import RefittingLearner
from oneout.learners.scoring import Attacked, Smoothed
from oneout.learners.user_code import Factory
from oneout.options import Count, Options, Positive, Share, Word
from oneout.summary import Settings
from oneout.training.recipe import Attack, Norm

AnyNetwork = NetworkLearner | RefittingLearner
ATTACK_KEYS = ("norm", "radius", "steps", "step_size")
KEYS_USED = {
    "pgd": (*ATTACK_KEYS, "clean_share"),
    "trades": (*ATTACK_KEYS, "weight"),
    "smoothing": ("draws", "variance"),
}
BUILT_IN = tuple(KEYS_USED)
NAMES = ("none", *BUILT_IN)
# The test of a trained model, which is the same whatever attack it trained on.
TEST_STEPS, TEST_STEP_SIZE = 20, 0.125


@dataclass(frozen=True)
class AttackTest:
    """A setting that scores the test rows under an attack."""

    setting: Setting
    attack: Attack


class Robustness(Options):
    """The keys of the config group, which conf/common.yaml explains.

    The objective is looked for in `folder`. `is_radius_found` says that the radius came from the
    training rows.
    """

    name: Word
    norm: Norm
    radius: Positive | None
    steps: Count
    step_size: Positive
    clean_share: Share
    weight: Positive
    draws: Count
    variance: Positive
    objective: str | None
    options: dict[str, JsonValue]
    folder: Path = Field(Path(), exclude=True)
    is_radius_found: bool = Field(False, exclude=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.objective is None and self.name not in NAMES:
            raise InputError(
                f"With no robustness.objective, robustness.name must be {' or '.join(NAMES)}, "
                f"got {self.name}."
            )
        if self.objective is not None and self.name in NAMES:
            raise InputError(
                f"robustness.objective needs a robustness.name other than {self.name}."
            )
        if self.options and self.objective is None:
            raise InputError("robustness.options are for a robustness.objective of your own.")
        return self

    def for_data(self, data: Dataset) -> "Robustness":
        """Take a missing radius from the encoded training rows, unless nothing is robust."""
        return self.with_radius(data) if self.name in BUILT_IN else self

    def with_radius(self, data: Dataset) -> "Robustness":
        if self.radius:
            return self
        return self.changed(radius=radius_of(data, self.norm), is_radius_found=True)

    @property
    def settings(self) -> Settings:
        ball = {"norm": self.norm, "radius": self.radius} if self.radius else {}
        used = ball | self._used | {f"options.{key}": value for key, value in self.options.items()}
        used |= {"objective": str(self.factory)} if self.objective else {}
        return {"robustness": self.name} | {f"robustness.{key}": used[key] for key in used}

    @property
    def method(self) -> Method | None:
        """What takes the place of the cross-entropy."""
        if self.objective is not None:
            return Method(self.factory, self.options)
        if self.name in ("pgd", "trades"):
            return Method(Factory("oneout.training.robust", self.name), self._used)
        return None

    def setting(self, data: Dataset, learner: AnyNetwork, keeping: Keeping) -> Setting:
        """Return the setting to audit. Smoothing scores the models of the plain one."""
        if self.name != "smoothing":
            return Setting.here(data, learner, keeping)
        smoothed = learner.scored_by(Smoothed(self.draws, self.variance))
        return Setting.here(data, smoothed, base=Setting.here(data, learner, "all models"))

    def attacked(self, setting: Setting) -> AttackTest | None:
        """Return the test of the setting's models, if there is a radius and they are kept."""
        data, learner = setting.data, setting.learner
        if self.radius is None or setting.trained.keeping == "no models":
            return None
        assert isinstance(learner, AnyNetwork)
        attack = Attack(self.norm, self.radius, TEST_STEPS, TEST_STEP_SIZE)
        rows = slice(data.train_rows, None)
        unseen = Dataset(
            data.name, data.features[rows], data.labels[rows], data.ids[rows], data.classes, 0
        )
        attacker = learner.scored_by(Attacked(attack, unseen.labels, learner.scoring))
        return AttackTest(Setting.here(unseen, attacker, base=setting.trained), attack)

    @property
    def factory(self) -> Factory:
        return Factory.named(str(self.objective), self.folder)

    @property
    def _used(self) -> Settings:
        return {key: getattr(self, key) for key in KEYS_USED.get(self.name, ())}
