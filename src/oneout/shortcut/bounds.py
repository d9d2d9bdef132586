"""The inequalities of docs/exact.md. Lengths are in the norm of the baseline's Hessian H."""

from typing import NamedTuple

import numpy as np

from oneout.shortcut.intervals import Floats


class Curvature(NamedTuple):
    """At some point, a removal's Hessian lies between `least` and `most` times H.

    None of its rows is longer than `row`. Each bound is NaN where it proves nothing.
    """

    least: Floats
    most: Floats
    row: Floats

    def swing(self, gradient: Floats) -> Floats:
        """Bound how far any row's logit moves from this point to the optimum."""
        return _swing(self.row * gradient / np.where(self.least > 0, self.least, np.nan))

    def step_error(self, gradient: Floats) -> Floats:
        """Bound the distance from the optimum after a step of −H⁻¹ times the gradient."""
        swing = self.swing(gradient)
        off = np.maximum(self.most * _mean_growth(swing) - 1, 1 - self.least * _mean_growth(-swing))
        return np.asarray(off * swing / self.row)

    def solver_error(self, gradient: Floats, decrement: float) -> Floats:
        """Bound the distance from the optimum after a Newton step with at most this decrement."""
        root = np.sqrt(self.least * np.exp(-self.swing(gradient)))
        swing = _swing(self.row / root * decrement)
        return np.asarray(np.exp(swing) * (_mean_growth(swing) - 1) * swing / self.row)


def _swing(pull: Floats) -> Floats:
    return np.asarray(-np.log1p(-np.where(pull < 1, pull, np.nan)).clip(max=-1e-300))


def _mean_growth(swing: Floats) -> Floats:
    return np.asarray(np.expm1(swing) / swing)
