"""The flags that an error offers. Each is offered only where it would work."""

import shlex
from collections.abc import Mapping

import pandas as pd

from oneout.data.tables import dates, limits, numbers
from oneout.data.tables.cells import Cells
from oneout.data.tables.kinds import FEW_TYPOS
from oneout.data.tables.roles import Columns, Roles
from oneout.data.tables.words import word_key

Misfits = Mapping[str, "pd.Series[str]"]
"""By column, the cells that are not the numbers or dates that it holds."""


def for_gaps(misfits: Misfits) -> str:
    """Offer --missing for all the odd words at once. A number or a date is no such word."""
    odd = pd.concat(list(misfits.values())).drop_duplicates()
    words = odd[~odd.map(word_key).duplicated()]
    if (
        len(words) > FEW_TYPOS
        or (numbers.looks_like_number(odd) | dates.looks_like_date(odd)).any()
    ):
        return ""
    flags = " ".join(f"--missing {shlex.quote(word)}" for word in words)
    return f" If there is no value, pass {flags}."


def for_audit(cells: Cells, roles: Roles, columns: Columns, misfits: Misfits) -> str:
    advice = for_gaps(misfits)
    if all(can_be_category(cells.table[name]) for name in misfits if name in cells.table):
        flags = " ".join(f"--category {shlex.quote(name)}" for name in misfits)
        advice += f" For categories, pass {flags}."
    if len(misfits) < len(columns.features) and not any(map(roles.insists_on, misfits)):
        flags = " ".join(f"--drop {shlex.quote(name)}" for name in misfits)
        advice += f" To do without, pass {flags}."
    return advice


def can_be_category(cells: "pd.Series[str]") -> bool:
    return cells.nunique() <= limits.CATEGORIES
