"""How to read a file that could be read in more than one way."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """A user's parsing options, each named after its flag."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    no_header: bool = False

    def arguments(self) -> list[str]:
        """Return the flags, as they would be typed."""
        pairs = [(name, getattr(self, name)) for name in ("sheet", "encoding", "decimal", "dates")]
        pairs += [("missing", word) for word in self.missing]
        words = [word for name, value in pairs if value for word in (f"--{name}", value)]
        return words + ["--no-header"] * self.no_header


@dataclass(frozen=True)
class Precedent:
    """How the audited file was parsed. It is the default for a later file that is ambiguous.

    If it had no header, `widths` has the numbers of columns that keep its features in their places.
    """

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    widths: Sequence[int] = ()
