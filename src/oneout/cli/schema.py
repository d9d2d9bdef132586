"""The type and the allowed values of every key. The values themselves are in conf/."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from oneout.errors import InputError
from oneout.training.recipe import Batches

SEEDS = 2**32


@dataclass
class DownloadConfig:
    file: str
    url: str
    sha256: str


@dataclass
class RecipeConfig:
    hidden: list[int]
    epochs: int | None
    batch_size: int


@dataclass
class DatasetConfig:
    name: str
    download: DownloadConfig
    train_rows: int
    split_seed: int
    split_file: str | None
    scaling: str
    drop_first_level: bool
    recipe: RecipeConfig

    def __post_init__(self) -> None:
        _seed("dataset.split_seed", self.split_seed)
        _one_of("dataset.scaling", self.scaling, ("standard", "minmax"))


@dataclass
class ModelConfig:
    name: str
    hidden: list[int]

    def __post_init__(self) -> None:
        if not self.name.replace("-", "_").isidentifier():
            raise InputError(f"model.name must be one word, got {self.name!r}.")
        for width in self.hidden:
            _positive("Each width in model.hidden", width)


@dataclass
class TrainerConfig:
    max_epochs: int | None
    batch_size: int
    learning_rate: float
    adam_epsilon: float
    accelerator: str

    def __post_init__(self) -> None:
        if self.max_epochs is not None:
            _positive("trainer.max_epochs", self.max_epochs)
        for key in ("batch_size", "learning_rate", "adam_epsilon"):
            _positive(f"trainer.{key}", getattr(self, key))
        _one_of("trainer.accelerator", self.accelerator, ("cpu", "auto"))


@dataclass
class RobustnessConfig:
    name: str

    def __post_init__(self) -> None:
        _one_of("robustness.name", self.name, ("none",))


@dataclass
class CommonConfig:
    model: ModelConfig
    trainer: TrainerConfig
    seed: int
    batches: str
    workers: int | None
    stack_size: int | None
    output_dir: str

    def __post_init__(self) -> None:
        _seed("seed", self.seed)
        _one_of("batches", self.batches, get_args(Batches))
        for key in ("workers", "stack_size"):
            if getattr(self, key) is not None:
                _positive(key, getattr(self, key))


@dataclass
class Config(CommonConfig):
    dataset: DatasetConfig
    robustness: RobustnessConfig
    loo_index: int | None
    controls: bool


@dataclass
class TableConfig:
    split_seed: int
    test_share: float
    recipe: RecipeConfig

    def __post_init__(self) -> None:
        _seed("dataset.split_seed", self.split_seed)
        if not 0 < self.test_share < 1:
            raise InputError(f"dataset.test_share must lie between 0 and 1, got {self.test_share}.")


@dataclass
class AuditConfig(CommonConfig):
    dataset: TableConfig
    controls: bool | None
    reference: bool
    keep_models: bool


def _positive(key: str, value: float) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"{key} must be a number above 0, got {value}.")


def _seed(key: str, value: int) -> None:
    if not 0 <= value < SEEDS:
        raise InputError(f"{key} must be from 0 to {SEEDS - 1}, got {value}.")


def _one_of(key: str, value: str, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"{key} must be {' or '.join(options)}, got {value}.")
