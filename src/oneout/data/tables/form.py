"""How to read a file that could be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """A user's parsing options: the sheet, the encoding, and how to read 1.234 and 01/02/2024."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None


@dataclass(frozen=True)
class Precedent:
    """How the audited file was parsed. It is the default for a later file that is ambiguous."""

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
