"""Each claim of the two papers, with the test that decides whether it holds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from oneout.measures.shares import wilson
from oneout.reports.fairness_wording import is_fairer, is_free
from oneout.reports.published import LUF, TABLE_2

from summaries import (
    METHODS,
    NAMES,
    REPORTS,
    TABLES,
    NotRunError,
    Summary,
    audits,
    comparison,
    method,
    paper_luf,
    percent,
    scale,
    search,
    with_interval,
)

ALL = (*TABLES, "fashion_mnist", "lfw")
ROBUST = ALL[:-1]

Finding = tuple[str, str, bool]
"""Our figure, the scale that it was measured at, and whether the claim's test passes."""


class Claim(NamedTuple):
    text: str
    data: str
    published: str
    find: Callable[[], Finding]

    def row(self) -> list[str]:
        try:
            ours, size, holds = self.find()
        except NotRunError:
            ours, size, holds = "", "", False
        # A small run is shown, but cannot test what the paper says of a large one.
        is_tested = size and not size.startswith("small")
        verdict = ("holds" if holds else "**does not hold**") if is_tested else "not run"
        return [self.text, NAMES.get(self.data, self.data), self.published, ours, size, verdict]


def luf(audit: Summary) -> float:
    return float(audit["luf_paper"]["all"])


def accuracy_claims() -> Iterator[Claim]:
    def find(data: str, name: str, published: float) -> Finding:
        audit = method(data, name)
        ours = audit["accuracy"]["test"]
        low, high = ends = wilson(ours, audit["test_rows"])
        figures = f"{with_interval(ours, ends)} / {percent(audit['generalisation_error'])}"
        figures += ", nearly constant" * audit["nearly_constant"]
        return figures, scale(audit), low - 0.01 <= published <= high + 0.01

    for data, cells in TABLE_2.items():
        for (name, title), cell in zip(METHODS.items(), cells, strict=True):
            if cell is not None:
                published = " / ".join(map(percent, cell))
                yield Claim(title, data, published, partial(find, data, name, cell[0]))


def _size(data: str, name: str, published: float) -> Finding:
    audit = method(data, name)
    return paper_luf(audit), scale(audit), 1 / 1.5 <= luf(audit) / published <= 1.5


def _against_deep(data: str, name: str, test: Callable[[float, float], bool]) -> Finding:
    audit, deep = method(data, name), method(data, "none")
    figures = f"{paper_luf(audit)}, {luf(audit) / luf(deep):.1f}×"
    constant = ", nearly constant" * audit["nearly_constant"]
    return figures + constant, scale(audit), test(luf(audit), luf(deep))


def _confident(data: str, name: str, level: float, test: Callable[[float], bool]) -> Finding:
    """The curve has 21 even levels of confidence, from none to the most."""
    audit = method(data, name)
    share = audit["curve"][round(40 * level)] / max(audit["curve"][0], 1e-12)
    return f"{percent(share)} of the flipped", scale(audit), test(share)


def _every_removal(data: str) -> Finding:
    audit = method(data, "none")
    flips = audit["removal_flips"]
    return f"{min(flips):,} to {max(flips):,} people", scale(audit), min(flips) > 0


def _persists(data: str, varied: str) -> Finding:
    found = audits(f"{data}-{varied}")
    low, high = min(found, key=luf), max(found, key=luf)
    return f"{paper_luf(low)} to {paper_luf(high)}", scale(low), luf(low) > luf(high) / 4


def _architecture(data: str, model: str, test: Callable[[float], bool]) -> Finding:
    (other,), (deep,) = (audits(f"{data}-architectures", model=m) for m in (model, "deep"))
    return (
        f"{paper_luf(other)} against {percent(luf(deep))}",
        scale(other),
        test(luf(other) - luf(deep)),
    )


def _source(data: str, varied: str, test: Callable[[float, float], bool]) -> Finding:
    stage = f"{data}-arbitrariness"
    (audit,), section = audits(stage), comparison(stage)
    share, rows = section[varied][0]["flipped"]["all"], audit["train_rows"] + audit["test_rows"]
    figures = f"{with_interval(share, wilson(share, rows))} against {percent(luf(audit))}"
    return figures, scale(audit), test(share, luf(audit))


