"""The figures that test the claims of *Leave-one-out Unfairness*.

Each function takes a claim's terms, and returns what makes its finding on a data set.
"""

from collections.abc import Callable, Sequence

from oneout.measures.shares import wilson

from claims import Finding
from summaries import (
    Summary,
    audits,
    comparison,
    method,
    paper_luf,
    percent,
    scale,
    stage_of,
    with_interval,
)

Find = Callable[[str], Finding]
Test = Callable[[float], bool]
Comparison = Callable[[float, float], bool]
SURE = 0.4
"""The confidence of a score of 90%."""


def accuracy(name: str, published: float) -> Find:
    def find(data: str) -> Finding:
        audit = method(data, name)
        ours = audit["accuracy"]["test"]
        low, high = ends = wilson(ours, audit["test_rows"])
        figures = f"{with_interval(ours, ends)} / {percent(audit['generalisation_error'])}"
        holds = low - 0.01 <= published <= high + 0.01
        return Finding(figures + _constant(audit), scale(audit), holds)

    return find


def size(name: str, published: float) -> Find:
    def find(data: str) -> Finding:
        audit = method(data, name)
        return Finding(paper_luf(audit), scale(audit), 1 / 1.5 <= _luf(audit) / published <= 1.5)

    return find


def above_german(data: str) -> Finding:
    """The model is more accurate than German's, generalises better, and yet has more LUF."""
    audit, german = method(data, "none"), method("german", "none")
    is_better = audit["accuracy"]["test"] > german["accuracy"]["test"]
    is_better &= audit["generalisation_error"] < german["generalisation_error"]
    figures = f"{paper_luf(audit)} against {percent(_luf(german))}"
    return Finding(figures, scale(audit), is_better and _luf(audit) > _luf(german))


def every_removal(data: str) -> Finding:
    audit = method(data, "none")
    flips = audit["removal_flips"]
    counts = " to ".join(dict.fromkeys(f"{end:,}" for end in (min(flips), max(flips))))
    return Finding(f"{counts} rows", scale(audit), min(flips) > 0)


def confident(name: str, level: float, test: Test) -> Find:
    def find(data: str) -> Finding:
        audit = method(data, name)
        share = _above(audit["curve"], level)
        return Finding(f"{percent(share)} of the flipped", scale(audit), test(share))

    return find


def against_deep(name: str, test: Comparison) -> Find:
    def find(data: str) -> Finding:
        audit, deep = method(data, name), _luf(method(data, "none"))
        figures = f"{paper_luf(audit)}, {_luf(audit) / deep:.1f}×{_constant(audit)}"
        return Finding(figures, scale(audit), test(_luf(audit), deep))

    return find


def more_draws(data: str) -> Finding:
    few, many = sorted(audits(f"{data}-draws"), key=lambda a: a["settings"]["robustness.draws"])
    figures = f"{paper_luf(many)} against {percent(_luf(few))}"
    return Finding(figures, scale(many), abs(_luf(many) - _luf(few)) < 0.01)


def persists(varied: str) -> Find:
    def find(data: str) -> Finding:
        low, high = _extremes(data, varied)
        figures = f"{paper_luf(low)} to {paper_luf(high)}"
        return Finding(figures, scale(low), _luf(low) > _luf(high) / 4)

    return find


def pretrained(data: str) -> Finding:
    (audit,) = audits(f"{data}_resnet-resnet")
    return Finding(paper_luf(audit), scale(audit), _luf(audit) >= 0.01)


def ranges(test: Comparison) -> Find:
    """Compare how far LUF ranges over the seeds, and over the architectures."""

    def find(data: str) -> Finding:
        ends = [_extremes(data, varied) for varied in ("seeds", "architectures")]
        seeds, models = (_luf(high) - _luf(low) for low, high in ends)
        figures = f"{100 * seeds:.1f} points against {100 * models:.1f}"
        return Finding(figures, scale(ends[0][0]), test(seeds, models))

    return find


def architecture(model: str, test: Test) -> Find:
    """`test` gets the rise over the deep model's LUF."""

    def find(data: str) -> Finding:
        (other,), (deep,) = (audits(f"{data}-architectures", model=m) for m in (model, "deep"))
        figures = f"{paper_luf(other)} against {percent(_luf(deep))}"
        return Finding(figures, scale(other), test(_luf(other) - _luf(deep)))

    return find


def alone(varied: str, test: Comparison) -> Find:
    """Compare the share that seeds or architectures flip, with nothing removed, with the LUF."""

    def find(data: str) -> Finding:
        audit, family = method(data, "none"), _family(data, varied)
        share, rows = family["flipped"]["all"], audit["train_rows"] + audit["test_rows"]
        figures = f"{with_interval(share, wilson(share, rows))} against {percent(_luf(audit))}"
        return Finding(figures, scale(audit), test(share, _luf(audit)))

    return find


def surer_than_architectures(data: str) -> Finding:
    audit = method(data, "none")
    ours, theirs = (_above(each["curve"], SURE) for each in (audit, _family(data, "architectures")))
    figures = f"{percent(ours)} of the flipped, against {percent(theirs)}"
    return Finding(figures, scale(audit), ours > theirs)


def boundary(data: str) -> Finding:
    (audit,) = audits(f"{data}-boundary")
    share = audit["luf"]["test"]
    return Finding(f"{percent(share)} of the plane", scale(audit), share > 1 / audit["train_rows"])


def _luf(audit: Summary) -> float:
    return float(audit["luf_paper"]["all"])


def _constant(audit: Summary) -> str:
    return ", nearly constant" if audit["nearly_constant"] else ""


def _above(curve: Sequence[float], level: float) -> float:
    """Return the share of the flipped at a level or above.

    A level is a distance from ½. With many classes, it stands for a gap that is twice as large.
    """
    return curve[round(2 * level * (len(curve) - 1))] / curve[0] if curve[0] else 0


def _extremes(data: str, varied: str) -> tuple[Summary, Summary]:
    fixed = {"model": "deep"} if varied == "seeds" else {"seed": 0}
    found = audits(stage_of(data, varied), **fixed)
    deep = [audit for audit in found if audit["settings"]["model"] != "linear"]
    return min(deep, key=_luf), max(deep, key=_luf)


def _family(data: str, varied: str) -> Summary:
    family: Summary = comparison(stage_of(data, "arbitrariness"))[varied][0]
    return family
