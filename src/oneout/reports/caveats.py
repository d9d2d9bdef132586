"""What keeps an audit's figures from meaning what they seem to."""

from enum import StrEnum
from typing import cast

from oneout.reports import gate, reading, wording
from oneout.reports.columns import leak_sentence
from oneout.summary import Summary


class Void(StrEnum):
    """Why few flips say nothing for a model. Each value completes "it …"."""

    NOT_DEPLOYED = "is not the fitted model that was handed over"
    CONSTANT = "treats nearly everyone alike"
    LEAK = "has a column that gives away the target"


def voids(summary: Summary) -> list[Void]:
    found = {
        Void.NOT_DEPLOYED: wording.differs_from_fitted(summary),
        Void.CONSTANT: summary["nearly_constant"],
        Void.LEAK: bool(wording.leaks_of(summary)),
    }
    return [void for void, applies in found.items() if applies]


def void_sentences(summary: Summary) -> list[str]:
    """Say each as the audit's own report does."""
    return [_said(void, summary) for void in voids(summary)]


def _said(void: Void, summary: Summary) -> str:
    if void == Void.NOT_DEPLOYED:
        return wording.fitted_sentence(summary)
    if void == Void.CONSTANT:
        return wording.headline(cast(Summary, {k: v for k, v in summary.items() if k != "fitted"}))
    if summary.get("columns", {}).get("giveaways"):
        return leak_sentence(summary["columns"]).removeprefix("Warning: ")
    return f"The target is all but given away by {', '.join(wording.leaks_of(summary))}."


def is_remedy_of_fitted(summary: Summary) -> bool:
    """Whether a fitted model was handed over, and a remedy then made another of its recipe."""
    return "fitted" in summary and "remedy" in summary["settings"]


def uncounted(summary: Summary, part: str) -> int:
    """Return the most flips that an exact audit's counts may lack."""
    return summary["shortcut"]["uncounted"][part] if "shortcut" in summary else 0


def warnings_of(summary: Summary) -> list[str]:
    """Return all that a reader of the audit's figures must know, the gravest first."""
    lacking = uncounted(summary, "test")
    is_qualified = is_remedy_of_fitted(summary) or summary.get("fitted", {}).get("differ")
    found = [
        *void_sentences(summary),
        reading.agreement(summary) if is_qualified else "",
        wording.assumption(summary),
        "Its removed rows stayed in the encoding. To really delete them, audit again."
        * wording.keeps_removed_rows(summary),
        f"Its counts may lack up to {lacking:,} flips, too near the cut-off for the bound."
        * bool(lacking),
        reading.collapse(summary) if summary["removals"] else "",
        gate.verdict(summary) if gate.holds_back(summary) else "",
        wording.SMALL_SCALE * (summary["settings"].get("scale") == "small"),
    ]
    return list(filter(None, found))
