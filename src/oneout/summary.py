"""The keys of an audit's summary, and their types. docs/files.md says what each means.

They are dictionaries, so that a summary is the same in Python as in summary.json.
"""

from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict, cast

Settings = dict[str, object]
"""The keys that can change a result, with their values, as on the command line."""
Counts = dict[str, int]
"""By part: `all`, `train` and `test`."""


class Shares(TypedDict):
    """An audit always has test rows. Only in a group that has none is `test` None."""

    all: float
    train: float | None
    test: float


class Intervals(TypedDict):
    """The two ends for each of the `Shares`."""

    all: list[float]
    train: list[float] | None
    test: list[float]


CommonestDecision = TypedDict("CommonestDecision", {"class": str, "share": float})
CutOff = TypedDict("CutOff", {"class": str, "probability": float})


class ShortcutAccount(TypedDict):
    bounded: int
    solved: int
    refitted: int
    uncounted: Counts


class Covered(TypedDict, total=False):
    shortcut: ShortcutAccount


class Decided(TypedDict, total=False):
    decision: dict[str, object]
    tied: int


class Band(TypedDict):
    band: str
    size: int
    down: int
    up: int
    to: list[int]


class Scope(Covered, Decided):
    classes: list[str]
    favourable: str | None
    train_rows: int
    test_rows: int
    people: int
    perturbation: NotRequired[str]
    removals: int
    possible_removals: int | None
    exhaustive: bool
    bound: str


class Remedied(TypedDict, total=False):
    certified: Shares
    referred: Shares
    referral_moves: Shares
    changed: Shares
    accuracy_decided: float | None


class Ranked(TypedDict, total=False):
    auc: dict[str, float | None]
    brier: dict[str, float]


class OfTarget(TypedDict, total=False):
    """The first is for classes, and the others for amounts."""

    commonest_decision: CommonestDecision
    rmse: dict[str, float]
    mae: dict[str, float]


class Quality(Remedied, Ranked, OfTarget):
    accuracy: dict[str, float]
    generalisation_error: float | None
    test_labels: list[int] | None
    nearly_constant: bool
    probabilities: bool


class Flipped(TypedDict, total=False):
    flipped: Counts
    luf: Shares
    interval: Intervals
    from_favourable: Counts
    to_favourable: Counts
    to_lower: Counts
    to_higher: Counts


class Group(Flipped, Remedied):
    group: dict[str, str]
    size: Counts


class Reference(Quality, Flipped, Covered, total=False):
    mean_flips: dict[str, float]


class MatchedRemovals(TypedDict):
    count: int
    luf: Shares


class Controls(TypedDict, total=False):
    matched_removals: MatchedRemovals
    controls: dict[str, Shares]
    also_flipped_by_controls: Counts


class Cohort(TypedDict):
    cohort: str
    rows: int
    flips: int
    own: NotRequired[int]
    own_flips: NotRequired[int]


class Unfairness(Flipped, Controls, total=False):
    """A model that was trained alone has none of these."""

    luf_paper: Shares
    interval_paper: Intervals
    largest_change: Shares
    constant_removals: int
    loo_stability: float | None
    mean_flips: dict[str, dict[str, float]]
    discrepancy: dict[str, float | None]
    disagreement: Shares
    groups: list[Group]
    bands: list[Band]
    flip_rate: Shares
    mape: Shares
    instability: Shares
    cohorts: list[Cohort]


class FlipRateBounds(TypedDict):
    low: float
    high: float
    removals: int


class GateVerdict(TypedDict, total=False):
    max_luf: float
    max_flip_rate: float
    flip_rate: FlipRateBounds
    giveaways: list[str]
    passed: bool
    undecided: bool


class Agreement(TypedDict):
    agrees: bool
    differ: int | None
    score_gap: float | None
    differ_by_seed: int
    score_gap_by_seed: float


class ModelFacts(TypedDict):
    has_randomness: bool
    encoded_by_oneout: bool
    has_one_optimum: NotRequired[bool]


class Columns(TypedDict):
    target: str
    features: dict[str, str]
    left_out: dict[str, str]
    giveaways: dict[str, float]
    kept: NotRequired[list[str]]
    notes: list[str]


class PrivacyAccount(TypedDict):
    epsilon: float
    delta: float
    noise_multiplier: float
    sample_rate: float
    steps: int
    luf_bound: float


class UnderAttack(TypedDict):
    accuracy: float
    norm: str
    radius: float
    steps: int
    step_size: float


class PointsRow(TypedDict):
    values: str
    rows: int
    points: float


class Points(TypedDict):
    """A scorecard. Its edges and levels come from the rows, so no summary holds it."""

    base: float
    columns: dict[str, list[PointsRow]]


class Wording(TypedDict):
    noun: str
    unit: str


class About(TypedDict, total=False):
    """What is known of the data and the model, apart from the members' decisions."""

    model: ModelFacts
    frozen: list[str]
    fitted: Agreement
    cut_off: CutOff
    encoded_once: bool
    private: PrivacyAccount
    chosen_by_loss: bool
    no_shortcut: str
    columns: Columns
    commands: dict[str, str]
    under_attack: UnderAttack
    code: str
    data_hash: str
    outside: bool
    environment: dict[str, str]


class GroupRate(TypedDict):
    group: str
    size: int
    rate: float


class Extremes(TypedDict):
    lowest: GroupRate
    highest: GroupRate
    ratio: float
    leaves_out_small: bool


class ComparedGroups(TypedDict):
    splits: dict[str, str]
    small_groups: dict[str, int]
    sized_on: str
    epsilon_between: NotRequired[dict[str, list[str]]]


class GroupMeasures(TypedDict):
    """It also has `delta.SPLIT` and `p_rule.SPLIT` for each split, which `measured` reads."""

    epsilon: float | None
    epsilon_all: float | None


class GroupFairness(GroupMeasures, ComparedGroups):
    favourable: str
    extremes: NotRequired[dict[str, Extremes]]


class Context(TypedDict, total=False):
    """What puts the flips in perspective."""

    fairness: GroupFairness
    beside: dict[str, Reference]
    caused: Counts
    gate: GateVerdict


class Summary(Scope, Quality, Unfairness, Context, About):
    format: int
    kind: str
    settings: Settings
    wording: Wording


def picked(summary: Mapping[str, object], keys: Iterable[str]) -> dict[str, object]:
    """Return those of the keys that the summary has, with their values."""
    return {key: summary[key] for key in keys if key in summary}


def measured(metrics: Mapping[str, object], name: str) -> float | None:
    """Return a measure whose name is known only at run time."""
    return cast(float | None, metrics[name])
