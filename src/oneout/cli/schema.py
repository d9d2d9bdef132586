"""The type and the allowed values of every key. The values themselves are in conf/."""

import math
from dataclasses import dataclass
from typing import Any, get_args

from oneout.cli import checks
from oneout.errors import InputError
from oneout.training.devices import Accelerator
from oneout.training.recipe import Activation, Batches, Norm, OptimiserName

ROBUSTNESS = ("none", "pgd", "trades", "smoothing")
REMEDIES = ("annealed", "selective", "partitioned", "private")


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
    natural_repeats: bool
    recipe: RecipeConfig
    robust: RobustRecipeConfig

    def __post_init__(self) -> None:
        checks.seed("dataset.split_seed", self.split_seed)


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
    groups_are_features: bool
    study: StudyConfig

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.word("dataset.name", self.name)
        checks.positive("dataset", self, "train_rows", "test_rows")
        checks.one_of("dataset.scaling", self.scaling or "standard", ("standard", "minmax"))
        checks.one_of("dataset.pairs", self.pairs or "static", ("redrawn", "static"))


@dataclass
class OwnDataConfig(DataConfig):
    test_share: float
    image_size: int | None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("dataset", self, "image_size")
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
        checks.word("model.name", self.name)
        checks.one_of("model.activation", self.activation, get_args(Activation))
        for key in ("hidden", "filters"):
            if any(not isinstance(width, int) or width < 1 for width in getattr(self, key)):
                raise InputError(
                    f"Each width in model.{key} must be above 0, got {getattr(self, key)}."
                )
        checks.share("model.dropout", self.dropout)


@dataclass
class TrainerConfig:
    max_epochs: int | None
    batch_size: int
    optimiser: str
    learning_rate: float
    weight_decay: float
    adam_epsilon: float
    schedule: str
    averaging: float
    accelerator: str

    def __post_init__(self) -> None:
        checks.positive(
            "trainer", self, "max_epochs", "batch_size", "learning_rate", "adam_epsilon"
        )
        checks.one_of("trainer.optimiser", self.optimiser, get_args(OptimiserName))
        checks.not_negative("trainer", self, "weight_decay")
        if self.weight_decay and self.optimiser != "adam":
            raise InputError("trainer.weight_decay applies only to trainer.optimiser=adam.")
        checks.one_of("trainer.accelerator", self.accelerator, get_args(Accelerator))
        checks.one_of("trainer.schedule", self.schedule, ("constant", "cosine"))
        checks.share("trainer.averaging", self.averaging)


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
        checks.word("robustness.name", self.name)
        if self.objective is None:
            checks.one_of("With no robustness.objective, robustness.name", self.name, ROBUSTNESS)
        elif self.name in ROBUSTNESS:
            raise InputError(
                f"robustness.objective needs a robustness.name other than {self.name}."
            )
        if self.options and self.objective is None:
            raise InputError("robustness.options are for a robustness.objective of your own.")
        checks.one_of("robustness.norm", self.norm, get_args(Norm))
        checks.positive(
            "robustness", self, "radius", "steps", "step_size", "weight", "draws", "variance"
        )
        checks.share("robustness.clean_share", self.clean_share)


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
        checks.one_of("fairness.name", self.name, ("none", "differential", "adversarial"))
        checks.not_negative(
            "fairness", self, "weight", "plain_epochs", "target", "adversary_epochs"
        )
        checks.positive("fairness", self, "adversary_steps")
        if not all(0 < weight < math.inf for weight in self.weights):
            raise InputError(f"Each of fairness.weights must be above 0, got {self.weights}.")


@dataclass
class RemedyConfig:
    name: str
    n_models: int
    alpha: float
    n_parts: int
    epsilon: float
    delta: float
    clip: float
    bounds: list[Any]

    def __post_init__(self) -> None:
        checks.one_of("remedy.name", self.name, ("none", *REMEDIES))
        checks.positive("remedy", self, "n_models", "n_parts", "epsilon", "delta", "clip")
        checks.share("remedy.delta", self.delta)
        self.bounds = list(map(_bounds, self.bounds))


def _bounds(given: Any) -> list[Any]:
    match given:
        case [column, int() | float() as low, int() | float() as high] if 0 < high - low < math.inf:
            return [str(column), low, high]
    raise InputError(f"Each of remedy.bounds must be [COLUMN,LOW,HIGH], got {given}.")


@dataclass
class CommonConfig:
    remedy: RemedyConfig
    fairness: FairnessConfig
    model: ModelConfig
    trainer: TrainerConfig
    robustness: RobustnessConfig
    seed: int
    batches: str
    workers: int | None
    stack_size: int | None
    cluster: str | None
    output_dir: str

    def __post_init__(self) -> None:
        checks.seed("seed", self.seed)
        checks.one_of("batches", self.batches, get_args(Batches))
        checks.positive("", self, "workers", "stack_size")
        if self.remedy.name == "annealed" and self.trainer.schedule != "cosine":
            raise InputError("remedy=annealed needs trainer.schedule=cosine, which it sets itself.")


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
    reference: bool | None
    keep_models: bool
    frozen_unseen: bool
    max_refits: int

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("", self, "max_refits")
