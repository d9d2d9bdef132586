"""The keys and the model of an audit of a user's data, on the command line or in Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from oneout.cli.configs import compose_as
from oneout.cli.recipes import recipe_settings
from oneout.cli.schema import AuditConfig
from oneout.errors import InputError
from oneout.learners.built_in import NAMES
from oneout.learners.user_code import Factory
from oneout.studies.own.model import ModelChoice
from oneout.training.recipe import Recipe


def audit_config(overrides: Sequence[str]) -> AuditConfig:
    return compose_as(AuditConfig, "audit", overrides)


def named_model(name: str, recipe: Recipe, folder: Path) -> ModelChoice:
    """Return a built-in model, or the estimator of a `module:factory` that lies in the folder."""
    if ":" in name:
        factory = Factory.named(name, folder)
        return ModelChoice(str(factory), factory=factory)
    if name not in ("network", *NAMES):
        known = ", ".join(("network", *NAMES))
        raise InputError(f"The model must be {known} or module:factory; got {name}.")
    return ModelChoice(name, recipe if name == "network" else None)


def model_settings(model: ModelChoice, config: AuditConfig, keys: Iterable[str]) -> dict[str, Any]:
    """Return the keys that can change the model's results. A given key that cannot is refused."""
    idle: tuple[str, ...] = ()
    if model.recipe is None:
        idle = ("batches", "model", "trainer", "dataset.recipe")
    elif model.factory is not None:
        idle = ("model", "dataset.recipe.hidden")
    if unused := [key for key in keys if key.startswith(idle)]:
        raise InputError(f"The key {unused[0]} does not apply to the model {model.name}.")
    network = {} if model.recipe is None else recipe_settings(model.recipe)
    settings = {"dataset.split_seed": config.dataset.split_seed, **network}
    return {key: value for key, value in settings.items() if not key.startswith(idle)}
