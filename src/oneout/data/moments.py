"""A mean and a standard deviation from exact sums, which no order of the numbers changes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DIGITS = 24
"""The bits of a 32-bit float's mantissa."""
LOWEST = 149
UNIT = 2 ** (DIGITS + LOWEST)
"""Each such float times this is a whole number."""
FEW = 64


@dataclass(frozen=True)
class Moments:
    """The count, sum and sum of squares of some numbers. Scaling by UNIT makes them exact.

    >>> numbers = np.array([1e20, 1, 3, np.nan], np.float32)
    >>> rest = Moments.of(numbers) - Moments.of(numbers[:1])
    >>> rest.count, rest.mean, rest.deviation
    (2, 2.0, 1.0)
    """

    count: int
    total: int
    squares: int

    @classmethod
    def of(cls, numbers: NDArray[np.float32]) -> "Moments":
        """Sum the numbers, ignoring NaN."""
        numbers = numbers[~np.isnan(numbers)]
        if len(numbers) < FEW:
            whole = [int(number * UNIT) for number in numbers.tolist()]
            return cls(len(whole), sum(whole), sum(each * each for each in whole))
        fractions, exponents = np.frexp(numbers)
        digits, shifts = (
            fractions.astype(np.float64) * 2**DIGITS,
            exponents.astype(np.intp) + LOWEST,
        )

        def summed(values: NDArray[np.float64], power: int) -> int:
            # Floats add millions of whole numbers of so few digits with no rounding.
            used = np.flatnonzero(sums := np.bincount(shifts, values))
            pairs = zip(used.tolist(), sums[used].tolist(), strict=True)
            return sum(int(each) << (power * shift) for shift, each in pairs)

        high = np.floor(digits * digits / 2**DIGITS)
        low = digits * digits - high * 2**DIGITS
        return cls(len(numbers), summed(digits, 1), (summed(high, 2) << DIGITS) + summed(low, 2))

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count - other.count, self.total - other.total, self.squares - other.squares
        )

    @property
    def mean(self) -> float:
        return float(self.total / (max(self.count, 1) * UNIT))

    @property
    def deviation(self) -> float:
        spread = self.count * self.squares - self.total**2
        return math.sqrt(spread / (max(self.count, 1) * UNIT) ** 2)