def _unpredicted() -> Finding:
    german, adult = (method(data, "none") for data in ("german", "adult"))
    is_better = adult["accuracy"]["test"] > german["accuracy"]["test"]
    is_better &= adult["generalisation_error"] < german["generalisation_error"]
    figures = f"{paper_luf(adult)} against {paper_luf(german)}"
    return figures, scale(adult), is_better and luf(adult) > luf(german)


def _boundary() -> Finding:
    (audit,) = audits("plane-boundary")
    share = audit["luf"]["test"]
    return f"{percent(share)} of the plane", scale(audit), share > 1 / audit["train_rows"]


def luf_claims() -> Iterator[Claim]:
    def each(
        text: str,
        sets: tuple[str, ...],
        published: str,
        find: Callable[..., Finding],
        *more: object,
    ) -> Iterator[Claim]:
        return (Claim(text, data, published, partial(find, data, *more)) for data in sets)

    for (data, name), (share, words) in LUF.items():
        text = f"LUF of the {METHODS[name]} model [within 1.5×]"
        yield from each(text, (data,), words, _size, name, share)
    yield Claim(
        "More accuracy, more rows and a lower generalisation error do not mean less LUF",
        "Adult, German",
        "10% against 7%",
        _unpredicted,
    )
    yield from each("Every removal flips someone", ALL, "all", _every_removal)
    sure = "Decisions of 90% confidence flip too [a tenth of the flipped]"
    yield from each(
        sure, ("german", "seizure", *ALL[3:]), "many", _confident, "none", 0.4, lambda s: s >= 0.1
    )
    yield from each(
        "But not on Adult [under a tenth]",
        ("adult",),
        "few",
        _confident,
        "none",
        0.4,
        lambda s: s < 0.1,
    )
    yield from each(
        "Linear models have much less [half]",
        ROBUST,
        "much less",
        _against_deep,
        "linear",
        lambda a, b: a <= b / 2,
    )
    yield from each(
        "But not on faces [over half]",
        ("lfw",),
        "no less",
        _against_deep,
        "linear",
        lambda a, b: a > b / 2,
    )
    yield from each(
        "They flip nobody beyond 0.1 from the boundary",
        (*TABLES, "lfw"),
        "none",
        _confident,
        "linear",
        0.1,
        lambda s: s == 0,
    )
    for name, sets in (("pgd", ("adult", "fashion_mnist")), ("trades", ROBUST[1:])):
        yield from each(
            f"{METHODS[name]} nearly triples LUF [2.25× or more]",
            ("german",),
            "nearly 3×",
            _against_deep,
            name,
            lambda a, b: a >= 2.25 * b,
        )
        yield from each(
            f"{METHODS[name]} about doubles it [1.5× or more]",
            sets,
            "about 2×",
            _against_deep,
            name,
            lambda a, b: a >= 1.5 * b,
        )
    yield from each(
        "PGD does not worsen it [1.1× at most]",
        ("seizure",),
        "1× at most",
        _against_deep,
        "pgd",
        lambda a, b: a <= 1.1 * b,
    )
    yield from each(
        "Smoothing moves it by under a point",
        ROBUST,
        "under 1 point",
        _against_deep,
        "smoothing",
        lambda a, b: abs(a - b) < 0.01,
    )
    for varied, noun in (("seeds", "seed"), ("architectures", "architecture")):
        yield from each(
            f"No {noun} makes it go away [a quarter of the highest]",
            ALL,
            "none does",
            _persists,
            varied,
        )
    yield from each(
        "A deeper model raises it [5 points]",
        ("adult",),
        "by nearly 10 points",
        _architecture,
        "three_layer",
        lambda d: d >= 0.05,
    )
    yield from each(
        "A shallow model lowers it", ("german",), "lower", _architecture, "shallow", lambda d: d < 0
    )
    yield from each(
        "A shallow model raises it",
        ("seizure",),
        "higher",
        _architecture,
        "shallow",
        lambda d: d > 0,
    )
    for text, data, model in (
        ("No dropout", "fashion_mnist", "no_dropout"),
        ("Twice the filters", "lfw", "doubled"),
    ):
        yield from each(
            f"{text} raises it [5 points]",
            (data,),
            "by nearly 10 points",
            _architecture,
            model,
            lambda d: d >= 0.05,
        )
    yield from each(
        "100 seeds flip more than 100 removals",
        ("german", "fashion_mnist"),
        "more",
        _source,
        "seeds",
        lambda a, b: a > b,
    )
    yield from each(
        "100 seeds flip fewer", ("adult", "seizure"), "fewer", _source, "seeds", lambda a, b: a < b
    )
    yield from each(
        "Other architectures alone flip many [1%]",
        ALL,
        "many",
        _source,
        "architectures",
        lambda a, _: a >= 0.01,
    )
    yield Claim(
        "One point moves the boundary far from it [more than its 1% share]",
        "100 points",
        "a picture",
        _boundary,
    )


