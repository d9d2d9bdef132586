"""The learner for networks. Only a process that trains or scores imports torch."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from oneout.data.dataset import Dataset, Features
from oneout.errors import InputError
from oneout.fingerprints import code_fingerprint
from oneout.learners.protocol import Advance, Pilot
from oneout.learners.user_code import UserCode, code_loaded_since
from oneout.measures.decisions import Prediction, decide
from oneout.members import Control, Member
from oneout.training.recipe import Recipe

if TYPE_CHECKING:
    from oneout.models.stack import StackedNetwork


@dataclass(frozen=True)
class NetworkLearner:
    """Trains all the members that it is given inside one Lightning fit.

    A `factory` of torch modules takes the place of the recipe's perceptron.
    """

    recipe: Recipe
    features: int
    classes: int
    factory: Callable[[int, int], Any] | None = None
    code: UserCode = field(default_factory=UserCode)

    @property
    def stack_size(self) -> int:
        # Smaller stacks pay more of Lightning's cost for each step; larger ones spill the cache.
        return 26 if self.factory is None else 8

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("numpy", "pytorch-lightning", "torch", *self.code.libraries)

    def identity(self) -> Any:
        code = code_fingerprint("members", "models", "training", "learners/network")
        factory = getattr(self.factory, "__qualname__", str(self.factory))
        return [asdict(self.recipe), code, factory, self.code.identity()]

    def fit(
        self, data: Dataset, members: Sequence[Member], advance: Advance
    ) -> list["StackedNetwork"]:
        from oneout.training.fit import fit_stack

        one_epoch = len(members) / self.recipe.epochs
        return fit_stack(data, self.recipe, members, lambda: advance(one_epoch), self.factory)

    def predict(self, model: "StackedNetwork", features: Features) -> Prediction:
        from oneout.training.fit import score_people

        scores = score_people(model, features)
        return Prediction(scores, decide(scores))

    def dump(self, model: "StackedNetwork") -> bytes:
        from safetensors.torch import save

        return save(
            {name: tensor.clone().contiguous() for name, tensor in model.state_dict().items()}
        )

    def load(self, stored: bytes) -> "StackedNetwork":
        from safetensors.torch import load

        from oneout.training.fit import new_stack

        model = new_stack(self.features, self.classes, self.recipe, [Member(0)], self.factory)
        model.load_state_dict(load(stored))
        return model.eval()

    def pilot(self, data: Dataset, seed: int) -> Pilot:
        """Train one epoch of a stack of baselines, which must all come out the same."""
        import oneout.training.fit  # noqa: F401 (its imports are not the user's, and take no time)

        loaded, brief = set(sys.modules), replace(self, recipe=replace(self.recipe, epochs=1))
        (first,) = brief.fit(data, [Member(seed)], lambda _: None)
        expected = self.predict(first, data.features).scores
        start = time.perf_counter()
        *_, last = brief.fit(data, [Member(seed)] * self.stack_size, lambda _: None)
        seconds = (time.perf_counter() - start) * self.recipe.epochs / self.stack_size
        if not np.array_equal(self.predict(last, data.features).scores, expected, equal_nan=True):
            raise InputError(
                "Two trainings of the network with one seed gave different scores. It draws from a "
                "generator other than torch's own, or its copies share a layer or other state."
            )
        learner = replace(self, code=code_loaded_since(loaded, self.factory))
        return Pilot(learner, seconds, len(self.dump(first)), tuple(Control), is_random=True)
