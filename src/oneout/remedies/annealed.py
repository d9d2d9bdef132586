"""A learning rate that falls to zero, so that the last batches decide little."""

from collections.abc import Mapping

from oneout.config import Keys
from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.remedies.base import Grid, Remedy
from oneout.summary import Summary


class Annealed(Remedy):
    needs_gradients = True

    def applied(self, model: Model, data: Dataset) -> Model:
        if isinstance(model, Network) and not model.recipe.annealed:
            raise InputError("remedy=annealed needs trainer.schedule=cosine, which it sets itself.")
        return model

    @classmethod
    def candidates(cls, grid: Grid, variants: Mapping[str, Keys]) -> list[Keys]:
        return [
            {**variants[str(variant)], "trainer.weight_decay": decay}
            for variant in grid["variants"]
            for decay in grid["weight_decay"]
        ]

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        return [
            "The model is annealed: its learning rate falls to zero as it trains. That proves "
            "nothing, so only the removals that this audit tries speak for it."
        ]
