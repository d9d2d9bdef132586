"""Inferring a column's kind (number, date or category), or why it should not be a feature."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.tables import dates, limits, numbers
from oneout.data.tables.census import Census
from oneout.data.tables.words import GAP, NUMBER_BLANKS, WORD_BLANKS, is_blank, unify

Kind = Literal["number", "date", "category"]

FEW_LEVELS = 20
FEW_TYPOS = 8
RARE = 0.05
MOST_CODES = 100
ROWS_PER_CODE = 8
_NAMES_SOMEONE = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|(first|last|sur|full)?name|e?mail|phone|ssn|iban)$)|[a-z]I[Dd]$"
)
_NAMES_A_CODE = re.compile(r"(?i:[^\W_][\W_]+id$)|[a-z]I[Dd]$")
_NAMES_A_PERSON = re.compile(
    "(?i)applicant|borrower|client|customer|employee|member|participant|patient|person|respondent"
    "|student|subject|user"
)
_OPEN_END = (
    r"(?i)(?:[<>≤≥]=?|under|over|(?:less|more) than) ?\d[\d.,]*"
    r"|\d[\d.,]* ?(?:\+|(?:or|and) (?:more|less|over|under))"
)
_LETTERED_CODE = r"[A-Z]{1,2}\d{2,}(?:\.\d+)?"


@dataclass(frozen=True)
class Column:
    """A feature. A category's `levels` are its words as the audited table spells them."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()


def kind_of(cells: "pd.Series[str]", name: str = "") -> Kind:
    """Infer the kind. A few misfits among numbers or dates are later reported as errors."""
    kind: Kind = kinds_of(cells, Census(), name)[0]
    return kind


def reason_to_leave_out(name: str, cells: "pd.Series[str]", kind: Kind) -> str | None:
    """Say why a column that nobody asked for should not be a feature. The reason quotes no cell."""
    reasons = reasons_to_leave_out(name, cells, np.array([kind], object), Census())
    return next((reason for reason, applies in reasons.items() if applies[0]), None)


def kinds_of(cells: "pd.Series[str]", census: Census, name: str = "") -> NDArray[np.object_]:
    """Return the kind for all rows, and then without each person of the census."""
    filled = ~is_blank(cells, NUMBER_BLANKS)
    kinds = np.full(1 + census.people, "category", object)
    are_numbers = _mostly(cells, filled, is_number := numbers.looks_like_number(cells), census)
    if not are_numbers.all():
        kinds[_mostly(cells, filled, dates.looks_like_date(cells), census) & ~are_numbers] = "date"
    if are_numbers.any():
        are_codes = census.count(cells.str.fullmatch(r"0\d+")) > 0
        if are_codes.any():
            are_codes &= census.count(filled & ~cells.str.fullmatch(r"\d+")) == 0
        are_codes |= _are_levels(cells, filled, filled & ~is_number, census)
        kinds[are_numbers & ~are_codes] = "number"
    kinds[are_coded_ids(name, cells, census)] = "category"
    return kinds


def are_coded_ids(name: str, cells: "pd.Series[str]", census: Census) -> NDArray[np.bool_]:
    """Whether a column such as discharge_id has few values for its rows, and so names nobody."""
    if not _NAMES_A_CODE.search(name) or _NAMES_A_PERSON.search(name):
        return np.zeros(1 + census.people, bool)
    distinct = census.distinct(cells, filled := ~is_blank(cells, WORD_BLANKS))
    most = np.minimum(MOST_CODES, census.count(filled) / ROWS_PER_CODE)
    return np.asarray((distinct > FEW_LEVELS) & (distinct <= most))


def _are_levels(
    cells: "pd.Series[str]", filled: "pd.Series[bool]", is_word: "pd.Series[bool]", census: Census
) -> NDArray[np.bool_]:
    """Whether the words among numbers are all codes such as V57, or a short scale's open ends."""
    if not (are_several := census.count(is_word) > 1).any():
        return np.asarray(are_several)
    are_codes, are_ends = (
        census.count(is_word & ~cells.str.fullmatch(f"(?:{each})")) == 0
        for each in (_LETTERED_CODE, _OPEN_END)
    )
    is_short = census.distinct(cells, filled) <= MOST_CODES
    return np.asarray(are_several & (are_codes | (are_ends & is_short)))


def _mostly(
    cells: "pd.Series[str]", filled: "pd.Series[bool]", fitting: "pd.Series[bool]", census: Census
) -> NDArray[np.bool_]:
    size, others = census.count(filled), census.count(is_other := filled & ~fitting)
    is_likely: NDArray[np.bool_] = 2 * others < size
    if (is_likely & (others > 1)).any():
        kinds, are_rare = census.distinct(cells, is_other), others <= RARE * size
        # Words that recur among a few numbers, as in 0, 1, 2, 3+, are levels and not typos.
        has_few = census.distinct(cells, filled) <= FEW_LEVELS
        are_typos = np.where(has_few, (kinds == others) & are_rare, are_rare | (kinds <= FEW_TYPOS))
        is_likely &= (others <= 1) | are_typos
    return is_likely


def reasons_to_leave_out(
    name: str, cells: "pd.Series[str]", kinds: NDArray[np.object_], census: Census
) -> dict[str, NDArray[np.bool_]]:
    """Say whether each reason applies: for all rows, and then without each person of the census."""
    filled, rows = ~is_blank(cells, WORD_BLANKS), census.count(np.ones(len(cells), bool))
    size, distinct = census.count(filled), census.distinct(cells, filled)
    are_many = distinct > FEW_LEVELS
    names_someone = bool(_NAMES_SOMEONE.search(name)) & ~are_coded_ids(name, cells, census)
    reasons = {
        "it is empty": distinct == 0,
        "it has one value": (distinct == 1) & (size == rows),
        "its title says that it is an id or a name": are_many & names_someone,
    }
    # A row number may happen to be a code that --missing names.
    gaps = census.count(cells == GAP)
    all_differ = (distinct + gaps == rows) & (gaps <= RARE * rows)
    if (are_unique := (kinds == "number") & all_differ & are_many).any():
        reasons["it looks like a row number or an id"] = are_unique & _count_rows(cells, census)
    if (are_words := (kinds == "category") & are_many).any():
        is_vast = distinct[0] > 10 * limits.CATEGORIES
        levels = distinct if is_vast else census.distinct(unify(cells, ()), filled)
        most = np.minimum(limits.CATEGORIES, np.maximum(0.3 * size, FEW_LEVELS))
        reason = f"its {levels[0]:,} different values look like ids, names or free text"
        reasons[reason] = are_words & (levels > most)
    return reasons


def _count_rows(cells: "pd.Series[str]", census: Census) -> NDArray[np.bool_]:
    """Whether cells are whole numbers that lie close together, or long and of one length."""
    is_whole = cells.str.fullmatch(r"\d+")
    are_whole: NDArray[np.bool_] = census.count(~is_whole & (cells != GAP)) == 0
    if not are_whole.any():
        return are_whole
    lengths, values = cells.str.len(), cells.where(is_whole).astype(float).to_numpy()
    are_dense = census.span(values) < 2 * census.count(is_whole)
    are_long = (census.distinct(lengths, is_whole) == 1) & (census.count(lengths < 7) == 0)
    return np.asarray(are_whole & (are_dense | are_long))
