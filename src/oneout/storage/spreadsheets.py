"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import gzip
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import pyarrow.csv

from oneout.data.tables.strings import TEXT
from oneout.errors import InputError

LONGEST_HEADER = 100_000
_NUMBER = r"[+-]?\d+(?:\.\d+)?$"
# A spreadsheet may start a cell at any of these, whatever the quotes around them.
_BREAK = r"[;\t\r\n]"
_SIGN = r"""[ '"]*[=+\-@\t\r]"""
# An apostrophe goes before a formula's first sign. Text that already has some gets one more, so
# that reading can always take one away.
_FORMULA = re.compile(rf"(?:^(?!{_NUMBER})|(?<={_BREAK}))(?={_SIGN})")
_GUARDED = re.compile(rf"(?:^|(?<={_BREAK}))'(?={_SIGN})")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Return the table as UTF-8.

    >>> csv_bytes(pd.DataFrame({"id": ["=1+1", "-1", "007"]}))
    b"id\\n'=1+1\\n-1\\n007\\n"
    """
    return _guarded(table).to_csv(index=False, lineterminator="\n").encode()


def compressed_csv_bytes(table: pd.DataFrame) -> bytes:
    """Return a large table, gzipped. Arrow writes it much faster, with all text quoted."""
    text = io.BytesIO()
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(_guarded(table), preserve_index=False), text)
    return gzip.compress(text.getbuffer(), compresslevel=3, mtime=0)


def read_csv(path: Path, texts: Iterable[str]) -> pd.DataFrame:
    """Read back what `csv_bytes` wrote. The columns in `texts` are never taken for numbers."""
    types = dict.fromkeys(texts, TEXT)
    table = pd.read_csv(path, dtype=types, keep_default_na=False)
    return table.assign(**{c: table[c].str.replace(_GUARDED, "", regex=True) for c in types})


def header_of(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return next(csv.reader([file.readline(LONGEST_HEADER)]), [])


def check_columns(path: Path, is_ours: Callable[[str], object]) -> None:
    """Refuse to replace a table of ours to which someone has added a column."""
    if not path.is_file():
        return
    header = header_of(path)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            is_wider = any(any(row[len(header) :]) for row in csv.reader(file))
        except csv.Error:
            is_wider = True
    if added := [name for name in header if not is_ours(name)] + [""] * is_wider:
        which = f"the column {added[0]!r:.60}" if added[0] else "a column with no name"
        raise InputError(
            f"{path} has {which}, which oneout did not write, and is left as it is. Move it, or "
            "choose another place."
        )


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    guarded = table.assign(**{column: _guard(table[column]) for column in texts})
    return guarded.set_axis(_guard(pd.Series(table.columns, dtype=object)), axis="columns")


def _guard(column: "pd.Series[str]") -> "pd.Series[str]":
    texts = pd.Series(column.unique())
    suspects = texts[texts.astype(str).str.contains(rf"(?:^|{_BREAK}){_SIGN}")].tolist()
    formulas = {text: _FORMULA.sub("'", text) for text in suspects if isinstance(text, str)}
    return column.map(lambda text: formulas.get(text, text)) if formulas else column
