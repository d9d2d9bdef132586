"""Reading delimited text, whatever its encoding and separator."""

import csv
import io
from pathlib import Path

import chardet
import clevercsv

SEPARATORS = [",", ";", "\t", "|", " "]
DIALECT_SAMPLE_LINES = 50


def read_lines(path: Path) -> dict[int, list[str]]:
    """Return the trimmed cells of each line that holds something, by line number from 1.

    Raises ValueError when the file is not delimited text.
    """
    content = path.read_bytes()
    encoding = chardet.detect(content)["encoding"]
    if encoding is None:
        raise ValueError("it is not a text file")
    lines = io.StringIO(content.decode(encoding), newline=None).readlines()
    sample = "".join(lines[:DIALECT_SAMPLE_LINES])
    dialect = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None or not dialect.delimiter:
        raise ValueError("it has no columns")
    reader = csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error
    return {number: row for number, row in rows if any(row)}
