"""Numbers as people write them: 1,234.5 and 1.234,5, with currencies, percents and brackets."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SPACE = " \u00a0\u202f'’"
_CURRENCY = r"(?:[$€£¥₹]|R\$|USD|EUR|GBP|CHF)"
_DECORATION = rf"{_CURRENCY}|[{_SPACE}()%+]"


def _written(decimal: str, thousands: str) -> str:
    grouped = (rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in (thousands, _SPACE))
    whole = "|".join([r"\d+", *grouped, rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"])
    digits = rf"(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    gap = f"[{_SPACE}]?"
    amount = rf"(?:{_CURRENCY}{gap})?[+\-−]?{digits}(?:{gap}(?:%|{_CURRENCY}))?"
    # Ledgers put the minus last. A short 2- is more likely a grade.
    ledger = rf"(?:\d{{3,}}|(?:{whole})[{decimal}]\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)-"
    return rf"(?:{amount}|{ledger}|[\-−]{_CURRENCY}{gap}{digits}|(?:{_CURRENCY}{gap})?\({amount}\))"


PATTERNS = {"point": _written(".", ","), "comma": _written(",", ".")}
_PLAIN = r"-?[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?"


def looks_like_number(cells: "pd.Series[str]") -> "pd.Series[bool]":
    return _for_any_digits(cells).str.fullmatch("(?:{point}|{comma})".format(**PATTERNS))


def fits(cells: "pd.Series[str]") -> dict[str, "pd.Series[bool]"]:
    """Say which cells are numbers with a decimal point, and which with a decimal comma."""
    cells = _for_any_digits(cells)
    return {mark: cells.str.fullmatch(pattern) for mark, pattern in PATTERNS.items()}


def parse(cells: "pd.Series[str]", mark: str) -> "pd.Series[float]":
    """Read cells that fit the decimal mark.

    >>> parse(pd.Series(["1.234,5 €", "(3)", "12,5%"]), "comma").tolist()
    [1234.5, -3.0, 0.125]
    """
    if mark == "point" and cells.str.fullmatch(_PLAIN).all():
        return _floats(cells)
    bare = cells.str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    bare = bare.str.replace("," if mark == "point" else ".", "").str.replace(",", ".")
    bare = bare.str.replace(r"^(.+)-$", r"-\1", regex=True)
    # Shifting the exponent gives 7.1% the very value of 0.071, which a division would miss.
    percent = cells.str.contains("%", regex=False) & ~bare.str.contains("[eE]")
    values = _floats(bare.mask(percent, bare + "e-2"))
    return values.mask(cells.str.contains("(", regex=False), -values)


def _are_ascii(cells: "pd.Series[str]") -> bool:
    marks = pc.string_is_ascii(pa.array(cells, pa.large_string()))
    return bool(pc.all(marks, min_count=0).as_py())


def _for_any_digits(cells: "pd.Series[str]") -> "pd.Series[Any]":
    """Python's patterns take a full-width digit for a digit, and Arrow's do not."""
    return cells if _are_ascii(cells) else cells.astype(object)


def _floats(cells: "pd.Series[str]") -> "pd.Series[float]":
    if not _are_ascii(cells):
        return cells.map(float)
    return pd.Series(np.asarray(pa.array(cells).cast(pa.float64())), cells.index)
