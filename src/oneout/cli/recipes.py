"""A network's recipe, from a config and back to its keys."""

from typing import Any, cast

from oneout.cli.schema import CommonConfig
from oneout.training.recipe import Batches, Recipe, epochs_for


def recipe_of(config: CommonConfig, train_rows: int) -> Recipe:
    return Recipe(
        hidden=tuple(config.model.hidden),
        epochs=config.trainer.max_epochs or epochs_for(train_rows, config.trainer.batch_size),
        batch_size=config.trainer.batch_size,
        learning_rate=config.trainer.learning_rate,
        adam_epsilon=config.trainer.adam_epsilon,
        batches=cast(Batches, config.batches),
    )


def recipe_settings(recipe: Recipe) -> dict[str, Any]:
    return {
        "batches": recipe.batches,
        "model.hidden": list(recipe.hidden),
        "trainer.max_epochs": recipe.epochs,
        "trainer.batch_size": recipe.batch_size,
        "trainer.learning_rate": recipe.learning_rate,
        "trainer.adam_epsilon": recipe.adam_epsilon,
    }
