"""Which kind of feature a column holds, or why it is none."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from oneout.data.tables import dates, limits, numbers
from oneout.data.tables.words import NUMBER_BLANKS, WORD_BLANKS, is_blank, unify

Kind = Literal["number", "date", "category"]

FEW_LEVELS = 20
FEW_SLIPS = 8
RARE = 0.05
_NAMES_SOMEONE = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|(first|last|sur|full)?name|e?mail|phone|ssn|iban)$)|[a-z]I[Dd]$"
)


@dataclass(frozen=True)
class Column:
    """A feature. A category's `levels` are its words as the audited table spells them."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()


def kind_of(cells: "pd.Series[str]") -> Kind:
    """Call a column numbers or dates even if a few cells are not: those are then faults."""
    filled = cells[~is_blank(cells, NUMBER_BLANKS)]
    if filled.empty:
        return "category"
    if _mostly(filled, numbers.looks_like_number(filled)):
        is_code = filled.str.fullmatch(r"0\d+").any() and filled.str.fullmatch(r"\d+").all()
        return "category" if is_code else "number"
    return "date" if _mostly(filled, dates.looks_like_date(filled)) else "category"


def _mostly(filled: "pd.Series[str]", fitting: "pd.Series[bool]") -> bool:
    others = filled[~fitting]
    if others.empty or 2 * len(others) >= len(filled):
        return others.empty
    if len(others) == 1:
        return True
    # Words that recur among a few numbers, as in 0, 1, 2, 3+, are levels and not slips.
    if filled.nunique() <= FEW_LEVELS:
        return bool(others.is_unique and len(others) <= RARE * len(filled))
    return len(others) <= RARE * len(filled) or others.nunique() <= FEW_SLIPS


def reason_to_leave_out(name: str, cells: "pd.Series[str]", kind: Kind) -> str | None:
    """Say why a column that nobody asked for should not be a feature. The reason quotes no cell."""
    filled = cells[~is_blank(cells, WORD_BLANKS)]
    distinct = filled.nunique()
    if distinct == 0:
        return "it is empty"
    if distinct == 1 and len(filled) == len(cells):
        return "it has one value"
    if distinct > FEW_LEVELS and _NAMES_SOMEONE.search(name):
        return "its title says that it is an id or a name"
    if kind == "number" and distinct == len(cells) > FEW_LEVELS and _counts_rows(filled):
        return "it looks like a row number or an id"
    if kind == "category" and distinct > FEW_LEVELS:
        levels = distinct if distinct > 10 * limits.CATEGORIES else unify(filled, ()).nunique()
        if levels > min(limits.CATEGORIES, max(0.3 * len(filled), FEW_LEVELS)):
            return f"its {levels:,} different values look like ids, names or free text"
    return None


def _counts_rows(cells: "pd.Series[str]") -> bool:
    """Whether cells are whole numbers that lie close together, or long and of one length."""
    if not cells.str.fullmatch(r"\d+").all():
        return False
    lengths = cells.str.len()
    dense = np.ptp(cells.astype(float)) < 2 * len(cells)
    return bool(dense or lengths.min() == lengths.max() >= 7)
