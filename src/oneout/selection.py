"""The keys of a search's selection.json, and their types. docs/files.md says what each means."""

from collections.abc import Mapping, Sequence
from typing import Generic, NotRequired, TypedDict, TypeVar

from oneout.summary import ComparedGroups, GroupMeasures, Settings, Summary

Model = TypeVar("Model")


class Searched(TypedDict):
    settings: Settings
    rows: dict[str, int]
    audits: dict[str, Summary]


class ChosenModels(TypedDict, Generic[Model]):
    """Only a search for fairness has the last two."""

    typical: Model
    selected: Model | None
    stagewise: NotRequired[Model | None]
    control: NotRequired[Model | None]


class OutcomeShares(TypedDict):
    """A figure is None where it does not suit the decision rule, or no removal was tried."""

    accuracy: float | None
    favourable_rate: float | None
    luf: float | None
    changed: float | None
    certified: float
    referred: float


class StabilityMetrics(OutcomeShares):
    balanced_accuracy: float | None
    auc: float | None
    brier: float | None
    mean_score: float | None
    rmse: float | None
    epsilon: float | None
    nearly_constant: bool
    removals: int


class GroupOutcomes(OutcomeShares):
    group: dict[str, str]
    size: int


class StabilityModel(TypedDict):
    name: str
    dev: StabilityMetrics
    test: StabilityMetrics
    test_groups: list[GroupOutcomes]
    outside_tolerance: NotRequired[list[str]]
    switched: NotRequired[int]


class Nearest(TypedDict):
    name: str
    objections: list[str]


class StabilitySelection(Searched, ChosenModels[StabilityModel]):
    tolerance: dict[str, float]
    folds: int
    candidates: int
    nearest: Nearest | None
    refused: dict[str, str]
    dev_groups: dict[str, list[GroupOutcomes]]


class FairnessMetrics(GroupMeasures):
    accuracy: float
    nearly_constant: bool
    beats_majority: bool


class FairnessModel(TypedDict):
    name: str
    hidden: Sequence[int]
    batch_size: int
    activation: str
    learning_rate: float
    dropout: float
    weight_decay: float
    weight: float
    repeat: int | None
    dev: FairnessMetrics
    test: FairnessMetrics


class GroupErrors(TypedDict):
    group: str
    size: int
    typical: dict[str, int]
    selected: NotRequired[dict[str, int]]
    control: dict[str, int]


class FairnessChoice(ChosenModels[FairnessModel], ComparedGroups):
    """`intervals` are by model or difference, and then by measure."""

    measure: str
    favourable: str
    rows: dict[str, int]
    candidates: dict[str, int]
    qualified: dict[str, int]
    intervals: dict[str, dict[str, list[float] | None]]
    groups: list[GroupErrors]


class Curve(TypedDict):
    name: str
    train: Mapping[str, Sequence[float | None]]
    dev: Mapping[str, Sequence[float | None]]


Curves = TypedDict("Curves", {"epochs": list[int], "without": Curve, "with": Curve})


class FairnessSelection(Searched, FairnessChoice):
    curves: Curves


Selection = StabilitySelection | FairnessSelection
