"""The sentences on what a remedy guarantees, and on what to try next."""

from oneout.remedies import REMEDIES
from oneout.remedies.base import Remedy
from oneout.reports.columns import leak_flags
from oneout.summary import Summary

SCORE = "oneout score FOLDER FILE --out decisions.csv"
SHARES = {
    "certified": "Certified: proved to survive every removal",
    "referred": "Referred",
    "referral_moves": "Moved between a decision and a referral",
}


def model_name(summary: Summary) -> str:
    settings = summary["settings"]
    return ", ".join(str(settings[key]) for key in ("model", "remedy") if key in settings)


def remedy_of(summary: Summary) -> type[Remedy]:
    return REMEDIES[str(summary["settings"].get("remedy", "none"))]


def guarantees(summary: Summary) -> list[str]:
    return remedy_of(summary).guarantee(summary)


def next_step(summary: Summary) -> tuple[str, str]:
    """Return a piece of advice, and the command that it leads to, if there is one."""
    # In release 0.1, the audits of a search for fairness list no commands.
    commands = summary.get("commands", {"score": SCORE} if "columns" in summary else {})
    remedy = summary["settings"].get("remedy")
    if summary["nearly_constant"]:
        cure = (
            remedy_of(summary).if_constant
            if summary["classes"]
            else "other features, or a smaller --within"
        )
        return f"First make the model tell people apart: try {cure}.", ""
    if summary.get("columns", {}).get("giveaways") and "audit" in commands:
        advice = "Unless what gives away the target is known in time, audit without it:"
        return (
            advice,
            f"{commands['audit']} {leak_flags('--drop', summary['columns']['giveaways'])}",
        )
    is_settled = remedy or not summary["flipped"]["test"] or "search" not in commands
    if is_settled and "score" in commands:
        advice = "To see which decisions about a FILE of new people flip:"
        return advice, commands["score"]
    if "search" in commands:
        advice = "To look for a more stable model that is as good:"
        return _simpler(summary) + advice, commands["search"]
    if "decision" in summary and "commands" not in summary and not summary.get("outside"):
        return "To see which decisions about new people flip:", "audit.score(X)"
    if "decision" in summary:
        return "Look at the people who flip, and audit a simpler or more regularised model.", ""
    if summary.get("outside"):
        return (
            "For decisions with a proof, train a vote:",
            "oneout.PartitionedClassifier(estimator)",
        )
    if "commands" in summary:
        return "To compare more stable models, run the same command with:", "remedy=annealed"
    if remedy or not summary["flipped"]["test"]:
        return "To see which decisions about new people flip:", "audit.score(X)"
    return "To look for a more stable model that is as good:", "oneout.search(…)"


def _simpler(summary: Summary) -> str:
    logistic = summary.get("beside", {}).get("logistic")
    if logistic is None or logistic["nearly_constant"] or "columns" not in summary:
        return ""
    is_as_good = logistic["accuracy"]["test"] >= summary["accuracy"]["test"]
    is_steadier = logistic["flipped"]["test"] < summary["flipped"]["test"]
    better = is_as_good and is_steadier
    return "--model logistic is as accurate here, and steadier. " if better else ""
