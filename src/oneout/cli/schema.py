"""The type and the allowed values of every key. The values themselves are in conf/."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, get_args

from oneout.errors import InputError
from oneout.training.recipe import Batches, Norm, OptimiserName

SEEDS = 2**32


@dataclass
class DownloadConfig:
    file: str
    url: str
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
    train_rows: int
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
    pretrained: DownloadConfig | None

    def __post_init__(self) -> None:
        _word("model.name", self.name)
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
    adam_epsilon: float
    accelerator: str

    def __post_init__(self) -> None:
        _positive("trainer", self, "max_epochs", "batch_size", "learning_rate", "adam_epsilon")
        _one_of("trainer.optimiser", self.optimiser, get_args(OptimiserName))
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
class CommonConfig:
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
    experiment: list[str] | None


@dataclass
class AuditConfig(CommonConfig):
    dataset: OwnDataConfig
    controls: bool | None
    reference: bool
    keep_models: bool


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
