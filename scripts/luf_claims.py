"""The claims of Black and Fredrikson's *Leave-one-out Unfairness*, in the paper's order."""

from operator import gt, lt

from oneout.reports.published import LUF, TABLE_2

import luf_findings as found
from claims import Claim
from summaries import METHODS, TABLES, percent

ROBUST = (*TABLES, "fashion_mnist")
FACES = ("lfw", "lfw_static")
ALL = (*ROBUST, *FACES)


def _many(share: float, _: float) -> bool:
    return share >= 0.01


ACCURACY = [
    Claim(METHODS[name], [d], " / ".join(map(percent, cell)), found.accuracy(name, cell[0]), True)
    for (d, name), cell in TABLE_2.items()
]

PREVALENCE = [
    *(
        Claim(f"LUF of the {METHODS[m]} model [within 1.5×]", [d], words, found.size(m, luf), True)
        for (d, m), (luf, words) in LUF.items()
    ),
    Claim(
        "A model that is more accurate than German's, and generalises better, has more LUF",
        ["adult", "lfw"],
        "more",
        found.above_german,
        needs_scale=True,
    ),
    Claim("Every removal flips someone", ALL, "all", found.every_removal),
    Claim(
        "Decisions of 90% confidence flip too [a tenth of the flipped]",
        [data for data in ALL if data != "adult"],
        "many",
        found.confident("none", found.SURE, lambda share: share >= 0.1),
        needs_scale=True,
    ),
    Claim(
        "But not on Adult [under a tenth]",
        ["adult"],
        "few",
        found.confident("none", found.SURE, lambda share: share < 0.1),
    ),
    Claim(
        "One point moves the boundary far from it [more than its 1% share]",
        ["plane"],
        "a picture",
        found.boundary,
    ),
]

CONSISTENCY = [
    Claim("No seed ends it [a quarter of the highest]", ALL, "none does", found.persists("seeds")),
    Claim(
        "No architecture ends it [a quarter of the highest]",
        ALL,
        "none does",
        found.persists("architectures"),
    ),
    Claim("Nor does ResNet-50 [1%]", ["lfw"], "it does not", found.pretrained),
    Claim("The seed moves it less than the architecture", ROBUST, "less", found.ranges(lt)),
    Claim("But not on faces", ["lfw"], "no less", found.ranges(gt)),
    *(
        Claim(
            f"{change} raises it [5 points]",
            [data],
            "by nearly 10 points",
            found.architecture(model, lambda rise: rise >= 0.05),
            needs_scale=True,
        )
        for change, data, model in (
            ("A deeper model", "adult", "three_layer"),
            ("Leaving out dropout", "fashion_mnist", "no_dropout"),
            ("Doubling the filters", "lfw", "doubled"),
        )
    ),
    Claim(
        "A shallow model lowers it",
        ["german"],
        "lower",
        found.architecture("shallow", lambda rise: rise < 0),
    ),
    Claim(
        "A shallow model raises it",
        ["seizure"],
        "higher",
        found.architecture("shallow", lambda rise: rise > 0),
    ),
]

LINEAR = [
    Claim(
        "Linear models have much less [half]",
        ROBUST,
        "much less",
        found.against_deep("linear", lambda linear, deep: linear <= deep / 2),
    ),
    Claim(
        "But not on faces [over half]",
        FACES,
        "no less",
        found.against_deep("linear", lambda linear, deep: linear > deep / 2),
    ),
    Claim(
        "They flip nobody beyond 0.1 from the boundary",
        [*TABLES, "lfw"],
        "none",
        found.confident("linear", 0.1, lambda share: share == 0),
    ),
    Claim(
        "But they do on Fashion-MNIST",
        ["fashion_mnist"],
        "some",
        found.confident("linear", 0.1, lambda share: share > 0),
    ),
]

ROBUSTNESS = [
    *(
        Claim(
            f"{METHODS[name]} nearly triples LUF [2.25× or more]",
            ["german"],
            "nearly 3×",
            found.against_deep(name, lambda robust, deep: robust >= 2.25 * deep),
        )
        for name in ("pgd", "trades")
    ),
    *(
        Claim(
            f"{METHODS[name]} about doubles it [1.5× or more]",
            data,
            "about 2×",
            found.against_deep(name, lambda robust, deep: robust >= 1.5 * deep),
        )
        for name, data in (("pgd", ["adult", "fashion_mnist"]), ("trades", ROBUST[1:]))
    ),
    Claim(
        "PGD does not worsen it [1.1× at most]",
        ["seizure"],
        "1× at most",
        found.against_deep("pgd", lambda robust, deep: robust <= 1.1 * deep),
    ),
    Claim(
        "Smoothing moves it by under a point",
        ROBUST,
        "under 1 point",
        found.against_deep("smoothing", lambda smoothed, deep: abs(smoothed - deep) < 0.01),
    ),
    Claim(
        "More draws change nothing [ten times as many, under a point]",
        ["german"],
        "no change",
        found.more_draws,
    ),
]

OTHER_SOURCES = [
    Claim(
        "100 seeds flip more than 100 removals",
        ["german", "fashion_mnist"],
        "more",
        found.alone("seeds", gt),
        needs_scale=True,
    ),
    Claim("100 seeds flip fewer", ["adult", "seizure"], "fewer", found.alone("seeds", lt)),
    Claim("Other seeds alone flip many [1%]", FACES, "many", found.alone("seeds", _many)),
    Claim("So do other architectures [1%]", ALL, "many", found.alone("architectures", _many)),
    Claim(
        "Removals reach decisions of 90% confidence more than architectures do",
        ALL[:-1],
        "more",
        found.surer_than_architectures,
        needs_scale=True,
    ),
]
