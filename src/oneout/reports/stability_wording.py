"""The sentences that state the result of a search for stability."""

from collections import defaultdict

from oneout.formatting import percent
from oneout.reports.remedies import guarantees
from oneout.reports.wording import evidence, headline
from oneout.selection import StabilityModel, StabilitySelection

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


def findings(selection: StabilitySelection) -> list[str]:
    return [verdict(selection), *details(selection)]


def verdict(selection: StabilitySelection) -> str:
    if (selected := selection["selected"]) is None:
        return (
            f"No candidate qualified: none of {selection['candidates']:,} was both more stable "
            "than the typical model and as good on the dev rows."
        )
    before, after, rows = selection["typical"]["test"], selected["test"], selection["rows"]["test"]
    audit = selection["audits"]["typical"]
    old, new = (f"{round(figures['changed'] * rows):,}" for figures in (before, after))
    return (
        f"Under {audit['removals']:,} removals, the selected model changes the outcome of {new} of "
        f"{rows:,} new {audit['wording']['noun']}, and the typical one that of {old}"
        f"{'' if audit['exhaustive'] else '; other removals may change more'}. Their accuracies "
        f"are {percent(after['accuracy'])} and {percent(before['accuracy'])}."
    )


def details(selection: StabilitySelection) -> list[str]:
    audits, selected = selection["audits"], selection["selected"]
    constant = [f"The {n} model: {headline(a)}" for n, a in audits.items() if a["nearly_constant"]]
    if selected is None:
        return [
            *constant,
            *_nearest(selection),
            headline(audits["typical"]),
            evidence(audits["typical"]),
            "Next, try a wider tolerance, other values under grid, or a simpler model.",
        ]
    return [
        *constant,
        f"Selected: {selected['name']}",
        evidence(audits["selected"]),
        _on_test(selected),
        *_between_groups(selection["typical"], selected),
        *guarantees(audits["selected"]),
        *_nearest(selection),
    ]


def reasons(selection: StabilitySelection) -> dict[str, list[str]]:
    """Sort the candidates that could not be tried by the reason."""
    names = defaultdict(list)
    for name, reason in selection["refused"].items():
        names[reason].append(name)
    return names


def objections(words: str) -> str:
    return ", ".join(OBJECTIONS[word] for word in words.split())


def _nearest(selection: StabilitySelection) -> list[str]:
    if (nearest := selection["nearest"]) is None:
        return []
    keys = ", ".join(f"tolerance.{name}" for name in nearest["objections"])
    return [f"{nearest['name']} is more stable on the dev rows, but outside {keys}."]


def _between_groups(typical: StabilityModel, selected: StabilityModel) -> list[str]:
    before, after = typical["test"]["epsilon"], selected["test"]["epsilon"]
    if before is None or after is None:
        return []
    return [
        f"The gap between the groups' favourable rates, ε, is {after:.2f} against the typical "
        f"model's {before:.2f}, where 0 is equal. The search does not select on it."
    ]


def _on_test(selected: StabilityModel) -> str:
    if outside := objections(" ".join(selected["outside_tolerance"])):
        return f"On the test rows, which had no say, it is outside the tolerance in {outside}."
    return "On the test rows, which had no say, it is within every tolerance."
