"""Bounds on LUF and the flip rate from a sample of removals, and verdicts against a limit."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RISK = 0.05
"""The chance that a bound on the flip rate is wrong."""
STAKES, WEIGHTS = np.array([[0.99], [0.5], [0.1]]), np.array([0.8, 0.1, 0.1])
HALVINGS = 50
ENDLESS = 2**53


class Verdict(StrEnum):
    FAILED = "failed"
    UNDECIDED = "undecided"
    PASSED = "passed"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        return min(verdicts, key=list(cls).index)


class Bounds(NamedTuple):
    low: float
    high: float

    def against(self, limit: float) -> Verdict:
        if self.low > limit:
            return Verdict.FAILED
        return Verdict.PASSED if self.high <= limit else Verdict.UNDECIDED


def luf_bounds(found: float, is_exhaustive: bool, certified: float) -> Bounds:
    """Bound LUF from the share `found`. Untried removals may flip anyone who is not certified.

    >>> luf_bounds(0.01, False, certified=0.95)
    Bounds(low=0.01, high=0.05)
    """
    return Bounds(found, found if is_exhaustive else max(round(1 - certified, 12), found))


def flip_rate_bounds(
    shares: NDArray[np.float64], possible: int | None, certified: float = 0
) -> Bounds:
    """Bound the mean share that a removal flips, from the `shares` of a random sample in its order.

    Each bound is wrong with a chance of at most RISK, whatever the untried removals flip, and
    however often one looks as the sample grows. With all removals, both are the exact figure.

    >>> round(flip_rate_bounds(np.zeros(100), possible=100_000).high, 3)
    0.032
    """
    possible = possible or ENDLESS
    if len(shares) == possible:
        return Bounds(float(shares.mean()), float(shares.mean()))
    high = min(1 - _least_mean(1 - shares, possible), luf_bounds(0, False, certified).high)
    return Bounds(_least_mean(shares, possible), high)


def _least_mean(drawn: NDArray[np.float64], size: int) -> float:
    """Return a lower confidence bound on the mean, from draws without replacement.

    It tests each candidate mean by betting that the next draw is above the mean of the remaining
    values. Under the true mean the wealth is a martingale, so by Ville's inequality the chance that
    it ever reaches 1 / RISK is at most RISK.
    """
    before, left = np.cumsum(drawn) - drawn, size - np.arange(len(drawn))

    def is_refuted(mean: float) -> bool:
        expected = np.maximum((size * mean - before) / left, 1e-300)
        wealth = np.log(1 - STAKES + STAKES * drawn / expected).sum(axis=1)
        return bool(np.logaddexp.reduce(wealth + np.log(WEIGHTS)) >= -np.log(RISK))

    low, high = float(drawn.sum()) / size, 1.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if is_refuted(middle) else (low, middle)
    return low
