"""A limit on LUF that an audit passes or fails."""

from dataclasses import dataclass

from oneout.errors import GateError, InputError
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

    def check(self, summary: Summary) -> str:
        """Return the sentence that the audit passed, or raise GateError."""
        luf = summary["luf"]["test"]
        found = f"luf.test is {'' if summary['exhaustive'] else 'at least '}{luf:.4g}"
        if summary["nearly_constant"]:
            raise GateError(
                "a model that gives nearly everyone one decision cannot pass --max-luf."
            )
        if luf > self.max_luf:
            raise GateError(f"{found}, which is over --max-luf {self.max_luf:g}.")
        passed = f"Gate passed: {found}, and --max-luf is {self.max_luf:g}."
        if "referred" not in summary:
            return passed
        referred, moved = (summary[key]["test"] for key in ("referred", "referral_moves"))
        return (
            f"{passed} It does not test referred ({referred:.4g}) or referral_moves ({moved:.4g})."
        )
