"""A network's recipe, robustness, fairness and remedy, from a config and back to its keys."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from oneout.cli.schema import AuditConfig, CommonConfig
from oneout.data.dataset import Dataset
from oneout.data.downloads import Download, check_bytes
from oneout.engine.pool import Resources
from oneout.errors import InputError
from oneout.learners.user_code import Factory
from oneout.methods.fairness import Fairness
from oneout.methods.network import Network
from oneout.methods.placing import placed
from oneout.methods.remedy import Remedy
from oneout.methods.robustness import Robustness
from oneout.training.devices import CPU, Accelerator, Device
from oneout.training.recipe import Activation, Batches, OptimiserName, Recipe, epochs_for

TABLE_STEPS, IMAGE_STEPS = 3_000, 600


def recipe_of(config: CommonConfig, data: Dataset) -> Recipe:
    model, trainer = config.model, config.trainer
    recipe = Recipe(
        hidden=tuple(model.hidden),
        epochs=trainer.max_epochs or epochs_for(data.train_rows, trainer.batch_size, _steps(data)),
        batch_size=trainer.batch_size,
        learning_rate=trainer.learning_rate,
        adam_epsilon=trainer.adam_epsilon,
        batches=cast(Batches, config.batches),
        optimiser=cast(OptimiserName, trainer.optimiser),
        dropout=model.dropout,
        activation=cast(Activation, model.activation),
        weight_decay=trainer.weight_decay,
        annealed=trainer.schedule == "cosine",
        averaging=trainer.averaging,
        filters=tuple(model.filters),
        pretrained=None if model.pretrained is None else Download(**asdict(model.pretrained)),
    )
    if not recipe.is_perceptron and data.image_shape is None:
        raise InputError(f"The model {model.name} has convolutions, and {data.name} has no images.")
    if recipe.pretrained is not None:
        if find_spec("torchvision") is None:
            raise InputError(f"{model.name} needs torchvision: install oneout's `resnet` extra.")
        check_bytes(recipe.pretrained)
    return recipe


def _steps(data: Dataset) -> int:
    return IMAGE_STEPS if data.image_shape else TABLE_STEPS


def recipe_settings(recipe: Recipe, data: Dataset) -> dict[str, Any]:
    layers = {
        "model.hidden": list(recipe.hidden),
        **({"model.filters": list(recipe.filters)} if data.image_shape else {}),
        "model.dropout": recipe.dropout,
        "model.activation": recipe.activation,
    }
    return {
        "batches": recipe.batches,
        **({} if recipe.pretrained else layers),
        "trainer.max_epochs": recipe.epochs,
        "trainer.batch_size": recipe.batch_size,
        "trainer.optimiser": recipe.optimiser,
        "trainer.learning_rate": recipe.learning_rate,
        "trainer.weight_decay": recipe.weight_decay,
        "trainer.adam_epsilon": recipe.adam_epsilon,
        **({"trainer.schedule": "cosine"} if recipe.annealed else {}),
        **({"trainer.averaging": recipe.averaging} if recipe.averaging else {}),
    }


def network_settings(network: Network, data: Dataset) -> dict[str, Any]:
    settings = recipe_settings(network.recipe, data) | network.fairness.settings
    if network.steps is not None and network.remedy.name == "partitioned":
        settings["trainer.max_epochs"] = None
    return settings | network.remedy.settings


def remedy_of(config: CommonConfig) -> Remedy:
    return Remedy.of(**asdict(config.remedy))


def resources_of(config: CommonConfig, devices: Iterable[Device]) -> Resources:
    is_on_gpu = any(device.is_gpu for device in devices)
    return Resources(config.workers, config.stack_size, config.cluster, is_on_gpu)


def network_of(
    name: str,
    config: CommonConfig,
    data: Dataset,
    folder: Path,
    factory: Callable[[int, int], Any] | None = None,
) -> Network:
    """A user's objective is looked for in the folder."""
    robust: dict[str, Any] = asdict(config.robustness)
    robust["objective"] = robust["objective"] and Factory.named(robust["objective"], folder)
    fairness = Fairness(**{k: v for k, v in asdict(config.fairness).items() if k != "weights"})
    network = Network(
        name,
        recipe_of(config, data),
        Robustness(**robust),
        fairness,
        remedy_of(config),
        CPU,
        factory,
        steps=None if config.trainer.max_epochs else _steps(data),
        frozen_unseen=isinstance(config, AuditConfig) and config.frozen_unseen,
    )
    return placed(network, cast(Accelerator, config.trainer.accelerator), data)


def refuse_idle(given: Iterable[str], used: Collection[str]) -> None:
    """A key for a method or a kind of data that is not in use would be ignored in silence."""
    optional = (
        "robustness.",
        "fairness.",
        "remedy.",
        "model.",
        "dataset.scaling",
        "dataset.drop_first_level",
        "dataset.pairs",
    )
    always = (
        "robustness.name",
        "robustness.norm",
        "robustness.radius",
        "robustness.options",
        "model.name",
        "remedy.name",
    )
    for key in given:
        if key.startswith(optional) and key not in (*used, *always) and "pretrained" not in key:
            raise InputError(
                f"The key {key} applies to no data set, model or method in this command."
            )
