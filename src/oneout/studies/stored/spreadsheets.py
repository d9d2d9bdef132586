"""CSV files in which text stays text when a spreadsheet opens them."""

import gzip
import io
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow.csv

_NUMBER = r"[+-]?\d+(?:\.\d+)?$"
# An apostrophe goes before a formula's first sign. Text that already has some gets one more, so
# that reading can always take one away.
_FORMULA = re.compile(rf"^(?!{_NUMBER})(?='*[=+\-@\t\r])")
_GUARDED = re.compile(r"^'(?='*[=+\-@\t\r])")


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
    return gzip.compress(text.getbuffer(), compresslevel=1, mtime=0)


def read_csv(path: Path, texts: Iterable[str]) -> pd.DataFrame:
    """Read back what `csv_bytes` wrote. The columns in `texts` are never taken for numbers."""
    types = dict.fromkeys(texts, str)
    table = pd.read_csv(path, dtype=types, keep_default_na=False)
    return table.assign(**{c: table[c].str.replace(_GUARDED, "", regex=True) for c in types})


def _guarded(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    guarded = table.assign(**{column: _guard(table[column]) for column in texts})
    return guarded.set_axis(_guard(pd.Series(table.columns, dtype=object)), axis="columns")


def _guard(column: "pd.Series[str]") -> "pd.Series[str]":
    suspects = column[column.astype(str).str.match(r"['=+\-@\t\r]")].unique().tolist()
    formulas = {text: f"'{text}" for text in suspects if _FORMULA.match(text)}
    return column.map(lambda text: formulas.get(text, text)) if formulas else column
