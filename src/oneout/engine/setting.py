"""A setting is all that the members of a stack share."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from oneout.data.dataset import Dataset
from oneout.engine.environment import numeric_environment
from oneout.fingerprints import fingerprint
from oneout.learners.protocol import Learner
from oneout.members import Member

Keeping = Literal["no models", "all but controls", "all models"]


def for_voters(keeping: Keeping) -> Keeping:
    """A voter has a seed of its own, as a control does, and is kept all the same."""
    return "no models" if keeping == "no models" else "all models"


@dataclass(frozen=True)
class Setting:
    """A learner on a data set, in one numeric environment. Settings with one key are equal.

    `keeping` says which models the cache holds beside their scores. A setting with a `base` trains
    nothing: its learner scores the models of the base in another way.
    """

    key: str
    data: Dataset = field(compare=False)
    learner: Learner[Any] = field(compare=False)
    environment: dict[str, str] = field(compare=False)
    keeping: Keeping = field(compare=False)
    base: "Setting | None" = field(compare=False)

    @classmethod
    def here(
        cls,
        data: Dataset,
        learner: Learner[Any],
        keeping: Keeping = "no models",
        base: "Setting | None" = None,
    ) -> "Setting":
        """Return the setting as this process would train it."""
        data, environment = data.bare, numeric_environment(learner.libraries, learner.device.name)
        identity = (data.fingerprint, learner.identity(), environment, keeping, base and base.key)
        return cls(fingerprint(*identity), data, learner, environment, keeping, base)

    @property
    def trained(self) -> "Setting":
        """The setting that holds this one's models."""
        return self.base or self

    @cached_property
    def models_only(self) -> "Setting":
        """Where the cache has the models of members whose scores it does not keep."""
        return replace(self.trained, key=fingerprint(self.trained.key, "models only"))

    @property
    def versions(self) -> dict[str, str]:
        return {library: self.environment[library] for library in self.learner.libraries}

    def keeps(self, member: Member) -> bool:
        return self.keeping == "all models" or (
            self.keeping != "no models" and not member.is_control
        )


Fit = tuple[Setting, Member]


def pooled(fits: Iterable[Fit]) -> dict[Setting, list[Member]]:
    """Sort members by their setting, so that seeds share stacks and nothing trains twice."""
    wanted: dict[Setting, dict[Member, None]] = {}
    for setting, member in fits:
        wanted.setdefault(setting, {})[member] = None
    return {setting: list(members) for setting, members in wanted.items()}
