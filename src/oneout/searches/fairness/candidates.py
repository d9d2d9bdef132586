"""The candidates of a search, and the member and setting that train each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.setting import Setting, pooled
from oneout.learners.network import NetworkLearner
from oneout.members import Member, Tuning
from oneout.methods.robustness import Robustness
from oneout.training.recipe import Activation


@dataclass(frozen=True)
class Candidate:
    """Hyper-parameters and the fairness λ. One with a `repeat` has a new seed, and is a control."""

    hidden: tuple[int, ...]
    batch_size: int
    activation: Activation
    learning_rate: float
    dropout: float
    weight_decay: float
    weight: float = 0.0
    repeat: int | None = None

    @property
    def role(self) -> str:
        return "control" if self.repeat is not None else "fair" if self.weight else "typical"

    @property
    def typical(self) -> "Candidate":
        return replace(self, weight=0.0, repeat=None)

    @property
    def name(self) -> str:
        last = f"λ {self.weight:g}" if self.repeat is None else f"control {self.repeat}"
        layers = "-".join(map(str, self.hidden)) or "linear"
        return (
            f"{layers} {self.activation}, batch {self.batch_size}, rate {self.learning_rate:g}, "
            f"dropout {self.dropout:g}, decay {self.weight_decay:g}, {last}"
        )


def grid_of(values: Mapping[str, Sequence[Any]]) -> list[Candidate]:
    """Return the typical candidates: every combination of each field's values."""
    axes = {**values, "hidden": list(map(tuple, values["hidden"]))}
    return list(
        dict.fromkeys(
            Candidate(**dict(zip(axes, each, strict=True))) for each in product(*axes.values())
        )
    )


def rivals_of(typical: Sequence[Candidate], weights: Sequence[float]) -> list[Candidate]:
    """Return each with each λ, and as many controls, so that both have the same luck."""
    fair = [replace(each, weight=weight) for each in typical for weight in weights]
    return fair + [replace(each, repeat=n) for n in range(len(weights)) for each in typical]


@dataclass(frozen=True)
class Space:
    """What all candidates share. `learner` has the penalty, and what a candidate leaves open."""

    data: Dataset
    learner: NetworkLearner
    robustness: Robustness
    seed: int
    _settings: dict[Any, Setting] = field(default_factory=dict)

    def member(self, candidate: Candidate) -> Member:
        tuning = Tuning(
            candidate.learning_rate, candidate.weight_decay, candidate.dropout, candidate.weight
        )
        member = Member(self.seed, tuning=tuning)
        return member if candidate.repeat is None else member.with_other_seed(candidate.repeat)

    def setting(self, candidate: Candidate, epochs: int | None = None) -> Setting:
        """Candidates that differ only in their member's tuning or seed share one, and so stack."""
        shared = replace(
            candidate,
            learning_rate=1,
            dropout=0,
            weight_decay=0,
            weight=float(candidate.weight > 0),
            repeat=None,
        )
        if (shared, epochs) not in self._settings:
            learner = self.learner_of(shared)
            learner = replace(
                learner, recipe=replace(learner.recipe, epochs=epochs or learner.recipe.epochs)
            )
            self._settings[shared, epochs] = self.robustness.setting(
                self.data, learner, "no models"
            )
        return self._settings[shared, epochs]

    def learner_of(self, candidate: Candidate) -> NetworkLearner:
        """Return the learner whose plain baseline is this candidate."""
        tuned = {
            key: value for key, value in vars(candidate).items() if key not in ("weight", "repeat")
        }
        penalty = self.learner.penalty and replace(self.learner.penalty, weight=candidate.weight)
        recipe = replace(self.learner.recipe, **tuned)
        return replace(self.learner, recipe=recipe, penalty=penalty if candidate.weight else None)

    def members(self, pairs: Iterable[tuple[Setting, Candidate]]) -> dict[Setting, list[Member]]:
        return pooled((each, self.member(c)) for s, c in pairs for each in (s.trained, s))
