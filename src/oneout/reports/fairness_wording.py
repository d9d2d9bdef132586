"""The sentences that state the result of a search for fairness."""

from typing import Literal

from oneout.formatting import percent
from oneout.measures.fairness import FEWEST_ROWS, as_cost
from oneout.reports.wording import measure, measure_name
from oneout.selection import FairnessSelection
from oneout.summary import ComparedGroups, measured

LISTED_GROUPS = 12


def findings(selection: FairnessSelection) -> list[str]:
    sentences = (verdict, constant, on_test, worsened, luck, stability)
    return [said for sentence in sentences if (said := sentence(selection))]


def verdict(selection: FairnessSelection) -> str:
    name, typical = selection["measure"], selection["typical"]["dev"]
    if selection["selected"] is None:
        accurate = "as accurate as the best typical model"
        if not typical["beats_majority"]:
            accurate = "more accurate than one decision for all, which the typical model is not"
        value = measure(measured(typical, name), name)
        return (
            f"No candidate qualified: none of {selection['candidates']['fair']:,} with the penalty "
            f"was both {accurate} ({percent(typical['accuracy'])}) and "
            f"fairer ({measure_name(name)} {value}) on the dev rows."
        )
    return f"On the dev rows, the selected model {_change(selection, 'dev')}."


def constant(selection: FairnessSelection) -> str:
    names = [
        name
        for name in ("typical", "selected")
        if (model := selection[name])
        if selection["audits"][name]["nearly_constant"] or model["dev"]["nearly_constant"]
    ]
    if not names:
        return ""
    subject = f"The {names[0]} model gives" if len(names) == 1 else "Both models give"
    return f"{subject} nearly everyone one decision, so looking fair or stable says little."


def on_test(selection: FairnessSelection) -> str:
    if selection["selected"] is None:
        return ""
    return f"On the test rows, which had no say in the choice, it {_change(selection, 'test')}."


def worsened(selection: FairnessSelection) -> str:
    if selection["selected"] is None:
        return ""
    before, after = selection["typical"]["test"], selection["selected"]["test"]
    others = [
        key
        for key in before
        if key.startswith(("epsilon", "delta", "p_rule")) and key != selection["measure"]
    ]
    worse = [
        k
        for k in others
        if (old := measured(before, k)) is not None
        and as_cost(k, measured(after, k)) > as_cost(k, old)
    ]
    return f"There it is less fair by {', '.join(map(measure_name, worse))}." if worse else ""


def is_fairer(selection: FairnessSelection, than: str) -> bool:
    """Whether the selected model beats another on the test rows, within the whole interval."""
    name = selection["measure"]
    interval = selection["intervals"][f"selected - {than}"][name]
    return interval is not None and max(as_cost(name, end) for end in interval) < 0


def is_free(selection: FairnessSelection) -> bool:
    interval = selection["intervals"]["selected - typical"]["accuracy"]
    return interval is not None and interval[1] >= 0


def luck(selection: FairnessSelection) -> str:
    """Say whether the gain on the test rows beats the typical model and the λ = 0 control."""
    if selection["selected"] is None:
        return ""
    name, intervals = selection["measure"], selection["intervals"]
    if (interval := intervals["selected - typical"][name]) is None:
        return "The test rows are too few to tell the gain from luck."
    if min(as_cost(name, end) for end in interval) > 0:
        return "The gain on the dev rows was luck: on the test rows, it is clearly less fair."
    if not is_fairer(selection, "typical"):
        return "The gain cannot be told from luck: its 95% interval on the test rows includes 0."
    if not is_fairer(selection, "control"):
        return (
            "The gain cannot be told from luck: picking among as many models with no penalty does "
            "as well, within the 95% interval."
        )
    cost = (
        "No loss of accuracy shows."
        if is_free(selection)
        else "But it is not free: it loses accuracy."
    )
    return (
        "The gain is more than luck: within 95% intervals, it beats the typical model and the "
        f"pick among as many models with no penalty. {cost}"
    )


def stability(selection: FairnessSelection) -> str:
    audits = selection["audits"]
    shares = " and ".join(
        f"{percent(audit['luf']['test'])} for the {name} model "
        f"({' to '.join(map(percent, audit['interval']['test']))})"
        for name, audit in audits.items()
    )
    bound = "exactly" if audits["typical"]["exhaustive"] else "at least"
    return (
        f"Over {audits['typical']['removals']:,} removals, the share of test rows whose decision "
        f"hangs on one other person is {bound} {shares}."
    )


def small_groups(described: ComparedGroups) -> str:
    if not (small := described["small_groups"]):
        return ""
    listed = "; ".join(f"{name} ({size})" for name, size in list(small.items())[:LISTED_GROUPS])
    more = f"; and {len(small) - LISTED_GROUPS:,} more" if len(small) > LISTED_GROUPS else ""
    part = described["sized_on"]
    return f"With under {FEWEST_ROWS} {part} rows, these groups do not set ε: {listed}{more}."


def _change(selection: FairnessSelection, part: Literal["dev", "test"]) -> str:
    assert selection["selected"] is not None
    name = selection["measure"]
    before, after = selection["typical"][part], selection["selected"][part]
    first, second = (measure(measured(each, name), name) for each in (before, after))
    return (
        f"takes {measure_name(name)} from {first} to {second}, "
        f"and accuracy from {percent(before['accuracy'])} to {percent(after['accuracy'])}"
    )
