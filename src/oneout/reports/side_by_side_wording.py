"""The sentences of `oneout compare`, in the terminal and the report alike."""

from collections import Counter

from oneout.formatting import amount, percent
from oneout.measures.fairness import FEWEST_ROWS
from oneout.paired import ComparedModel, ComparisonSummary, Difference, Part
from oneout.reports.caveats import voids
from oneout.reports.wording import is_amount, keeps_removed_rows, margin, perturbation_of
from oneout.summary import Summary

NAMES = {
    "accuracy": "accuracy",
    "rmse": "RMSE",
    "mae": "MAE",
    "auc": "AUC",
    "referred": "share referred",
    "flip_rate": "flip rate",
    "luf": "LUF",
    "changed": "LUF with referrals",
}
QUALITIES = {
    "accuracy": ("is less accurate", "is more accurate"),
    "rmse": ("has smaller errors", "has larger errors"),
    "auc": ("ranks people worse", "ranks people better"),
}
"""What a clearly lower figure means, and what a higher one."""
NAMED_GROUPS = 3


def verdict(found: ComparisonSummary) -> list[str]:
    """Return the result. What voids an audit comes first, and what qualifies it last."""
    others = range(1, len(found["models"]))
    return [
        *warnings(found, are_grave=True),
        *(line for n in others for line in (headline(found, n), *details(found, n))),
        coverage(found),
        *warnings(found, are_grave=False),
        *found["notes"],
    ]


def warnings(found: ComparisonSummary, are_grave: bool) -> list[str]:
    lines = []
    for model in found["models"]:
        grave = len(voids(model["audit"]))
        chosen = model["warnings"][:grave] if are_grave else model["warnings"][grave:]
        lines += [f"Warning for {model['name']}: {each}" for each in chosen]
    return lines


def is_by_loss(audit: Summary) -> bool:
    """Whether its removals are those most likely to flip its own decisions."""
    return "chosen_by_loss" in audit and not audit["exhaustive"]


def steadiness_measure(found: ComparisonSummary) -> str:
    """A model that refers its close calls must not look steadier for that."""
    return "changed" if "changed" in found["measures"] else "luf"


def obstacle(found: ComparisonSummary, number: int) -> str:
    """Say why neither of a pair can be called the steadier, if that is so."""
    for model in (found["models"][number], found["models"][0]):
        if reasons := voids(model["audit"]):
            return f"{model['name']} {' and '.join(reasons)}"
        if keeps_removed_rows(model["audit"]):
            return f"{model['name']} kept its removed rows in the encoding"
    if not found["removals"]:
        return "the audits share no removal"
    if chosen := [model["name"] for model in found["models"] if is_by_loss(model["audit"])]:
        return f"the removals were chosen for their high loss in {chosen[0]}"
    if found["people"] < FEWEST_ROWS:
        return f"there are fewer than {FEWEST_ROWS} test people"
    return ""


def headline(found: ComparisonSummary, number: int) -> str:
    first, name = found["models"][0]["name"], found["models"][number]["name"]
    if reason := obstacle(found, number):
        return f"This cannot show whether {name} is steadier than {first}, as {reason}."
    luf, rate = (_sign(found, each, number) for each in (steadiness_measure(found), "flip_rate"))
    under = "" if found["bound"] == "exact" else f" under {_shared(found)}"
    if luf * rate < 0:
        people, often = ("fewer", "more") if luf < 0 else ("more", "fewer")
        said = f"{name} flips {people} people than {first}{under}, but makes {often} flips in all"
    elif luf:
        said = f"{name} is {'steadier' if luf < 0 else 'less steady'} than {first}{under}"
    elif rate:
        often = "less" if rate < 0 else "more"
        said = f"{name} flips decisions {often} often than {first}{under}, with no clear gap in LUF"
    else:
        said = f"{name} is not clearly more or less steady than {first}{under}"
    if (referred := _sign(found, "referred", number)) and referred == -(luf or rate):
        said += f", but refers {'more' if referred > 0 else 'fewer'} people"
    return f"{said}.{_quality(found, number)}"


def _quality(found: ComparisonSummary, number: int) -> str:
    known = [name for name in QUALITIES if _difference(found, name, number)]
    signs = {name: sign for name in known if (sign := _sign(found, name, number))}
    if signs:
        return f" It {' and '.join(QUALITIES[name][sign > 0] for name, sign in signs.items())}."
    if not known or not (gap := _difference(found, name := known[0], number)):
        return ""
    if (size := signed(gap["value"], name)) == "0":
        return f" Its {NAMES[name]} is the same here."
    way = "higher" if gap["value"] > 0 else "lower"
    return f" Its {NAMES[name]} is {size[1:]}{unit(name)} {way}, which may be chance."


def details(found: ComparisonSummary, number: int) -> list[str]:
    figures = (
        f"{NAMES[name]} {figure(each['values'][number], name)} against "
        f"{figure(each['values'][0], name)} ({_with_interval(gap, name)})"
        for name, each in found["measures"].items()
        if (gap := each["differences"][number])
    )
    said = "; ".join(figures)
    lines = [
        said and f"{said[0].upper()}{said[1:]}.",
        moves(found, number),
        worse_groups(found, number),
    ]
    return list(filter(None, lines))


