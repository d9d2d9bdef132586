"""Categories, classes and groups: cells whose spellings may differ in case or spaces."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from oneout.data.tables.spelling import spelling_key

GAP = "<missing>"
"""Takes the place of a word that --missing names."""
BLANKS = frozenset({"", "?", "n/a", "#n/a", "nan", "null", "<na>", GAP})
# "NA" can be a region and "none" an answer, so each counts as missing only where it cannot be one.
WORD_BLANKS = BLANKS | {"na"}
NUMBER_BLANKS = WORD_BLANKS | {
    "none",
    "nat",
    "n.a.",
    "missing",
    "unknown",
    "-",
    "--",
    "–",
    "—",
    ".",
}


CODE = "[A-Z]{2,5}"


def is_blank(cells: "pd.Series[str]", blanks: Iterable[str]) -> "pd.Series[bool]":
    return cells.str.lower().isin(list(blanks))


def word_key(text: str) -> str:
    """Return a key that is equal for all spellings of a word. "1.0" is the same as "1".

    >>> word_key("Yes ") == word_key("YES"), word_key("1.0") == word_key("1")
    (True, True)
    """
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", spelling_key(text))


def unify(
    cells: "pd.Series[str]", blanks: Iterable[str], known: Iterable[str] = ()
) -> "pd.Series[str]":
    """Spell each word one way, as in `known` or else its commonest way. Blanks become NaN."""
    codes, spellings = pd.factorize(cells)
    usual: dict[str, object] = {word_key(word): word for word in known}
    # A spreadsheet or pandas turns the code 01 into 1.
    usual = {str(int(key)): word for key, word in usual.items() if key.isdecimal()} | usual
    usual = dict.fromkeys(blanks, np.nan) | usual
    keys = [word_key(spelling) for spelling in spellings]
    for position in np.argsort(-np.bincount(codes), kind="stable"):
        usual.setdefault(keys[position], spellings[position])
    words = np.array([usual[key] for key in keys], dtype=object)
    return pd.Series(words[codes], cells.index, dtype=object)


def as_category(cells: "pd.Series[str]", known: Sequence[str] = ()) -> "pd.Series[str]":
    """Unify a feature or a group. NA is missing, except among other short codes in capitals.

    >>> as_category(pd.Series(["EU", "NA"])).tolist(), as_category(pd.Series(["F", "NA"])).tolist()
    (['EU', 'NA'], ['F', nan])
    """
    others = known or [word for word in cells.unique() if word.lower() not in WORD_BLANKS]
    are_codes = len(others) > 0 and all(re.fullmatch(CODE, word) for word in others)
    return unify(cells, BLANKS if are_codes else WORD_BLANKS, known)


def is_no_code(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Mark the words that are not short codes. Any one makes NA count as missing in its column."""
    return ~is_blank(cells, WORD_BLANKS) & ~cells.str.fullmatch(CODE)


def in_order(words: "pd.Series[str]") -> tuple[str, ...]:
    """Return the distinct words: by value if all are numbers, else alphabetically."""
    distinct = words.dropna().unique().tolist()
    try:
        return tuple(sorted(distinct, key=float))
    except ValueError:
        return tuple(sorted(distinct, key=word_key))
