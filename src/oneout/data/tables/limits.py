"""The largest input that oneout takes."""

from oneout.errors import InputError

ROWS = 2_000_000
COLUMNS = 2_000
CELLS = 200_000_000
BYTES = 2_000_000_000
CATEGORIES = 1_000
CLASSES = 100
GROUPS = 200
GROUP_COLUMNS = 4
IMAGES = 200_000
PIXELS = 700_000_000


def check(source: str, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{source} has {amount:,} {what}, and the limit is {limit:,}.")


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, rows, ROWS, "rows")
    check(source, columns, COLUMNS, "columns")
    check(source, rows * columns, CELLS, "cells")
