"""How to read a file that could be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """What a user says: a workbook's sheet, an encoding, and how to read 1.234 and 01/02/2024."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None


@dataclass(frozen=True)
class Precedent:
    """How the audited file was read. It decides for a later file that gives no clue of its own."""

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
