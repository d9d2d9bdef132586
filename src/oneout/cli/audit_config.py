"""The keys and the model of an audit of a user's data, on the command line or in Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.cli.configs import compose_as
from oneout.cli.recipes import network_of, network_settings, refuse_idle, remedy_of
from oneout.cli.schema import AuditConfig
from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.findings.gate import Gate
from oneout.learners.built_in import NAMES
from oneout.learners.user_code import Factory
from oneout.methods.estimator import Estimator
from oneout.methods.network import Network
from oneout.methods.rules import Model
from oneout.runner.planning import AuditOptions, first_removals


def audit_config(overrides: Sequence[str], for_images: bool = False) -> AuditConfig:
    return compose_as(AuditConfig, "audit_images" if for_images else "audit", overrides)


@dataclass(frozen=True)
class Scope:
    """How many removals to try, and the limits of any gate."""

    removals: int | str | None = None
    max_luf: float | None = None
    max_flip_rate: float | None = None

    @property
    def is_gated(self) -> bool:
        return self.max_luf is not None or self.max_flip_rate is not None


def options_of(
    config: AuditConfig,
    scope: Scope,
    data: Dataset,
    threshold: float | None,
    keeps_models: bool = False,
    giveaways: Iterable[str] = (),
) -> AuditOptions:
    gate, most = None, config.max_refits if scope.removals is None else None
    if scope.is_gated:
        gate = Gate(scope.max_luf, scope.max_flip_rate, most, tuple(giveaways))
    usual = first_removals(scope.removals, data)[: most if gate else None]
    extras = (config.controls, config.reference)
    return AuditOptions(usual, config.seed, *extras, threshold, keeps_models, gate)


def named_model(name: str, config: AuditConfig, data: Dataset, folder: Path) -> Model:
    """Return a built-in model, or the estimator of a `module:factory` that lies in the folder."""
    if ":" in name:
        factory = Factory.named(name, folder)
        return Estimator(str(factory), factory, None, remedy_of(config), config.frozen_unseen)
    if name not in ("network", *NAMES):
        known = ", ".join(("network", *NAMES))
        raise InputError(f"The model must be {known} or module:factory; got {name}.")
    if name != "network":
        return Estimator(name, remedy=remedy_of(config))
    return network_of(
        name if config.model.name == "deep" else config.model.name, config, data, folder
    )


def model_settings(
    model: Model, config: AuditConfig, data: Dataset, keys: Iterable[str]
) -> dict[str, Any]:
    """Return the keys that can change the model's results. A given key that cannot is refused."""
    idle: tuple[str, ...] = (
        "batches",
        "model",
        "trainer",
        "robustness",
        "fairness",
        "dataset.recipe",
        "dataset.robust",
    )
    settings = {"dataset.split_seed": config.dataset.split_seed, **model.remedy.settings}
    settings |= {"frozen_unseen": True} if config.frozen_unseen else {}
    settings |= {"dataset.natural_repeats": True} if config.dataset.natural_repeats else {}
    if isinstance(model, Network):
        idle = () if model.factory is None else ("model", "dataset.recipe.hidden")
        settings |= network_settings(model, data)
        settings |= model.robustness.settings if model.robustness.name != "none" else {}
    if unused := [key for key in keys if key.startswith(idle)]:
        raise InputError(f"The key {unused[0]} does not apply to the model {model.name}.")
    refuse_idle(keys, settings)
    return {key: value for key, value in settings.items() if not key.startswith(idle)}
