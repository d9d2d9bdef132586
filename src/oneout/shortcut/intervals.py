"""Interval arithmetic, so that one formula gives a statistic, and its bounds over many sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Interval:
    """Arrays of lower and upper ends.

    >>> x = Interval(np.array([-1.0]), np.array([2.0]))
    >>> (x * x - 1) / 2
    Interval(low=array([-1.5]), high=array([1.5]))
    """

    low: Floats
    high: Floats

    __array_ufunc__ = None

    def __add__(self, other: Any) -> "Interval":
        low, high = ends(other)
        return Interval(self.low + low, self.high + high)

    def __mul__(self, other: Any) -> "Interval":
        products = [mine * theirs for mine in ends(self) for theirs in ends(other)]
        return Interval(np.min(products, axis=0), np.max(products, axis=0))

    def __sub__(self, other: Any) -> "Interval":
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> "Interval":
        return (self * -1).__add__(other)

    def __truediv__(self, other: Any) -> "Interval":
        """A divisor that may not be positive gives NaN."""
        low, high = ends(other)
        return self * Interval(1 / np.asarray(high), 1 / np.where(low > 0, low, np.nan))

    __radd__, __rmul__ = __add__, __mul__


Figure = Floats | Interval
"""A value for each removal, or its range over each size of set."""


def ends(figure: Any) -> tuple[Any, Any]:
    return (figure.low, figure.high) if isinstance(figure, Interval) else (figure, figure)


def value_or_size(figure: Figure) -> Floats:
    """Return values as they are, and of an interval the largest size."""
    return np.maximum(-figure.low, figure.high) if isinstance(figure, Interval) else figure
