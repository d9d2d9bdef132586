"""The sentences on what a remedy guarantees, and on what to try next."""

import math

from oneout.formatting import percent
from oneout.reports.columns import leak_flags
from oneout.reports.wording import Summary

SCORE = "oneout score FOLDER FILE --out decisions.csv"
SHARES = {
    "certified": "Certified: proved to survive every removal",
    "referred": "Referred",
    "referral_moves": "Moved between a decision and a referral",
}


def model_name(summary: Summary) -> str:
    settings = summary["settings"]
    return ", ".join(str(settings[key]) for key in ("model", "remedy") if key in settings)


def guarantees(summary: Summary) -> list[str]:
    """Say what the audited remedy promises, and what it does not."""
    if "certified" in summary:
        return _partitioned(summary)
    if "referred" in summary:
        return _selective(summary)
    if "private" in summary:
        return _private(summary["private"])
    if summary["settings"].get("remedy") == "annealed":
        return [
            "The model is annealed: its learning rate falls to zero as it trains. That proves "
            "nothing, so only the removals that this audit tries speak for it."
        ]
    return []


def next_step(summary: Summary) -> tuple[str, str]:
    """Return a piece of advice, and the command that it leads to, if there is one."""
    # The audits of a search for fairness have a table and its models, but no command of their own.
    commands = summary.get("commands", {"score": SCORE} if "columns" in summary else {})
    remedy = summary["settings"].get("remedy")
    if summary["nearly_constant"]:
        cure = {"partitioned": "a lower remedy.n_parts", "private": "a larger remedy.epsilon"}
        otherwise = "more epochs, other features, or a --threshold that suits a rare outcome"
        return f"First make the model tell people apart: try {cure.get(remedy, otherwise)}.", ""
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
    if summary.get("outside"):
        return (
            "For decisions with a proof, train a vote:",
            "oneout.PartitionedClassifier(estimator)",
        )
    if "commands" in summary:
        return "To compare more stable models, run the same command with:", "remedy=annealed"
    return "For decisions with a proof, audit a vote:", 'oneout.audit(…, remedy="partitioned")'


def _simpler(summary: Summary) -> str:
    logistic = summary.get("beside", {}).get("logistic")
    if logistic is None or logistic["nearly_constant"] or "columns" not in summary:
        return ""
    is_as_good = logistic["accuracy"]["test"] >= summary["accuracy"]["test"]
    is_steadier = logistic["flipped"]["test"] < summary["flipped"]["test"]
    better = is_as_good and is_steadier
    return "--model logistic is as accurate here, and steadier. " if better else ""


def _partitioned(summary: Summary) -> list[str]:
    share, wording = summary["certified"]["test"], summary["wording"]
    parts = summary["settings"]["remedy.n_parts"]
    return [
        f"The model is a vote of {parts}, each trained on its own part of the rows. "
        f"{percent(share)} of new {wording['noun']} are certified: it is proved that none of the "
        f"{summary['possible_removals']:,} possible removals flips them, so the exact LUF is at "
        f"most {percent(1 - share)}.",
        "The proof takes the number of parts, the list of classes and the list of columns with "
        "their types as fixed beforehand.",
    ]


def _selective(summary: Summary) -> list[str]:
    decided, settings = summary["accuracy_decided"], summary["settings"]
    rest = "" if decided is None else f"; among the rest, the accuracy is {percent(decided)}"
    return [
        f"The model is a vote of {settings['remedy.n_models']}, each with its own seed. "
        f"{percent(summary['referred']['test'])} of new {summary['wording']['noun']} are referred, "
        f"as those do not agree enough about them. Referrals "
        f"count as errors{rest}. This proves nothing about removals."
    ]


def _private(account: Summary) -> list[str]:
    budget = f"ε = {account['epsilon']:.3g} and δ = {account['delta']:g}"
    bound = (
        f"So over its noise, no removal changes anyone's chance of a decision by more than "
        f"{percent(account['luf_bound'])}."
        if account["luf_bound"] < 1
        else "From ε = 0.69 on, that gives no bound on LUF."
        if account["epsilon"] > math.log(2 - account["delta"])
        else "That gives no bound on LUF here, as a removal can take away a whole batch and so "
        "change the sampling rate. Another trainer.batch_size avoids that."
    )
    return [
        f"Training is differentially private at {budget}. {bound} The flips here are one seed's.",
        "The bound takes the number of batches, the columns' types and the list of classes "
        "as public. The seed is known, so this bounds instability and promises no privacy.",
    ]
