"""The keys of model-comparison.json, which `oneout compare` writes. docs/files.md explains them."""

from typing import TypedDict

from oneout.summary import Summary


class Difference(TypedDict):
    """A model's figure less the first's. It is `clear` if enough people show that it is not 0."""

    value: float
    interval: list[float] | None
    clear: bool


class Measured(TypedDict):
    """Each list has an entry for each model. The first model has no difference."""

    values: list[float | None]
    differences: list[Difference | None]


class Part(TypedDict):
    """The test rows, or a group of them. `other_decision` counts rows, for each model."""

    rows: int
    people: int
    measures: dict[str, Measured]
    other_decision: list[int]


class ComparedGroup(Part):
    group: dict[str, str]


Move = TypedDict("Move", {"from": str, "to": str, "direction": str, "rows": int})


class ComparedModel(TypedDict):
    """`flipped` counts test rows under the shared removals, and may lack up to `uncounted`."""

    name: str
    flipped: int | None
    uncounted: int
    moves: list[Move]
    warnings: list[str]
    audit: Summary


class ComparisonSummary(Part):
    format: int
    kind: str
    models: list[ComparedModel]
    favourable: str | None
    perturbation: str
    removals: int
    bound: str
    notes: list[str]
    groups: list[ComparedGroup]
