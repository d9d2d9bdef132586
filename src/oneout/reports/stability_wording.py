"""The sentences that state the result of a search for stability."""

from collections import defaultdict

from oneout.formatting import amount, percent
from oneout.reports.remedies import guarantees
from oneout.reports.wording import evidence, headline, is_overshadowed, scored_class
from oneout.selection import StabilityModel, StabilitySelection
from oneout.summary import measured

LISTED_GROUPS = 8
OBJECTIONS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "favourable_rate": "favourable rate",
    "auc": "AUC",
    "brier": "Brier score",
    "rmse": "RMSE",
    "dropped": "dropped early, as it could not win",
    "nearly_constant": "one outcome for nearly everyone",
    "no_more_stable": "no more stable",
}
COLUMNS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "favourable_rate": "Favourable rate",
    "auc": "AUC",
    "brier": "Brier score",
    "mean_score": "Mean score",
    "rmse": "RMSE",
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
    audits, rows = selection["audits"], selection["rows"]["test"]
    old, new = (
        round((each["test"]["changed"] or 0) * rows) for each in (selection["typical"], selected)
    )
    people, tried = (
        f"{rows:,} new {audits['typical']['wording']['noun']}",
        audits["typical"]["removals"],
    )
    if audits["selected"]["removals"] != tried:
        return (
            f"The search chose {selected['name']}. Under all "
            f"{audits['selected']['removals']:,} removals, it changes the outcome of exactly "
            f"{new:,} of {people}. The typical model changes that "
            f"of at least {old:,}, under a sample of only {tried:,}."
        )
    return (
        f"The search chose {selected['name']}. Under {tried:,} removals, it changes the outcome of "
        f"{new:,} of {people}, and the typical model that of {old:,}"
        f"{'' if audits['typical']['exhaustive'] else '; other removals may change more'}."
    )


def details(selection: StabilitySelection) -> list[str]:
    audits, selected = selection["audits"], selection["selected"]
    constant = [f"The {n} model: {headline(a)}" for n, a in audits.items() if is_overshadowed(a)]
    if selected is None and audits["typical"]["nearly_constant"]:
        return [
            *constant,
            "So the typical model is kept. No nearly constant candidate qualifies.",
            "Next, mend the model, for example with a --threshold that suits a rare outcome.",
        ]
    if selected is None:
        return [
            *constant,
            "So the typical model is kept.",
            *_nearest(selection),
            headline(audits["typical"]),
            evidence(audits["typical"]),
            "Next, try a wider tolerance, other values under grid, or a simpler model.",
        ]
    return [
        *constant,
        f"Selected: {selected['name']}",
        rule(selection),
        _costs(selection["typical"], selected),
        *_calibration(selection, selected),
        _on_test(selected),
        f"On the day of the switch, {selected['switched']:,} of the {selection['rows']['test']:,} "
        "test rows would get another decision.",
        *_rates(selection["typical"], selected),
        *_between_groups(selection["typical"], selected),
        evidence(audits["selected"]),
        *guarantees(audits["selected"]),
        *_nearest(selection),
    ]


def columns(selection: StabilitySelection) -> list[str]:
    """Return the figures that suit the decision rule."""
    return [key for key in COLUMNS if selection["typical"]["dev"].get(key) is not None]


def figure(key: str, value: float | None) -> str:
    if value is None:
        return ""
    return (
        amount(value)
        if key == "rmse"
        else f"{value:.3f}"
        if key in ("auc", "brier")
        else percent(value)
    )


def rule(selection: StabilitySelection) -> str:
    limits = [
        f"{OBJECTIONS[key]} {percent(allowed) if key == 'rmse' else figure(key, allowed)}"
        for key, allowed in selection["tolerance"].items()
        if key in columns(selection)
    ]
    return (
        f"Of {selection['candidates']:,} candidates, it changes the fewest dev rows among those "
        f"within these tolerances of the typical model: {', '.join(limits)}."
    )


def _costs(typical: StabilityModel, selected: StabilityModel) -> str:
    moves = (
        f"{OBJECTIONS[key]} goes from {figure(key, before)} to "
        f"{figure(key, measured(selected['test'], key))}"
        for key in ("accuracy", "favourable_rate", "auc", "brier", "rmse")
        if (before := measured(typical["test"], key)) is not None
    )
    return f"On the test rows, {'; '.join(moves)}."


def _calibration(selection: StabilitySelection, selected: StabilityModel) -> list[str]:
    before, after = selection["typical"]["test"]["mean_score"], selected["test"]["mean_score"]
    audit = selection["audits"]["typical"]
    if before is None or after is None or not (counts := audit["test_labels"]):
        return []
    rate = counts[audit["classes"].index(name := scored_class(audit))] / sum(counts)
    return [
        f"The mean score for “{name}” goes from {percent(before)} to {percent(after)}, and "
        f"{percent(rate)} truly have that outcome."
    ]


def _rates(typical: StabilityModel, selected: StabilityModel) -> list[str]:
    pairs = sorted(
        zip(typical["test_groups"], selected["test_groups"], strict=True),
        key=lambda p: -p[0]["size"],
    )
    moves = [
        f"{' '.join(*old['group'].items())}, {figure('', old['favourable_rate'])} to "
        f"{figure('', new['favourable_rate'])}"
        for old, new in pairs[:LISTED_GROUPS]
        if old["favourable_rate"] is not None
    ]
    which = "the largest groups" if len(pairs) > LISTED_GROUPS else "group"
    return [f"The favourable rate by {which}: {'; '.join(moves)}."] if moves else []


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
