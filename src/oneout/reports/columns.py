"""The sentences on which of a user's columns were used. None of them quotes a cell."""

import shlex
from collections import defaultdict

from oneout.reports.wording import Summary

KINDS = {"number": "numbers", "date": "dates", "category": "categories"}


def column_lines(columns: Summary) -> list[str]:
    used, left_out = defaultdict(list), defaultdict(list)
    for name, kind in columns["features"].items():
        used[KINDS[kind]].append(name)
    for name, reason in columns["left_out"].items():
        left_out[reason].append(name)
    return [
        *(f"Used as {kind}: {', '.join(names)}" for kind, names in used.items()),
        *(f"Left out: {', '.join(names)} ({reason})" for reason, names in left_out.items()),
        *columns["notes"],
    ]


def drop_flags(columns: Summary) -> str:
    return " ".join(f"--drop {shlex.quote(name)}" for name in columns["giveaways"])


def giveaway_sentence(columns: Summary) -> str:
    found, flags = columns["giveaways"], drop_flags(columns)
    return (
        f"Warning: {columns['target']} is all but given away, in all rows or in some, by "
        f"{', '.join(found)}. If that is not known when the decision is made, the audit says "
        f"little about real use. To leave it out: {flags}"
    )