def moves(found: ComparisonSummary, number: int) -> str:
    first, model = found["models"][0], found["models"][number]
    audit, count = first["audit"], found["other_decision"][number]
    other = (
        f"an amount more than {margin(audit)} different" if is_amount(audit) else "another decision"
    )
    said = (
        f"{f'{count:,}' if count else 'None'} of {found['rows']:,} new {audit['wording']['noun']} "
        f"get {other} from {model['name']} than from {first['name']}"
    )
    counts: Counter[str] = Counter()
    for move in model["moves"]:
        counts[move["direction"]] += move["rows"]
    if set(counts) <= {"other"}:
        return f"{said}."
    ways = (f"{rows:,} would {direction(found, way)}" for way, rows in counts.most_common())
    return f"{said}: {', '.join(ways)}."


def direction(found: ComparisonSummary, way: str) -> str:
    """Complete "they would …"."""
    kind = "amount" if is_amount(found["models"][0]["audit"]) else "band"
    return {
        "gains": f"gain “{found['favourable']}”",
        "loses": f"lose “{found['favourable']}”",
        "lower": f"get a lower {kind}",
        "higher": f"get a higher {kind}",
        "referred": "be referred",
        "decided": "no longer be referred",
        "other": "get another class",
    }[way]


def worse_groups(found: ComparisonSummary, number: int) -> str:
    """Name the groups that fare worse although people as a whole do not."""
    name = steadiness_measure(found)
    if obstacle(found, number) or _sign(found, name, number) > 0:
        return ""
    worse = [
        " and ".join(map("=".join, each["group"].items()))
        for each in found["groups"]
        if _sign(each, name, number) > 0
    ]
    more = f" and {len(worse) - NAMED_GROUPS:,} more" * (len(worse) > NAMED_GROUPS)
    said = (
        f"Its {NAMES[name]} is higher for {', '.join(worse[:NAMED_GROUPS])}{more}, of "
        f"{len(found['groups']):,} groups that were looked at."
    )
    return said if worse else ""


def coverage(found: ComparisonSummary) -> str:
    """Say which removals the flips rest on, and what was cut to make them equal."""
    models, count = found["models"], found["removals"]
    if not count:
        return (
            "The audits share no removal, so LUF and the flip rate are not compared. Audit them "
            "with --removals all, on training rows that have ids in common."
        )
    if found["bound"] == "exact":
        said = f"The audits cover the same {count:,} removals, which are all that are possible"
        is_exact = not any(keeps_removed_rows(each["audit"]) for each in models)
        return f"{said}{', so LUF is exact for these test rows' * is_exact}."
    cuts = [_cut(found, each) for each in models if each["audit"]["removals"] > count]
    said = (
        f"Flips are counted under {_shared(found)}, so each LUF is a lower bound, and the "
        "comparison holds for those removals alone."
    )
    return " ".join([said, *cuts])


def _cut(found: ComparisonSummary, model: ComparedModel) -> str:
    audit = model["audit"]
    unseen = (
        f" Up to {model['uncounted']:,} more may flip uncounted, which the intervals allow for."
    )
    return (
        f"{model['name']} was cut down from its {audit['removals']:,}, under which its LUF is "
        f"{own_luf(audit)}.{unseen * bool(model['uncounted'])}"
    )


def own_luf(audit: Summary) -> str:
    """Write an audit's LUF under all of its own removals."""
    is_exact = audit["exhaustive"] and not keeps_removed_rows(audit)
    return f"{'exactly' if is_exact else 'at least'} {percent(audit['luf']['test'])}"


def change(found: ComparisonSummary) -> str:
    audit = found["models"][0]["audit"]
    return perturbation_of(audit).had(audit["wording"]["unit"])


def figure(value: float | None, name: str) -> str:
    if value is None:
        return "–"
    if name in ("rmse", "mae", "auc"):
        return f"{value:.3f}" if name == "auc" else amount(value)
    return percent(value, 3 if name == "flip_rate" else 1)


def signed(value: float, name: str) -> str:
    """Write a difference, in points if it is one of shares. Only 0 reads as 0."""
    if name in ("rmse", "mae"):
        size = amount(float(f"{abs(value):.3g}"))
    else:
        shown = abs(value) * (1 if name == "auc" else 100)
        size = f"{shown:.{3 if name in ('auc', 'flip_rate') else 1}f}"
        size = size if float(size) or not value else f"{shown:.9f}"[: 1 + _first_digit(shown)]
    return "0" if abs(value) < 1e-11 else f"{'−' if value < 0 else '+'}{size}"


def _first_digit(value: float) -> int:
    text = f"{value:.9f}"
    return len(text) - len(text.lstrip("0."))


def unit(name: str) -> str:
    return "" if name in ("rmse", "mae", "auc") else " points"


def interval(gap: Difference, name: str) -> str:
    ends = gap["interval"]
    return "no interval" if ends is None else " to ".join(signed(end, name) for end in ends)


def _with_interval(gap: Difference, name: str) -> str:
    label = "95% interval " * (gap["interval"] is not None)
    return f"{signed(gap['value'], name)}{unit(name)}, {label}{interval(gap, name)}"


def _shared(found: ComparisonSummary) -> str:
    count = found["removals"]
    return f"the {count:,} removal{'s' * (count != 1)} that the audits share"


def _difference(part: Part, name: str, number: int) -> Difference | None:
    return part["measures"][name]["differences"][number] if name in part["measures"] else None


def _sign(part: Part, name: str, number: int) -> int:
    """Return which way a model clearly differs from the first, or 0."""
    gap = _difference(part, name, number)
    return (1 if gap["value"] > 0 else -1) if gap and gap["clear"] else 0
