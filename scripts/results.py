"""Write the tables of docs/results.md from the summaries in reports/."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from statistics import mean
from typing import Any

import yaml

from oneout.measures.shares import wilson

import luf_claims
from claims import Claim
from fairness_claims import AWARE, FAIRNESS
from summaries import (
    METHODS,
    NAMES,
    REPORTS,
    ROOT,
    TABLES,
    NotRunError,
    Summary,
    audits,
    method,
    paper_luf,
    percent,
    search,
    table,
    unseen_luf,
    with_interval,
)

PAGE = ROOT / "docs/results.md"
Row = list[Any]


def stages(group: str) -> list[str]:
    variables = yaml.safe_load((ROOT / "experiments/dvc.yaml").read_text())["vars"]
    return next(list(each[group]) for each in variables if group in each)


def rows_of(make: Callable[..., Iterable[Row]], cells: Iterable[Any]) -> Iterator[Row]:
    """A cell that was not run has no rows."""
    for cell in cells:
        with suppress(NotRunError):
            yield from list(make(cell))


def claims(listed: Iterable[Claim], header: str = "Claim [test]") -> str:
    rows = (row for claim in listed for row in claim.rows())
    return table(f"{header} | Data | Published | Ours | Scale | Verdict", rows)


def unseen(data: str) -> Iterator[Row]:
    yield [NAMES[data], *(unseen_luf(method(data, name)) for name in METHODS)]


def pgd(setting: tuple[float, float]) -> Iterator[Row]:
    keys = dict(zip(("robustness.step_size", "robustness.clean_share"), setting, strict=True))
    found = audits("german-pgd", **keys)
    accuracies = (
        [a["accuracy"]["test"] for a in found],
        [a["under_attack"]["accuracy"] for a in found],
    )
    constant = sum(audit["nearly_constant"] for audit in found)
    yield [*setting, *map(percent, map(mean, accuracies)), f"{constant} of {len(found)}"]


def exact(model: str) -> Iterator[Row]:
    for stage in ("german-robustness", "german-exact"):
        (audit,) = audits(stage, model=model, robustness="none")
        count = f"{audit['removals']}{', all' * audit['exhaustive']}"
        yield [model, count, audit["flipped"]["test"], unseen_luf(audit), paper_luf(audit)]


def controls(data: str) -> Iterator[Row]:
    (audit,), (held,) = (audits(f"{data}-controls", batches=b) for b in ("reshuffled", "held"))
    found = [(each["luf"], each["mean_flips"]["removal"]) for each in (audit, held)]
    found += [(ever, audit["mean_flips"][name]) for name, ever in audit["controls"].items()]
    rows = audit["test_rows"]
    yield [
        NAMES[data],
        *(f"{percent(ever['test'])} / {percent(mean['test'] / rows)}" for ever, mean in found),
    ]


def outcome(accuracy: float, epsilon: float, audit: Summary) -> str:
    return f"{percent(accuracy)}, {epsilon:.2f}, {unseen_luf(audit)}"


def arbitrary(stage: str) -> Iterator[Row]:
    found, (data, *kind) = search("fairness", stage), stage.split("-")
    if found["selected"] is None:
        return
    models = [
        outcome(found[name]["test"]["accuracy"], found[name]["test"]["epsilon"], audit)
        for name, audit in found["audits"].items()
    ]
    yield [NAMES[data], ", ".join(kind), *models]


def penalties(name: str) -> Iterator[Row]:
    by_weight = defaultdict(list)
    found = audits("compas-penalties", fairness=name)
    for audit in sorted(found, key=lambda a: "dataset.groups_are_features" in a["settings"]):
        figures = outcome(audit["accuracy"]["test"], audit["fairness"]["epsilon"], audit)
        by_weight[audit["settings"].get("fairness.weight", 0)].append(figures)
    return ([name, f"{weight:g}", *by_weight[weight]] for weight in sorted(by_weight))


def remedies(data: str) -> Iterator[Row]:
    for name in ("none", "annealed", "selective", "partitioned", "private"):
        (audit,) = audits(f"{data}-remedies", remedy=name)
        shares = [
            percent(audit[key]["test"]) if key in audit else ""
            for key in ("certified", "referred", "referral_moves")
        ]
        yield [NAMES[data], name, percent(audit["accuracy"]["test"]), unseen_luf(audit), *shares]


def stability(data: str) -> Iterator[Row]:
    found = search("stability", data)
    before, rows = found["typical"]["test"]["luf"], found["rows"]["test"]
    for name in ("typical", "selected"):
        figures = found[name]["test"]
        accuracy = with_interval(figures["accuracy"], wilson(figures["accuracy"], rows))
        others = [percent(figures[key]) for key in ("balanced_accuracy", "favourable_rate")]
        outside = ", ".join(found[name].get("outside_tolerance", [])) or "none"
        gain = [f"{before / figures['luf']:.1f}×", outside] if name == "selected" else ["", ""]
        keys = found[name]["name"] if name == "typical" else f"`{found[name]['name']}`"
        yield [NAMES[data], keys, accuracy, *others, unseen_luf(found["audits"][name]), *gain]


def not_run() -> str:
    folders = {"tables": "luf", "images": "luf", "fairness": "fairness"}
    missing = {
        group: [
            f"`{s}`" for s in stages(group) if not any((REPORTS / folder / s).glob("report/*.json"))
        ]
        for group, folder in folders.items()
    }
    return table(
        "Group | Stages with no summary", ([g, ", ".join(m)] for g, m in missing.items() if m)
    )


def tables() -> dict[str, str]:
    pair = ("german", "adult")
    return {
        "prevalence": claims(luf_claims.PREVALENCE),
        "consistency": claims(luf_claims.CONSISTENCY),
        "linear": claims(luf_claims.LINEAR),
        "robustness": claims(luf_claims.ROBUSTNESS),
        "other sources": claims(luf_claims.OTHER_SOURCES),
        "accuracy": claims(luf_claims.ACCURACY, "Model"),
        "fairness claims": claims(FAIRNESS),
        "aware claims": claims(AWARE),
        "unseen": table(" | ".join(["Data", *METHODS.values()]), rows_of(unseen, TABLES)),
        "exact": table(
            "Model | Removals | New applicants flipped | `luf.test` | `luf_paper.all`",
            rows_of(exact, ("deep", "linear")),
        ),
        "controls": table(
            "Data | Removals | Removals, `held` | Batch orders | Rounding errors | Seeds",
            rows_of(controls, TABLES),
        ),
        "arbitrary": table(
            "Data | Search | Typical: accuracy, ε, LUF | Selected: accuracy, ε, LUF",
            rows_of(arbitrary, stages("fairness")),
        ),
        "penalties": table(
            "`fairness` | λ | Without the groups: accuracy, ε, LUF | Aware: accuracy, ε, LUF",
            rows_of(penalties, ("none", "differential", "adversarial")),
        ),
        "remedies": table(
            "Data | `remedy` | Accuracy | `luf.test` | Certified | Referred | Referral moves",
            rows_of(remedies, pair),
        ),
        "stability": table(
            "Data | Model | Accuracy | Balanced | Favourable | `luf.test` | Cut | Outside",
            rows_of(stability, pair),
        ),
        "pgd": table(
            "`step_size` | `clean_share` | Accuracy | Under attack | Nearly constant",
            rows_of(pgd, [(0.25, 0), (0.01, 0), (0.25, 0.5), (0.25, 0.75), (0.25, 0.9)]),
        ),
        "not run": not_run(),
    }


def filled(page: str) -> str:
    """Replace what stands between each `<!-- table: NAME -->` and `<!-- end -->`."""
    made = tables()
    marks = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marks.sub(lambda match: f"{match[1]}\n{made[match[2]]}\n\n{match[3]}", page)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
