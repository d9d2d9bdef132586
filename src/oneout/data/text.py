"""Reading delimited text, whatever its encoding and separator."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import chardet
import clevercsv

SEPARATORS = [",", ";", "\t", "|", " "]
SAMPLE_LINES = 100
# A table has too little prose to tell the other code pages from Windows-1252.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]

Rows = Iterator[tuple[int, list[str]]]
"""Each non-empty row, with its line number from 1."""


def read_text(content: bytes, encoding: str | None = None) -> tuple[Rows, str]:
    """Return the rows and their separator. Raises ValueError if it is not delimited text."""
    encoding = (
        encoding
        or chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, prefer_superset=True
        )["encoding"]
    )
    if encoding is None:
        raise ValueError("it is not a text file")

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(content), encoding)

    head = "".join(islice(filter(str.strip, lines()), SAMPLE_LINES))
    try:
        dialect = clevercsv.Detector().detect(head[:100_000], delimiters=SEPARATORS)
    except clevercsv.Error as error:
        raise ValueError(f"it is not plain text ({error})") from error
    if dialect is None:
        raise ValueError("it has no columns")
    separator: str = dialect.delimiter or ","
    return _rows(lines(), separator), separator


def _rows(lines: io.TextIOWrapper, separator: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"the quotes from line {line} on are broken ({error})") from error
