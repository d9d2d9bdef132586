"""A limit on LUF that an audit passes or fails."""

from dataclasses import dataclass

from oneout.errors import GateError, InputError
from oneout.reports.wording import Summary

FEWEST_REMOVALS = 100


def _found(summary: Summary) -> str:
    return f"luf.test is {'' if summary['exhaustive'] else 'at least '}{summary['luf']['test']:.4g}"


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

    def objection(self, summary: Summary) -> str | None:
        if summary["nearly_constant"]:
            return "a model that gives nearly everyone one decision cannot pass --max-luf."
        if summary["luf"]["test"] > self.max_luf:
            return f"{_found(summary)}, which is over --max-luf {self.max_luf:g}."
        return None

    def check(self, summary: Summary) -> str:
        """Return the sentence that the audit passed, or raise GateError."""
        if objection := self.objection(summary):
            raise GateError(objection)
        passed = f"Gate passed: {_found(summary)}, and --max-luf is {self.max_luf:g}."
        if "referred" not in summary:
            return passed
        referred, moved = (summary[key]["test"] for key in ("referred", "referral_moves"))
        return (
            f"{passed} It does not test referred ({referred:.4g}) or referral_moves ({moved:.4g})."
        )
