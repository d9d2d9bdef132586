"""The learner for networks. Only a process that trains or scores imports torch."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from oneout.data.dataset import Dataset, Features
from oneout.fingerprints import code_fingerprint
from oneout.learners.protocol import SHARED_CODE, Advance, Pilot
from oneout.learners.scoring import Plain, Scoring
from oneout.learners.user_code import Factory, UserCode
from oneout.measures.decisions import Prediction, decide
from oneout.members import Member
from oneout.models.blocks import stack_step
from oneout.training.recipe import Penalty, Recipe

if TYPE_CHECKING:
    from oneout.models.stack import StackedNetwork

CODE = ("data/images/pairs", "models", "training", "learners/network", "learners/scoring")
LARGEST_STACK = 4_000_000
"""The most numbers in a stack's batch, and in its weights."""


@dataclass(frozen=True)
class Method:
    """A function that takes these options and returns an objective."""

    factory: Factory
    options: Mapping[str, Any]


@dataclass(frozen=True)
class NetworkLearner:
    """Trains all the members that it is given inside one Lightning fit.

    `shape` is that of one row. A `factory` of torch modules takes the place of the recipe's
    network, and a `method` that of the cross-entropy. `probe` is a hash of what a user's code
    gave in its pilot.
    """

    recipe: Recipe
    shape: tuple[int, ...]
    classes: int
    factory: Callable[[int, int], Any] | None = None
    method: Method | None = None
    penalty: Penalty | None = None
    scoring: Scoring = field(default_factory=Plain)
    code: UserCode = field(default_factory=UserCode)
    probe: str = ""

    model_ending = "safetensors"

    @property
    def is_perceptron(self) -> bool:
        return self.factory is None and self.recipe.is_perceptron

    @property
    def stack_size(self) -> int:
        if not self.is_perceptron:
            return 8 if len(self.shape) == 1 else 1
        # Smaller stacks pay more of Lightning's cost for each step; larger ones spill the cache.
        fastest = 26 - 26 % self.stack_step
        features = math.prod(self.shape)
        weights = sum(n * m for n, m in pairwise([features, *self.recipe.hidden]))
        return max(
            min(fastest, LARGEST_STACK // max(self.recipe.batch_size * features, weights)), 2
        )

    @property
    def stack_step(self) -> int:
        return stack_step(self.recipe.batch_size) if self.is_perceptron else 1

    @property
    def libraries(self) -> tuple[str, ...]:
        vision = ["torchvision"] if self.recipe.pretrained else []
        return ("numpy", "pytorch-lightning", "torch", *vision, *self.code.libraries)

    def identity(self) -> Any:
        return [
            asdict(self.recipe),
            code_fingerprint(*SHARED_CODE, *CODE),
            getattr(self.factory, "__qualname__", str(self.factory)),
            self.method and [str(self.method.factory), self.method.options],
            self.penalty and self.penalty.identity(),
            repr(self.scoring),
            self.code.identity(),
            self.probe,
        ]

    def fit(
        self, data: Dataset, members: Sequence[Member], advance: Advance
    ) -> list["StackedNetwork"]:
        one_step = len(members) / self.steps(data)
        return self.fit_steps(data, members, lambda: advance(one_step))

    def steps(self, data: Dataset) -> int:
        return self.recipe.epochs * math.ceil(data.train_rows / self.recipe.batch_size)

    def fit_steps(
        self,
        data: Dataset,
        members: Sequence[Member],
        after_step: Callable[[], None],
        most_steps: int | None = None,
    ) -> list["StackedNetwork"]:
        """`most_steps` cuts each epoch short."""
        from oneout.training.fit import fit_stack
        from oneout.training.objectives import cross_entropy

        objective = self.method.factory(**self.method.options) if self.method else cross_entropy
        return fit_stack(
            data,
            self.recipe,
            members,
            after_step,
            self.factory,
            objective,
            most_steps,
            self.penalty,
        )

    def predict(self, model: "StackedNetwork", features: Features) -> Prediction:
        scores = self.scoring(model, features)
        return Prediction(scores, decide(scores))

    def seconds(self, data: Dataset, stack: int) -> float:
        from oneout.learners.network_pilot import scoring_seconds, training_seconds

        return (training_seconds(self, data, stack) if stack else 0) + scoring_seconds(self, data)

    def pilot(self, data: Dataset, seed: int) -> Pilot:
        from oneout.learners.network_pilot import pilot_network

        return pilot_network(self, data, seed)

    def untrained(self) -> "StackedNetwork":
        from oneout.training.networks import new_stack

        return new_stack(self.shape, self.classes, self.recipe, [Member(0)], self.factory)

    def dump(self, model: "StackedNetwork") -> bytes:
        from safetensors.torch import save

        return save({name: each.contiguous().clone() for name, each in model.state_dict().items()})

    def load(self, stored: bytes) -> "StackedNetwork":
        from safetensors.torch import load

        model = self.untrained()
        model.load_state_dict(load(stored))
        return model
