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

    def arguments(self) -> list[str]:
        """Return the flags, as they would be typed."""
        pairs = [(name, getattr(self, name)) for name in ("sheet", "encoding", "decimal", "dates")]
        pairs += [("missing", word) for word in self.missing]
        return [word for name, value in pairs if value for word in (f"--{name}", value)]


@dataclass(frozen=True)
class Precedent:
    """How the audited file was parsed. It is the default for a later file that is ambiguous."""

    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
