"""A limit on LUF that an audit passes or fails."""

from dataclasses import dataclass
from typing import Any

from oneout.errors import InputError
from oneout.reports.wording import Summary

FEWEST_REMOVALS = 100


@dataclass(frozen=True)
class Gate:
    """Creating one checks, before any training, that the audit will be large enough to judge."""

    max_luf: float
    removals: int
    possible_removals: int

    def __post_init__(self) -> None:
        if not 0 <= self.max_luf <= 1:
            raise InputError(
                f"--max-luf is a share from 0 to 1, such as 0.05; got {self.max_luf:g}."
            )
        if self.removals < min(FEWEST_REMOVALS, self.possible_removals):
            raise InputError(
                f"--max-luf needs at least {FEWEST_REMOVALS} removals, or all of them, since fewer "
                f"find too few flips; got {self.removals}."
            )

    def verdict(self, summary: Summary) -> dict[str, Any]:
        """Return the summary's `gate`."""
        passed = not summary["nearly_constant"] and summary["luf"]["test"] <= self.max_luf
        return {"max_luf": self.max_luf, "passed": passed}
