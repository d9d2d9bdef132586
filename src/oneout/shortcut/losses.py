"""The two losses that the shortcut knows, and what each one's solver guarantees."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import linalg
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

from oneout.errors import NoShortcutError
from oneout.shortcut.intervals import Floats

EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Logistic:
    """The loss of a fitted `model`, on rows with these `targets`."""

    model: Any
    targets: Floats

    growth: ClassVar[float] = 1
    """When an output moves by s, the loss's curvature changes by at most e^(growth × s)."""
    steepest: ClassVar[float] = 0.25
    """The largest curvature."""

    @property
    def unit(self) -> float:
        """The size of a residual, which allowances for rounding go by."""
        return 1.0

    @property
    def strength(self) -> float:
        return 0.0 if getattr(self.model, "penalty", "l2") is None else float(1 / self.model.C)

    def mean(self, outputs: Floats) -> Floats:
        return np.asarray(expit(outputs))

    def curvature(self, outputs: Floats) -> Floats:
        return np.asarray(expit(outputs) * expit(-outputs))

    def double_residuals(self, outputs: Floats) -> None:
        """Work in place, on [removal, row]. tanh is several times as fast as expit."""
        outputs *= 0.5
        np.tanh(outputs, out=outputs)
        outputs += 1 - 2 * self.targets

    def outputs(self, estimator: Any, features: Any) -> Floats:
        return np.asarray(estimator.decision_function(features))

    def decrement(self, weight: float) -> float:
        """The solver stops after a Newton step with ½ decrement² ≤ tol, on the mean loss."""
        return float(np.sqrt(2 * self.model.tol * weight))

    def rounding(self, hessian: Floats, weight: float) -> tuple[float, float]:
        """Return the solver's rounding error, and how much worse a condition it can take."""
        if 2 * self.model.n_iter_.max() > self.model.max_iter:
            raise NoShortcutError(
                "its fit takes over half of max_iter, so a refit may not converge"
            )
        return 0.0, np.inf


@dataclass(frozen=True)
class Squared(Logistic):
    """Its curvature is constant. Any `growth` above 0 bounds that, and keeps the same formulas."""

    growth = 1e-30
    steepest = 1

    @property
    def unit(self) -> float:
        return float(self.targets.std() + 1e-4 * np.abs(self.targets).max())

    @property
    def strength(self) -> float:
        return float(np.ravel(getattr(self.model, "alpha", 0))[0])

    def mean(self, outputs: Floats) -> Floats:
        return outputs

    def curvature(self, outputs: Floats) -> Floats:
        return np.ones_like(outputs)

    def double_residuals(self, outputs: Floats) -> None:
        outputs -= self.targets
        outputs *= 2

    def outputs(self, estimator: Any, features: Any) -> Floats:
        return np.asarray(estimator.predict(features))

    def decrement(self, weight: float) -> float:
        return 0.0

    def rounding(self, hessian: Floats, weight: float) -> tuple[float, float]:
        """It is solved directly. Least squares drops the singular values under `tol` of the top."""
        values = linalg.eigvalsh(hessian[:-1, :-1])
        condition = values[-1] / max(values[0], EPSILON * values[-1], 1e-300)
        cut = getattr(self.model, "tol", 1e-6) if isinstance(self.model, LinearRegression) else 0
        if (room := 0.5 / max(cut**2, 1e-13) / condition) < 2:
            raise NoShortcutError("its columns differ too much in size for its solver. Scale them")
        size = condition * self.unit + np.abs(self.targets).max()
        return float(10 * EPSILON * np.sqrt(weight) * size), float(room)


def loss_of(model: Any, targets: Floats) -> Logistic:
    return (Logistic if isinstance(model, LogisticRegression) else Squared)(model, targets)
