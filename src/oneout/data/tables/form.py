"""What a user can say about a file that could be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """The sheet of a workbook, the encoding of text, and how to read 1.234 and 01/02/2024."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
