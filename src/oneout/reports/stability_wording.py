"""The sentences that state the result of a search for stability."""

from collections import defaultdict

from oneout.reports.remedies import guarantees
from oneout.reports.wording import Summary, evidence, headline, percent

OBJECTIONS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "favourable_rate": "favourable rate",
    "nearly_constant": "one outcome for nearly everyone",
    "no_more_stable": "no more stable",
}
COLUMNS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "favourable_rate": "Favourable rate",
    "luf": "LUF",
    "changed": "Changed",
    "certified": "Certified",
    "referred": "Referred",
}


def findings(selection: Summary) -> list[str]:
    return [verdict(selection), *details(selection)]


def verdict(selection: Summary) -> str:
    if (selected := selection["selected"]) is None:
        return (
            f"No candidate qualified: none of {selection['candidates']:,} was both more stable "
            "than the typical model and as good on the dev rows."
        )
    before, after, rows = selection["typical"]["test"], selected["test"], selection["rows"]["test"]
    counts = [round(figures["changed"] * rows) for figures in (before, after)]
    return (
        f"With the selected model, {counts[1]:,} of {rows:,} new "
        f"{selection['audits']['typical']['wording']['noun']} change their outcome under some "
        f"removal, against {counts[0]:,} with the typical one. Accuracy goes from "
        f"{percent(before['accuracy'])} to {percent(after['accuracy'])}."
    )


def details(selection: Summary) -> list[str]:
    audits, selected = selection["audits"], selection["selected"]
    constant = [f"The {n} model: {headline(a)}" for n, a in audits.items() if a["nearly_constant"]]
    if selected is None:
        return [*constant, headline(audits["typical"]), evidence(audits["typical"])]
    return [
        *constant,
        f"Selected: {selected['name']}",
        evidence(audits["selected"]),
        _on_test(selected),
        *guarantees(audits["selected"]),
    ]


def reasons(selection: Summary) -> dict[str, list[str]]:
    """Sort the candidates that could not be tried by the reason."""
    names = defaultdict(list)
    for name, reason in selection["refused"].items():
        names[reason].append(name)
    return names


def objections(words: str) -> str:
    return ", ".join(OBJECTIONS[word] for word in words.split())


def _on_test(selected: Summary) -> str:
    if outside := objections(" ".join(selected["outside_tolerance"])):
        return f"On the test rows, which had no say, it is outside the tolerance in {outside}."
    return "On the test rows, which had no say, it is within every tolerance."
