"""R's write.table starts each row with a name, for which its header has no title."""

import re
from collections.abc import Sequence
from itertools import chain, islice, pairwise

from oneout.data.tables.margins import MARGIN_ROWS, Row
from oneout.data.text import Rows


def title_row_names(rows: Rows, content: bytes, separator: str) -> tuple[Rows, bool]:
    """Put an empty title over any row names, and say whether there were such."""
    head = list(islice(rows, MARGIN_ROWS))
    header, *below = [row for _, row in head] or [[]]
    has_names = (
        all(len(row) == len(header) + 1 for row in below)
        and len({row[0] for row in below}) == len(below)
        and any(row[-1].strip() for row in below)
        and not (separator == "," and _may_be_split(below, content[:100_000]))
    )
    if has_names:
        head[0] = (head[0][0], ["", *header])
    return chain(head, rows), has_names


def _may_be_split(rows: Sequence[Row], start: bytes) -> bool:
    """Whether each row's extra cell may come from a comma in 12,5, 1,234.5 or Smith, Jo."""
    if b'\n"' in start:
        return False
    neighbours = zip(*(map(",".join, pairwise(row[1:])) for row in rows), strict=True)
    return b", " in start or any(
        all(re.fullmatch(r"[^.]*\d,(\d{3}\.)?\d[^.]*", pair) for pair in each)
        for each in neighbours
    )
