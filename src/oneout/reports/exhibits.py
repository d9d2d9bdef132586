"""The keys of oneout-exhibits.json: what a local report shows of the data itself."""

from typing import TypedDict

from oneout.summary import Points


class Portraits(TypedDict, total=False):
    """The flipped person and the removed one, as images or by column."""

    pictures: list[str]
    values: dict[str, list[str]]


class Example(Portraits):
    id: str
    label: str
    decision: str
    score: float
    without: str
    decision_without: str
    score_without: float


class Boundary(TypedDict):
    points: list[list[float]]
    labels: list[int]
    removed: int
    grids: list[list[list[float]]]


class Resampled(TypedDict):
    """Some unseen people's scores or amounts: the baseline's, and as [resample, person]."""

    baseline: list[float]
    resamples: list[list[float]]


class Exhibits(TypedDict, total=False):
    examples: list[Example]
    boundary: Boundary
    resampled: Resampled
    points: Points
