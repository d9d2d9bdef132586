"""The keys of comparison.json, and their types. docs/files.md says what each means."""

from typing import NotRequired, TypedDict

from oneout.summary import (
    Agreement,
    GroupFairness,
    Intervals,
    PrivacyAccount,
    Settings,
    Shares,
    UnderAttack,
    Wording,
)


class Published(TypedDict):
    accuracy: float
    generalisation_error: float
    luf_paper: str | None


class Copied(TypedDict, total=False):
    """What a row takes from an audit's summary, in this order."""

    settings: Settings
    removals: int
    bound: str
    nearly_constant: bool
    constant_removals: int
    accuracy: dict[str, float]
    generalisation_error: float | None
    under_attack: UnderAttack
    luf: Shares
    luf_paper: Shares
    interval: Intervals
    largest_change: Shares
    loo_stability: float | None
    fairness: GroupFairness
    certified: Shares
    referred: Shares
    referral_moves: Shares
    private: PrivacyAccount
    code: str
    frozen: list[str]
    fitted: Agreement
    chosen_by_loss: bool
    encoded_once: bool


class Row(Copied):
    folder: str
    label: str
    published: Published | None
    curve: NotRequired[list[float]]
    removal_flips: NotRequired[list[int]]


class Randomised(TypedDict):
    seeds: int
    luf_paper: Shares
    chance: Shares


class Family(TypedDict):
    """Audits that differ in only the seed, or only the architecture."""

    label: str
    values: list[int | str]
    folders: list[str]
    flipped: Shares
    curve: list[float]
    randomised: NotRequired[Randomised]


# A key with a dot needs the functional form.
Source = TypedDict("Source", {"dataset": str | None, "dataset.pairs": str | None})


class Section(Source):
    """The audits of one data set and split."""

    scale: str
    classes: list[str]
    train_rows: int
    test_rows: int
    test_labels: list[int] | None
    wording: Wording
    confidence: list[float]
    audits: list[Row]
    seeds: list[Family]
    architectures: list[Family]


class Comparison(TypedDict):
    format: int
    kind: str
    datasets: list[Section]
