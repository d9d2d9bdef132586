"""The type and the allowed values of each key of the two searches."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, get_args

from oneout.cli import checks
from oneout.cli.schema import REMEDIES, CommonConfig, SourceConfig
from oneout.errors import InputError
from oneout.training.recipe import Activation

POSITIVE = ("numbers above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = ("numbers of 0 or more", lambda value: 0 <= value < math.inf)


@dataclass
class GridConfig:
    hidden: list[list[int]]
    batch_size: list[int]
    activation: list[str]
    learning_rate: list[float]
    dropout: list[float]
    weight_decay: list[float]

    def __post_init__(self) -> None:
        rules: dict[str, tuple[str, Callable[[Any], bool]]] = {
            "hidden": ("lists of widths above 0", lambda widths: all(w > 0 for w in widths)),
            "batch_size": POSITIVE,
            "activation": ("relu or leaky_relu", lambda name: name in get_args(Activation)),
            "learning_rate": POSITIVE,
            "dropout": ("shares from 0 to under 1", lambda rate: 0 <= rate < 1),
            "weight_decay": NOT_NEGATIVE,
        }
        checks.lists("grid", self, rules)


@dataclass
class SearchConfig(CommonConfig):
    dataset: SourceConfig
    goal: str
    strategy: str
    measure: str
    dev_share: float
    test_share: float
    removals: int | str
    grid: GridConfig

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("goal", self.goal, ("fairness", "stability"))
        checks.one_of("In a search for fairness, remedy", self.remedy.name, ("none",))
        checks.one_of("strategy", self.strategy, ("full", "stagewise"))
        checks.one_of("In a search, fairness", self.fairness.name, ("differential", "adversarial"))
        checks.positive("", self, "dev_share", "test_share")
        if self.dev_share + self.test_share >= 1:
            raise InputError("dev_share and test_share leave no rows to train on.")
        if not self.fairness.weights:
            raise InputError("fairness.weights is empty, so there is nothing to search.")


@dataclass
class ToleranceConfig:
    accuracy: float
    balanced_accuracy: float
    favourable_rate: float

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            checks.share(f"tolerance.{key}", value)


@dataclass
class RemedyGridConfig:
    variants: list[str]
    weight_decay: list[float]
    n_parts: list[int]
    n_models: list[int]
    epsilon: list[float]

    def __post_init__(self) -> None:
        rules = dict.fromkeys(("n_parts", "n_models", "epsilon"), POSITIVE)
        checks.lists("grid", self, rules | {"weight_decay": NOT_NEGATIVE})


@dataclass
class StabilityConfig:
    goal: str
    remedies: list[str]
    folds: int
    few_rows: int
    dev_removals: int
    removals: str
    tolerance: ToleranceConfig
    grid: RemedyGridConfig
    variants: dict[str, list[str]]

    def __post_init__(self) -> None:
        checks.lists("", self, {"remedies": (" or ".join(REMEDIES), REMEDIES.__contains__)})
        known = (" or ".join(self.variants), self.variants.__contains__)
        checks.lists("grid", self.grid, {"variants": known})
        checks.positive("", self, "dev_removals")
        if not 2 <= self.folds <= 20:
            raise InputError(f"folds must be from 2 to 20, got {self.folds}.")

    @property
    def settings(self) -> dict[str, Any]:
        keys = ("goal", "remedies", "folds", "few_rows", "dev_removals", "removals")
        groups = {"tolerance": asdict(self.tolerance), "grid": asdict(self.grid)}
        return {key: getattr(self, key) for key in keys} | {
            f"{group}.{key}": value for group in groups for key, value in groups[group].items()
        }
