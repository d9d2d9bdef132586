"""The type and the allowed values of every key. The values themselves are in conf/."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, get_args

from oneout.errors import InputError
from oneout.training.recipe import Activation, Batches, Norm, OptimiserName

SEEDS = 2**32


@dataclass
class DownloadConfig:
    file: str
    url: str | None
    checksum: str
    packaged: str | None = None


@dataclass
class RecipeConfig:
    hidden: list[int]
    filters: list[int]
    dropout: float
    epochs: int | None
    batch_size: int
    optimiser: str
    learning_rate: float


@dataclass
class RobustRecipeConfig:
    norm: str
    radius: float | None
    epochs: int | None
    batch_size: int
    weight: float
    draws: int
    variance: float


@dataclass
class StudyConfig:
    removals: int
    seeds: int
    lone_seeds: int
    models: str


@dataclass
class DataConfig:
    split_seed: int
    recipe: RecipeConfig
    robust: RobustRecipeConfig

    def __post_init__(self) -> None:
        _seed("dataset.split_seed", self.split_seed)


@dataclass
class SourceConfig(DataConfig):
    name: str
    downloads: list[DownloadConfig]
    loader: str | None
    train_rows: int | None
    test_rows: int | None
    split_file: str | None
    scaling: str | None
    drop_first_level: bool | None
    pairs: str | None
    study: StudyConfig

    def __post_init__(self) -> None:
        super().__post_init__()
        _word("dataset.name", self.name)
        _positive("dataset", self, "train_rows", "test_rows")
        _one_of("dataset.scaling", self.scaling or "standard", ("standard", "minmax"))
        _one_of("dataset.pairs", self.pairs or "static", ("redrawn", "static"))


@dataclass
class OwnDataConfig(DataConfig):
    test_share: float
    image_size: int | None

    def __post_init__(self) -> None:
        super().__post_init__()
        _positive("dataset", self, "image_size")
        if not 0 < self.test_share < 1:
            raise InputError(f"dataset.test_share must lie between 0 and 1, got {self.test_share}.")


@dataclass
class ModelConfig:
    name: str
    hidden: list[int]
    filters: list[int]
    dropout: float
    activation: str
    pretrained: DownloadConfig | None

    def __post_init__(self) -> None:
        _word("model.name", self.name)
        _one_of("model.activation", self.activation, get_args(Activation))
        for key in ("hidden", "filters"):
            if any(not isinstance(width, int) or width < 1 for width in getattr(self, key)):
                raise InputError(
                    f"Each width in model.{key} must be above 0, got {getattr(self, key)}."
                )
        if not 0 <= self.dropout < 1:
            raise InputError(f"model.dropout must be from 0 to under 1, got {self.dropout}.")


@dataclass
class TrainerConfig:
    max_epochs: int | None
    batch_size: int
    optimiser: str
    learning_rate: float
    weight_decay: float
    adam_epsilon: float
    accelerator: str

    def __post_init__(self) -> None:
        _positive("trainer", self, "max_epochs", "batch_size", "learning_rate", "adam_epsilon")
        _one_of("trainer.optimiser", self.optimiser, get_args(OptimiserName))
        _not_negative("trainer", self, "weight_decay")
        if self.weight_decay and self.optimiser != "adam":
            raise InputError("trainer.weight_decay applies only to trainer.optimiser=adam.")
        _one_of("trainer.accelerator", self.accelerator, ("cpu", "auto"))


@dataclass
class RobustnessConfig:
    name: str
    norm: str
    radius: float | None
    steps: int
    step_size: float
    clean_share: float
    weight: float
    draws: int
    variance: float
    objective: str | None
    options: dict[str, Any]

    def __post_init__(self) -> None:
        _word("robustness.name", self.name)
        built_in = ("none", "pgd", "trades", "smoothing")
        if self.objective is None:
            _one_of("With no robustness.objective, robustness.name", self.name, built_in)
        elif self.name in built_in:
            raise InputError(
                f"robustness.objective needs a robustness.name other than {self.name}."
            )
        _one_of("robustness.norm", self.norm, get_args(Norm))
        _positive("robustness", self, "radius", "steps", "step_size", "weight", "draws", "variance")
        if not 0 <= self.clean_share < 1:
            raise InputError(
                f"robustness.clean_share must be from 0 to under 1, got {self.clean_share}."
            )


@dataclass
class FairnessConfig:
    name: str
    weight: float
    weights: list[float]
    plain_epochs: int
    target: float
    adversary_epochs: int
    adversary_steps: int

    def __post_init__(self) -> None:
        _one_of("fairness.name", self.name, ("none", "differential", "adversarial"))
        _not_negative("fairness", self, "weight", "plain_epochs", "target", "adversary_epochs")
        _positive("fairness", self, "adversary_steps")
        if not all(0 < weight < math.inf for weight in self.weights):
            raise InputError(f"Each of fairness.weights must be above 0, got {self.weights}.")


@dataclass
class CommonConfig:
    fairness: FairnessConfig
    model: ModelConfig
    trainer: TrainerConfig
    robustness: RobustnessConfig
    seed: int
    batches: str
    workers: int | None
    stack_size: int | None
    output_dir: str

    def __post_init__(self) -> None:
        _seed("seed", self.seed)
        _one_of("batches", self.batches, get_args(Batches))
        _positive("", self, "workers", "stack_size")


@dataclass
class Config(CommonConfig):
    dataset: SourceConfig
    loo_index: int | None
    controls: bool
    scale: str
    experiment: list[str] | None = None


@dataclass
class AuditConfig(CommonConfig):
    dataset: OwnDataConfig
    controls: bool | None
    reference: bool
    keep_models: bool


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
            "batch_size": ("numbers above 0", lambda size: size > 0),
            "activation": ("relu or leaky_relu", lambda name: name in get_args(Activation)),
            "learning_rate": ("numbers above 0", lambda rate: 0 < rate < math.inf),
            "dropout": ("shares from 0 to under 1", lambda rate: 0 <= rate < 1),
            "weight_decay": ("numbers of 0 or more", lambda decay: 0 <= decay < math.inf),
        }
        for key, (rule, holds) in rules.items():
            if not (values := getattr(self, key)) or not all(map(holds, values)):
                raise InputError(f"grid.{key} must list {rule}, got {values}.")


@dataclass
class SearchConfig(CommonConfig):
    dataset: SourceConfig
    goal: str
    strategy: str
    measure: str
    dev_share: float
    test_share: float
    removals: int
    grid: GridConfig

    def __post_init__(self) -> None:
        super().__post_init__()
        _one_of("goal", self.goal, ("fairness",))
        _one_of("strategy", self.strategy, ("full", "stagewise"))
        _one_of("In a search, fairness", self.fairness.name, ("differential", "adversarial"))
        _positive("", self, "dev_share", "test_share", "removals")
        if self.dev_share + self.test_share >= 1:
            raise InputError("dev_share and test_share leave no rows to train on.")
        if not self.fairness.weights:
            raise InputError("fairness.weights is empty, so there is nothing to search.")


def _not_negative(group: str, config: object, *keys: str) -> None:
    for key in keys:
        if not 0 <= (value := getattr(config, key)) < math.inf:
            raise InputError(f"{group}.{key} must be 0 or more, got {value}.")


def _positive(group: str, config: object, *keys: str) -> None:
    for key in keys:
        if (value := getattr(config, key)) is not None and not 0 < value < math.inf:
            raise InputError(f"{group}.{key} must be a number above 0, got {value}.".lstrip("."))


def _word(key: str, value: str) -> None:
    if not value.replace("-", "_").isidentifier():
        raise InputError(f"{key} must be one word, got {value!r}.")


def _seed(key: str, value: int) -> None:
    if not 0 <= value < SEEDS:
        raise InputError(f"{key} must be from 0 to {SEEDS - 1}, got {value}.")


def _one_of(key: str, value: str, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"{key} must be {' or '.join(options)}, got {value}.")
