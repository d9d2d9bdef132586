"""The learner for built-in networks. Only a process that trains or scores imports torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.fingerprints import code_fingerprint
from oneout.learners.protocol import Advance, Scores
from oneout.members import Member
from oneout.training.recipe import Recipe

if TYPE_CHECKING:
    from oneout.models.perceptron import PerceptronStack


@dataclass(frozen=True)
class NetworkLearner:
    """Trains all the members that it is given inside one Lightning fit."""

    recipe: Recipe

    # Smaller stacks pay more of Lightning's cost for each step; larger ones spill the CPU's cache.
    stack_size = 26
    libraries = ("numpy", "pytorch-lightning", "torch")

    def identity(self) -> Any:
        code = code_fingerprint("members", "models", "training", "learners/network")
        return {"recipe": asdict(self.recipe), "code": code}

    def fit(
        self, data: Dataset, members: Sequence[Member], advance: Advance
    ) -> list["PerceptronStack"]:
        from oneout.training.fit import fit_stack

        one_epoch = len(members) / self.recipe.epochs
        return fit_stack(data, self.recipe, members, lambda: advance(one_epoch))

    def score(self, model: "PerceptronStack", features: NDArray[np.float32]) -> Scores:
        from oneout.training.fit import score_people

        return score_people(model, features)
