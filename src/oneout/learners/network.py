"""The learner for networks. Only a process that trains or scores imports torch."""

import json
import math
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from oneout.data.dataset import Dataset, Features
from oneout.fingerprints import code_fingerprint
from oneout.learners.protocol import SHARED_CODE, Advance
from oneout.learners.scoring import Plain, Raw, Scoring
from oneout.learners.user_code import Factory, UserCode
from oneout.measures.decisions import Prediction, decide
from oneout.members import Member
from oneout.models.blocks import stack_step
from oneout.training.devices import CPU, Device
from oneout.training.recipe import Penalty, Recipe

if TYPE_CHECKING:
    from oneout.models.stack import StackedNetwork
    from oneout.training.objectives import Objective

CODE = ("data/images/pairs", "models", "training", "learners/network", "learners/scoring")
LARGEST_STACK = 4_000_000
"""The most numbers in a stack's batch, and in its weights."""
FASTEST_STACK = 26
"""Smaller stacks pay more of Lightning's overhead per step; larger ones spill the CPU cache."""
TIMED_SECONDS = 0.15
TIMED_PASSES, PERCEPTRON_PASSES = 20_000, 2_000_000


@dataclass(frozen=True)
class Method:
    """A training method: a factory of objectives, and the options to call it with."""

    factory: Factory
    options: Mapping[str, Any]

    def objective(self) -> "Objective":
        from oneout.training.objectives import checked
        from oneout.training.robust import Pgd, Trades

        made: Objective = self.factory(**self.options)
        # The fast path knows the built-in ones by their type.
        return made if isinstance(made, Pgd | Trades) else checked(made)


@dataclass(frozen=True)
class NetworkLearner:
    """Trains all the members that it is given inside one Lightning fit.

    `shape` is the shape of one row. With no `classes`, it predicts a standardised amount.
    A `factory` of torch modules replaces the recipe's network, and a `method` replaces the
    cross-entropy. `probe` is a hash of the scores that a user's code gave in the preflight check,
    which also counts its `weights`.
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
    device: Device = CPU
    weights: int = LARGEST_STACK // 8

    model_ending = "safetensors"

    @property
    def is_perceptron(self) -> bool:
        return self.recipe.stacks_with(self.factory)

    @property
    def stack_size(self) -> int:
        if not self.is_perceptron:
            most = FASTEST_STACK if len(self.shape) == 1 else 1
            return int(np.clip(LARGEST_STACK // self.weights, 1, most))
        if self.device.is_gpu:
            return self.device.slots(self.recipe, self.shape)
        fastest = FASTEST_STACK - FASTEST_STACK % self.stack_step
        features = math.prod(self.shape)
        largest = max(self.recipe.batch_size * features, self.recipe.weights(features))
        return max(min(fastest, LARGEST_STACK // largest), 2)

    @property
    def stack_step(self) -> int:
        if not self.is_perceptron:
            return 1
        return self.stack_size if self.device.is_gpu else stack_step(self.recipe.batch_size)

    @property
    def libraries(self) -> tuple[str, ...]:
        vision = ["torchvision"] if self.recipe.pretrained else []
        return (
            "numba",
            "llvmlite",
            "numpy",
            "pytorch-lightning",
            "torch",
            *vision,
            *self.code.libraries,
        )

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
        steps = self.recipe.steps(data.train_rows)
        return self.fit_steps(data, members, lambda taken: advance(taken / steps))

    def fit_steps(
        self,
        data: Dataset,
        members: Sequence[Member],
        advance: Callable[[int], None],
        most_batches: int | None = None,
    ) -> list["StackedNetwork"]:
        """Like `fit`, but `advance` gets the steps taken, summed over the members."""
        from oneout.training.fit import fit_stack
        from oneout.training.objectives import cross_entropy, squared_error

        plain = cross_entropy if self.classes else squared_error
        objective = self.method.objective() if self.method else plain
        return fit_stack(
            data,
            self.recipe,
            members,
            advance,
            self.factory,
            objective,
            most_batches,
            self.penalty,
            self.device,
        )

    def predict(self, model: "StackedNetwork", features: Features) -> Prediction:
        scores = (self.scoring if self.classes else Raw())(model, features)
        return Prediction(scores, decide(scores))

    def scored_by(self, scoring: Scoring) -> "NetworkLearner":
        return replace(self, scoring=scoring)

    def workload(self, train_rows: int) -> Hashable:
        recipe = replace(self.recipe, learning_rate=0, weight_decay=0, annealed=False)
        methods = (
            self.factory,
            self.method and self.method.factory,
            self.penalty and self.penalty.name,
        )
        sizes = (train_rows.bit_length(), math.prod(self.shape).bit_length())
        return repr((recipe, methods, self.scoring, sizes))

    def seconds(self, data: Dataset, stack: int) -> float:
        return (_training_seconds(self, data, stack) if stack else 0) + _scoring_seconds(self, data)

    def untrained(self) -> "StackedNetwork":
        from oneout.training.networks import new_stack

        network = new_stack(self.shape, self.classes, self.recipe, [Member(0)], self.factory)
        return network.to(self.device.kind)

    def dump(self, model: "StackedNetwork", notes: dict[str, str] | None = None) -> bytes:
        from safetensors.torch import save

        weights = model.state_dict().items()
        return save({name: each.cpu().contiguous().clone() for name, each in weights}, notes)

    def load(self, stored: bytes) -> "StackedNetwork":
        from safetensors.torch import load

        model = self.untrained()
        model.load_state_dict(load(stored))
        return model


def notes_of(stored: bytes) -> dict[str, str]:
    """Return the notes that `dump` got. safetensors itself reads them only from a file."""
    header = json.loads(stored[8 : 8 + int.from_bytes(stored[:8], "little")])
    return dict(header.get("__metadata__", {}))


class _TimedError(Exception):
    """Ends a fit that has run for long enough to be timed."""


def _training_seconds(learner: NetworkLearner, data: Dataset, stack: int) -> float:
    """Estimate one member's share of a whole stack's training."""
    times: list[float] = []
    steps: list[int] = []

    def advance(taken: int) -> None:
        times.append(time.perf_counter())
        steps.append(taken)
        if times[-1] - times[0] > TIMED_SECONDS:
            raise _TimedError

    # The penalty starts at once, and without the adversary's warm-up epochs.
    penalty = learner.penalty and replace(learner.penalty, plain_epochs=0, adversary_epochs=0)
    with suppress(_TimedError):
        replace(learner, penalty=penalty).fit_steps(data, [Member(0)] * stack, advance)
    step = float(np.median(np.diff(times) / steps[1:])) if len(times) > 1 else 0
    return step * learner.recipe.steps(data.train_rows)


def _scoring_seconds(learner: NetworkLearner, data: Dataset) -> float:
    from oneout.training.scoring import chunk_rows

    network, passes = learner.untrained(), TIMED_PASSES
    if learner.is_perceptron:
        # Its passes are so quick that compiling them, or drawing their noise, would swamp a few.
        learner.predict(network, data.features[:1])
        passes = PERCEPTRON_PASSES
    rows = max(passes // learner.scoring.passes, 1)
    sample = data.features[: min(rows, chunk_rows(data.features))]
    start = time.perf_counter()
    learner.predict(network, sample)
    return (time.perf_counter() - start) * len(data.labels) / len(sample)
