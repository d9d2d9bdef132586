"""Reading delimited text, whatever its encoding and separator."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import chardet
import clevercsv

SEPARATORS = [",", ";", "\t", "|", " "]
SAMPLE_LINES = 100

Rows = Iterator[tuple[int, list[str]]]
"""Each row that holds something, with its line number from 1."""


def read_text(content: bytes) -> tuple[Rows, str]:
    """Return the rows and their separator. ValueError says that the content is no such text."""
    # chardet reads a limited sample, and the first letter outside ASCII can come late in a file.
    telling = (line for line in io.BytesIO(content) if not line.isascii())
    sample = b"".join(islice(telling, SAMPLE_LINES)) if b"\0" not in content[:4] else b""
    encoding = chardet.detect(sample or content, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ValueError("it is not a text file")

    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(content), encoding)

    head = "".join(islice(filter(str.strip, lines()), SAMPLE_LINES))
    dialect = clevercsv.Detector().detect(head[:100_000], delimiters=SEPARATORS)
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
