"""The keys of a network's layers and training, to a recipe and back."""

from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import model_validator

from oneout.data.dataset import Dataset
from oneout.data.downloads import Download, check_bytes
from oneout.errors import InputError
from oneout.options import NOT_NEGATIVE, Count, Options, Positive, Share, Word
from oneout.summary import Settings
from oneout.training.devices import Accelerator
from oneout.training.recipe import Activation, Batches, OptimiserName, Recipe, epochs_for

TABLE_STEPS, IMAGE_STEPS = 3_000, 600


class Layers(Options):
    """The config group `model`."""

    name: Word
    hidden: tuple[Count, ...]
    filters: tuple[Count, ...]
    dropout: Share
    activation: Activation
    pretrained: Download | None


class TrainerOptions(Options):
    """The config group `trainer`."""

    max_epochs: Count | None
    batch_size: Count
    optimiser: OptimiserName
    learning_rate: Positive
    weight_decay: Annotated[float, NOT_NEGATIVE]
    adam_epsilon: Positive
    schedule: Literal["constant", "cosine"]
    averaging: Share
    accelerator: Accelerator

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weight_decay and self.optimiser != "adam":
            raise InputError("trainer.weight_decay applies only to trainer.optimiser=adam.")
        return self

    def steps(self, data: Dataset) -> int | None:
        """Return the number of steps that the epochs should come near, unless they are given."""
        return None if self.max_epochs else IMAGE_STEPS if data.image_shape else TABLE_STEPS


def recipe_of(layers: Layers, trainer: TrainerOptions, batches: Batches, data: Dataset) -> Recipe:
    steps = trainer.steps(data) or 0
    recipe = Recipe(
        **{key: value for key, value in layers if key != "name"},
        epochs=trainer.max_epochs or epochs_for(data.train_rows, trainer.batch_size, steps),
        batch_size=trainer.batch_size,
        learning_rate=trainer.learning_rate,
        adam_epsilon=trainer.adam_epsilon,
        batches=batches,
        optimiser=trainer.optimiser,
        weight_decay=trainer.weight_decay,
        annealed=trainer.schedule == "cosine",
        averaging=trainer.averaging,
    )
    name = layers.name
    if not recipe.is_perceptron and data.image_shape is None:
        raise InputError(f"The model {name} has convolutions, and {data.name} has no images.")
    if recipe.pretrained is not None:
        if find_spec("torchvision") is None:
            raise InputError(f"{name} needs torchvision: install oneout's `resnet` extra.")
        check_bytes(recipe.pretrained)
    return recipe


def recipe_settings(recipe: Recipe, data: Dataset, has_layers: bool) -> Settings:
    layers = {
        "model.hidden": list(recipe.hidden),
        **({"model.filters": list(recipe.filters)} if data.image_shape else {}),
        "model.dropout": recipe.dropout,
        "model.activation": recipe.activation,
    }
    return {
        "batches": recipe.batches,
        **(layers if has_layers else {}),
        "trainer.max_epochs": recipe.epochs,
        "trainer.batch_size": recipe.batch_size,
        "trainer.optimiser": recipe.optimiser,
        "trainer.learning_rate": recipe.learning_rate,
        "trainer.weight_decay": recipe.weight_decay,
        "trainer.adam_epsilon": recipe.adam_epsilon,
        **({"trainer.schedule": "cosine"} if recipe.annealed else {}),
        **({"trainer.averaging": recipe.averaging} if recipe.averaging else {}),
    }
