"""Finding a table's margins: a title and a header above its rows, totals and notes below."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.tables.dates import looks_like_date
from oneout.data.tables.numbers import looks_like_number
from oneout.data.tables.spelling import spelling_key
from oneout.data.tables.strings import TEXT
from oneout.data.tables.words import NUMBER_BLANKS, is_blank

MARGIN_ROWS = 100
"""How far from each end of a file a margin is looked for."""
TOTAL = r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|mean|average|count):?"

Row = Sequence[str]


def header_matches(row: Row, wanted: Sequence[str]) -> int:
    return len(set(map(spelling_key, row)) & set(map(spelling_key, wanted)))


def find_header(head: Sequence[Row], wanted: Sequence[str]) -> tuple[list[str], int]:
    """Return the header, which names most of the `wanted` columns, and where the data starts.

    A name in a cell that is merged over two rows is stored in the upper one.

    >>> find_header([["Loans"], ["id", "Borrower", ""], ["", "age", "sex"]], ["id"])
    (['id', 'age', 'sex'], 3)
    """
    # A title is narrower than the table. Of the wide rows the first wins, as data may echo a name.
    widest = max(map(_filled, head))
    ranks = [(header_matches(row, wanted), 2 * _filled(row) > widest) for row in head]
    best, first = ranks.index(max(ranks)), [is_wide for _, is_wide in ranks].index(True)
    if best > first and _is_data(head, best, wanted):
        best = first
    if best + 1 < len(head) and _continues(head[best], head[best + 1], wanted):
        return _joined(head[best], head[best + 1]), best + 2
    if best and _filled(head[best - 1]) > 1:
        return _joined(head[best - 1], head[best])[: len(head[best])], best + 1
    return list(head[best]), best + 1


def lacks_header(
    header: Row, below: Sequence[Row], wanted: Sequence[str], recurs: Callable[[int], bool]
) -> bool:
    """Whether the row that should be the header is like those below it.

    `recurs` says whether the cell at a position is found again anywhere in its column.

    >>> below = [["2", "no"], ["3", "yes"]]
    >>> lacks_header(["1", "no"], below, ["y"], lambda position: position == 1)
    True
    """
    row, named = [cell.strip() for cell in header], _positions(header, wanted)
    numbered = [cell for cell in row if cell]
    if len(set(wanted)) == len(named) > 1 or any(
        numbered == [str(n + first) for n in range(len(numbered))] for first in (0, 1)
    ):
        return False
    is_value, is_title = _over_values(row, below)
    if is_title.any():
        return False
    words = [position for position, cell in enumerate(row) if cell and not is_value[position]]
    target = _positions(row, wanted[:1])
    if target:
        return recurs(target[0]) and (
            bool(is_value.any()) or 2 * sum(map(recurs, words)) > len(words)
        )
    return any(map(recurs, words)) if is_value.any() else bool(words) and all(map(recurs, words))


def is_like_titles(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has only words above the columns of values, and shares no cell with others."""
    is_value, is_title = _over_values(row, below)
    recurs = any(a and a == b for each in below for a, b in zip(row, each, strict=False))
    return bool(is_title.any()) and not is_value.any() and not recurs


def _is_data(head: Sequence[Row], position: int, wanted: Sequence[str]) -> bool:
    """Whether a row that holds a wanted name, below a row as wide, holds it as a mere value."""
    row = head[position]
    is_value, is_title = _over_values(row, head[position + 1 :])
    if is_title.any() or all(_filled(each) < _filled(row) for each in head[:position]):
        return False
    others = [each for each in head if each != row]
    recurs = (any(each[n : n + 1] == [row[n]] for each in others) for n in _positions(row, wanted))
    return bool(is_value.any()) or any(recurs)


def _positions(row: Row, wanted: Sequence[str]) -> list[int]:
    names = set(map(spelling_key, wanted))
    return [position for position, cell in enumerate(row) if spelling_key(cell) in names]


def _over_values(row: Row, below: Sequence[Row]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Among a row's cells above number or date columns, mark the values, and then the words."""
    grid = np.array([[*each, *[""] * len(row)][: len(row)] for each in (row, *below)], object)
    cells = pd.Series(grid.ravel(), dtype=TEXT).str.strip()
    is_value = (looks_like_number(cells) | looks_like_date(cells)).to_numpy().reshape(grid.shape)
    is_word = ~is_blank(cells, NUMBER_BLANKS).to_numpy().reshape(grid.shape) & ~is_value
    is_over = is_value[1:].sum(axis=0) > 4 * is_word[1:].sum(axis=0)
    return is_value[0] & (is_over | (not below)), is_word[0] & is_over


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _continues(upper: Row, lower: Row, wanted: Sequence[str]) -> bool:
    """Whether the lower row has names beside a merged one, and none of the wanted values."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    names = set(map(spelling_key, wanted))
    values = [below for above, below in pairs if spelling_key(above) in names]
    fills_gap = any(below and not above for above, below in pairs[1:])
    has_numbers = looks_like_number(pd.Series(lower, dtype=TEXT)).any()
    return bool(values) and not any(values) and fills_gap and not has_numbers


def _joined(upper: Row, lower: Row) -> list[str]:
    return [below or above for above, below in zip_longest(upper, lower, fillvalue="")]


def end_of_data(table: pd.DataFrame) -> int:
    """Return how many rows come before any totals and notes.

    A note is a row with one filled cell, which has several words or lies below the totals.
    """
    tail = table.iloc[1:].tail(MARGIN_ROWS).to_numpy().tolist()[::-1]
    end = len(table)
    for position, row in zip(range(len(table) - 1, 0, -1), tail, strict=False):
        is_lone = len(row) > 2 and _filled(row) == 1
        if _is_total(table, position) or (is_lone and " " in "".join(row)):
            end = position
        elif not is_lone:
            break
    return end


def _is_total(table: pd.DataFrame, position: int) -> bool:
    """Whether the row has a word such as Total, and no row above has it there."""
    return any(
        not table[name].iloc[:position].eq(cell).any()
        for name, cell in table.iloc[position].items()
        if re.fullmatch(TOTAL, cell)
    )
