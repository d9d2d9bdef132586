"""The sentences on which of a user's columns were used. None of them quotes a cell."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from oneout.summary import Columns

KINDS = {"number": "numbers", "date": "dates", "category": "categories"}


def column_lines(columns: Columns) -> list[str]:
    used, left_out, kept = defaultdict(list), defaultdict(list), columns.get("kept")
    for name, kind in columns["features"].items():
        used[KINDS[kind]].append(name)
    for name, reason in columns["left_out"].items():
        left_out[reason].append(name)
    return [
        *(f"Used as {kind}: {', '.join(names)}" for kind, names in used.items()),
        *(f"Left out: {', '.join(names)} ({reason})" for reason, names in left_out.items()),
        *(f"Stated to be known at the time of the decision: {', '.join(k)}" for k in [kept] if k),
        *columns["notes"],
    ]


def leak_flags(flag: str, names: Iterable[str]) -> str:
    return " ".join(f"{flag} {shlex.quote(name)}" for name in names)


def leak_sentence(columns: Columns) -> str:
    found = columns["giveaways"]
    drop, keep = (leak_flags(flag, found) for flag in ("--drop", "--keep"))
    return (
        f"Warning: {columns['target']} is all but given away, in all rows or in some, by "
        f"{', '.join(found)}. If that is not known when the decision is made, the audit says "
        f"little about real use. To leave it out: {drop}. If it is known in time: {keep}"
    )