def _qualified(stage: str, fewest: int) -> Finding:
    found = search("fairness", stage)
    counts, size = found["qualified"], found["candidates"]["fair"]
    return (
        f"{counts['fair']} of {size}, and {counts['control']} controls",
        "paper",
        counts["fair"] >= fewest,
    )


def _lasts(stage: str) -> Finding:
    found = search("fairness", stage)
    if found["selected"] is None:
        return "none selected", "paper", False
    before, after = (found[name]["test"]["epsilon"] for name in ("typical", "selected"))
    ends = " to ".join(f"{end:+.2f}" for end in found["intervals"]["selected - typical"]["epsilon"])
    lasts = is_fairer(found, "typical") and is_fairer(found, "control") and is_free(found)
    return f"ε {after - before:+.2f} ({ends})".replace("-", "−"), "paper", lasts


def _overfits_less(stage: str) -> Finding:
    curves = search("fairness", stage)["curves"]
    without, penalised = (
        curves[n]["dev"]["loss"][-1] - curves[n]["train"]["loss"][-1] for n in ("without", "with")
    )
    return f"{penalised:.4f} against {without:.4f}".replace("-", "−"), "paper", penalised < without


def fairness_claims() -> Iterator[Claim]:
    for data in ("compas", "adult", "bank", "health"):
        for penalty in ("differential", "adversarial"):
            full, staged = f"{data}-{penalty}-full", f"{data}-{penalty}-stagewise"
            yield Claim(
                f"Full search, {penalty}: many are fairer for free [10]",
                data,
                "many",
                partial(_qualified, full, 10),
            )
            best = full if (REPORTS / "fairness" / full / "report").exists() else staged
            yield Claim(f"Stage-wise, {penalty}: some are", data, "a few", partial(_staged, best))
            yield Claim(
                f"The {penalty} gain is real [beyond luck on the test rows]",
                data,
                "often",
                partial(_lasts, best),
            )
            yield Claim(
                f"The {penalty} penalty reduces overfitting [dev less training loss]",
                data,
                "it does",
                partial(_overfits_less, best),
            )
    yield Claim(
        "Equally accurate models share their errors out differently",
        "compas",
        "they can",
        partial(_shared_out, "compas-differential-full"),
    )


def _shared_out(stage: str) -> Finding:
    found = search("fairness", stage)
    if found["selected"] is None:
        return "none selected", "paper", False
    changes = [g["selected"]["errors"] - g["typical"]["errors"] for g in found["groups"]]
    more, fewer = (sum(max(sign * change, 0) for change in changes) for sign in (1, -1))
    return (
        f"{more} more errors in some groups, {fewer} fewer in others",
        "paper",
        min(more, fewer) > 0,
    )


def _staged(stage: str) -> Finding:
    """A full search holds the stage-wise one."""
    chosen = search("fairness", stage)["stagewise"]
    return "none" if chosen is None else f"λ = {chosen['weight']:g} is", "paper", chosen is not None
