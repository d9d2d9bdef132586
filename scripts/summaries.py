"""The committed summaries of the experiments, and how their figures are written."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
REPORTS = ROOT / "reports"
NAMES = {
    "german": "German",
    "adult": "Adult",
    "seizure": "Seizure",
    "fashion_mnist": "Fashion-MNIST",
    "lfw": "LFW",
    "lfw_static": "LFW, static",
    "plane": "100 points",
    "compas": "COMPAS",
    "bank": "Bank",
    "health": "Health",
}
TABLES = ("german", "adult", "seizure")
METHODS = {
    "none": "deep",
    "pgd": "PGD",
    "trades": "TRADES",
    "smoothing": "smoothed",
    "linear": "linear",
}

Summary = dict[str, Any]


class NotRunError(LookupError):
    """No summary is committed for a cell."""


@cache
def stored(path: Path) -> Summary:
    if not path.exists():
        raise NotRunError(path)
    summary: Summary = json.loads(path.read_bytes())
    return summary


def comparison(stage: str) -> Summary:
    section: Summary = stored(REPORTS / "luf" / stage / "report/comparison.json")["datasets"][0]
    return section


def audits(stage: str, **settings: Any) -> list[Summary]:
    """Return a stage's audits that have these settings, each with its curves where it has some."""
    found = []
    for file in sorted((REPORTS / "luf" / stage / "report").rglob("summary.json")):
        summary = stored(file)
        if all(summary["settings"].get(key, "none") == value for key, value in settings.items()):
            rows = [] if file.parent.name == "report" else comparison(stage)["audits"]
            found.append(next((r for r in rows if r["folder"] == file.parent.name), {}) | summary)
    if not found:
        raise NotRunError(stage)
    return found


def stage_of(data: str, experiment: str) -> str:
    """One stage holds every experiment on static pairs."""
    return f"{data}-{'all' if data == 'lfw_static' else experiment}"


def method(data: str, name: str) -> Summary:
    """Return the audit of one of METHODS."""
    stage = stage_of(data, "linear" if data == "lfw" else "robustness")
    model, robustness = ("linear", "none") if name == "linear" else ("deep", name)
    return audits(stage, model=model, robustness=robustness, seed=0)[0]


def search(goal: str, stage: str) -> Summary:
    return stored(REPORTS / goal / stage / "report/summary.json")


def percent(share: float) -> str:
    return f"{share:.{2 if 0 < abs(share) < 0.005 else 1}%}".replace("-", "−")


def with_interval(share: float, ends: Sequence[float]) -> str:
    return f"{percent(share)} ({'–'.join(percent(end)[:-1] for end in ends)})"


def paper_luf(audit: Summary) -> str:
    return with_interval(audit["luf_paper"]["all"], audit["interval_paper"]["all"])


def unseen_luf(audit: Summary) -> str:
    constant = ", nearly constant" if audit["nearly_constant"] else ""
    return with_interval(audit["luf"]["test"], audit["interval"]["test"]) + constant


def scale(audit: Summary) -> str:
    return f"{audit['settings'].get('scale', 'paper')}, {audit['removals']:,}"


def table(header: str, rows: Iterable[Sequence[object]]) -> str:
    titles = header.split(" | ")
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
