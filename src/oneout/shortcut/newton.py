"""Each removal's optimum as a step from the baseline's, with a bound on the step's error."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from oneout.data.dataset import Dataset
from oneout.errors import NoShortcutError
from oneout.learners.estimator import Fitted
from oneout.learners.frozen import final_step
from oneout.shortcut.bounds import Curvature
from oneout.shortcut.design import Drift, traced
from oneout.shortcut.intervals import Floats
from oneout.shortcut.losses import EPSILON, loss_of
from oneout.shortcut.removed import EachPerson, Removed

Indices = NDArray[np.intp]
BLOCK = 2_000_000
"""The most numbers in a temporary matrix."""
ROUNDS = 40
WORST_CONDITION, SOLVERS_CONDITION = 1e11, 1e13
LOGIT_ROUNDING = 1e-9


def in_blocks(count: int, width: int) -> list[slice]:
    size = max(BLOCK // max(width, 1), 16)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def hessian_of(rows: Floats, curvatures: Floats) -> Floats:
    hessian = np.zeros((rows.shape[1],) * 2)
    for block in in_blocks(len(curvatures), rows.shape[1]):
        weighted = rows[block] * np.sqrt(curvatures[block, None])
        hessian += weighted.T @ weighted
    return hessian


class Scored(NamedTuple):
    """Some people in an expansion's coordinates. `owner` is the removal of each, or −1."""

    rows: Floats
    logits: Floats
    lengths: Floats
    rounding: Floats
    gaps: Floats
    owner: Indices


class Expansion:
    """The baseline's problem, in coordinates where its Hessian is the identity.

    `rows` has everyone's features in those coordinates, and `basis` each encoded column's unit
    vector. Class 1 is the one that a positive logit favours: the data's class `positive`. For
    an amount, the "logit" is the amount, and all rows have class 0.
    """

    def __init__(self, fitted: Fitted, data: Dataset) -> None:
        model, self.train = final_step(fitted.estimator), slice(data.train_rows)
        self.fitted, self.data, self._classes = fitted, data, getattr(model, "classes_", (0, 1))
        self.positive, targets = fitted.class_of.get(self._classes[1], 0), data.labels[self.train]
        self.labels = ((targets == self.positive) & (not data.is_amount)).astype(np.int64)
        self.loss = loss = loss_of(model, targets if data.is_amount else self.labels.astype(float))
        self.owner = data.removal_of_row
        self.removed = EachPerson(self.owner)
        self.sample_weights = (
            np.ones(data.train_rows) if data.weights is None else data.weights[self.train]
        )
        matrix, self.drift = self.traced(self.removed)

        self._class_weight = getattr(model, "class_weight", None)
        self.is_balanced = self._class_weight == "balanced"
        self.weights = self.weights_of(np.ones(data.train_rows, bool))
        self.coefficients = np.append(model.coef_, 0)
        self.penalty = np.append(np.full(matrix.shape[1], loss.strength), 0)
        self._whiten(np.asarray(matrix, float), np.ravel(model.intercept_)[0])

        residuals = self.weights * (loss.mean(self.logits[self.train]) - loss.targets)
        self.residuals, by_class = residuals, np.eye(2)[self.labels]
        self.class_gradients = (by_class * residuals[:, None]).T @ self.rows[self.train]
        self.gradient = self.class_gradients.sum(axis=0) + self.pull(self.coefficients)
        scaled = self.drift.scaled
        self.penalty_gradients = (self.penalty * self.coefficients)[scaled, None] * self.basis[
            scaled
        ]
        self.leverages = self.curvatures * self.lengths[self.train] ** 2
        self.fill_gradients = np.array([self._fill_gradient(marks) for marks in by_class.T])
        self.decrement = loss.decrement(self.weights.sum())
        self._check_converged()

    def traced(self, removed: Removed) -> tuple[Any, Drift]:
        return traced(
            self.fitted.estimator, self.data.features, self.labels, self.sample_weights, removed
        )

    def scored(self, first: int = 0) -> Scored:
        """Return its own rows, from one on."""
        owner = np.full(len(self.rows), -1)
        owner[self.train] = self.owner
        whole: tuple[Any, ...] = (
            self.rows,
            self.logits,
            self.lengths,
            self.rounding,
            self.drift.gaps,
            owner,
        )
        return Scored(*(each[first:] for each in whole))

    def placed(self, matrix: Floats) -> Scored:
        """Return new people from their encoded features, in which no fill may move."""
        slopes, count = self.coefficients[:-1], len(matrix)
        rows = np.column_stack([matrix - self._centre, np.ones(count)]) @ self.basis
        gaps, lengths = np.zeros((count, len(self.drift.filled))), linalg.norm(rows, axis=1)
        logits = matrix @ slopes + self._intercept
        return Scored(rows, logits, lengths, self._rounding(matrix), gaps, np.full(count, -1))

    def _rounding(self, matrix: Floats) -> Floats:
        return np.asarray(self._floor + 1e-13 * np.abs(matrix) @ np.abs(self.coefficients[:-1]))

    def weights_of(self, kept: NDArray[np.bool_]) -> Floats:
        """Return each training row's weight in a fit on those that are kept."""
        weights = self.sample_weights * kept
        if self.is_balanced:
            by_class = weights.sum() / 2 / np.bincount(self.labels, weights)
        else:
            by_class = [(self._class_weight or {}).get(label, 1) for label in self._classes]
        return np.asarray(weights * np.take(by_class, self.labels))

    def _whiten(self, matrix: Floats, intercept: float) -> None:
        slopes = self.coefficients[:-1]
        self.logits = matrix @ slopes + intercept
        self.curvatures = self.weights * self.loss.curvature(self.logits[self.train])
        self.rows, self.rounding = np.ones((len(matrix), len(slopes) + 1)), np.zeros(len(matrix))
        self._floor, self._intercept = LOGIT_ROUNDING * self.loss.unit, intercept
        self._centre = centre = matrix[self.train].mean(axis=0)
        for block in in_blocks(*matrix.shape):
            self.rows[block, :-1] = matrix[block] - centre
            self.rounding[block] = self._rounding(matrix[block])
        hessian = hessian_of(self.rows, self.curvatures) + np.diag(self.penalty)
        # The solver has the columns uncentred, and turns to lbfgs at a condition of 1 / EPSILON.
        uncentred = np.eye(len(hessian))
        uncentred[-1, :-1] = centre
        is_solvable = np.linalg.cond(uncentred.T @ hessian @ uncentred, 1) < SOLVERS_CONDITION
        scale = np.sqrt(np.diag(hessian).clip(min=1e-300))
        values, vectors = linalg.eigh(hessian / scale / scale[:, None])
        if not values[0] * WORST_CONDITION > values[-1]:
            raise NoShortcutError(
                "its columns are collinear, with too weak a penalty to settle them"
            )
        if not is_solvable:
            raise NoShortcutError("its columns differ too much in size for its solver. Scale them")
        self._inexact, self._room = self.loss.rounding(hessian, self.weights.sum())
        self.condition, self.basis = (
            values[-1] / values[0],
            vectors / np.sqrt(values) / scale[:, None],
        )
        for block in in_blocks(*self.rows.shape):
            self.rows[block] = self.rows[block] @ self.basis
        self.lengths = np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows))
        self.units = linalg.norm(self.basis, axis=1)
        self.longest = self.lengths[self.train].max() * self.loss.growth
        self.mass = float(np.sqrt(self.curvatures.sum()))
        """Every row has a 1 for the intercept, so none is shorter than 1 / `mass`."""

    def _fill_gradient(self, of_class: Floats) -> Floats:
        """Return the derivative of one class's gradient by each fill, as [fill, coordinate]."""
        gaps, filled = self.drift.gaps[self.train].T * of_class, self.drift.filled
        by_logit = self.coefficients[filled, None] * (
            (gaps * self.curvatures) @ self.rows[self.train]
        )
        return np.asarray(by_logit + (gaps @ self.residuals)[:, None] * self.basis[filled])

    def _check_converged(self) -> None:
        here = Curvature(np.ones(1), np.ones(1), np.full(1, self.longest))
        gradient = linalg.norm(self.gradient, keepdims=True)
        allowed = here.solver_error(gradient, self.decrement) + self.noise + self._inexact
        is_near = here.swing(gradient) / self.longest <= allowed
        if not is_near.all():
            raise NoShortcutError(
                "its fit is not provably at an optimum, as happens with a very weak penalty on "
                "separable data, or with columns of very different sizes"
            )

    @property
    def noise(self) -> float:
        """An allowance for rounding in a gradient."""
        return float(10 * EPSILON * np.sqrt(self.condition * self.weights.sum()) * self.loss.unit)

    def pull(self, coefficients: Floats) -> Floats:
        """Return the gradient of the baseline's penalty."""
        return np.asarray((self.penalty * coefficients) @ self.basis)

    def radius(
        self,
        drift: Drift,
        chosen: Indices | slice,
        leverage: Floats,
        gradient: Floats,
        swing: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """Bound a logit's error for each unit of a row's length: the step's, and the solver's.

        The step starts where the `gradient` has that length, and no training row's logit is further
        than `swing` from the baseline's. With no swing it starts at the baseline, and the gradient
        is of first order in the fills. `leverage` is that of the removed rows.
        """
        shift, penalty, weight = (
            np.abs(a[chosen]) for a in (drift.shift, drift.penalty, drift.weight)
        )
        bend, weight = shift @ self.units[drift.filled] * self.mass, weight.max(axis=1)
        by_column = penalty @ (self.penalty * self.units**2)[drift.scaled]
        penalty = (
            np.minimum(by_column, penalty.max(axis=1, initial=0)) + 10 * EPSILON * self.condition
        )
        with np.errstate(all="ignore"):
            unknown, growth = np.full(len(gradient), self.noise), self.loss.growth
            if swing is None:
                swing = shift @ np.abs(self.coefficients[drift.filled])
                grown = np.expm1(growth * swing) / growth
                unknown += (1 + weight) * self.mass * np.abs(grown * (1 + bend) - swing)
            swing = growth * swing
            left = (np.sqrt(1 - leverage) - bend).clip(min=0) ** 2
            found = Curvature(
                (1 - weight) * np.exp(-swing) * left - penalty,
                (1 + weight) * np.exp(swing) * (1 + bend) ** 2 + penalty,
                self.longest * (1 + bend),
            )
            step = found.step_error(gradient + unknown) + unknown
            solver = found.solver_error(gradient + unknown, self.decrement) + self.noise
            solver += self._inexact * (worse := found.most / found.least)
        is_valid = drift.is_covered[chosen] & np.isfinite(step + solver) & (worse < self._room)
        return np.where(is_valid, step * (1 + bend), np.inf), np.where(
            is_valid, solver * (1 + bend), 0
        )


class Steps:
    """Each removal's `moves` from the baseline's optimum, by its `loo_index`.

    A real refit gives a person a logit within their row's length times `error` + `slack` of the one
    that `changes` gives. `slack` is the solver's share, which no further step removes.
    """

    def __init__(self, expansion: Expansion) -> None:
        self.at = at = expansion
        drift, people = at.drift, at.removed.people
        rows = np.arange(len(at.owner))
        self._rows = sparse.csr_array((np.ones(len(rows)), (at.owner, rows)))
        self._leverage = at.removed.total(at.leverages)
        self.moves, self.was_solved = np.empty((people, at.rows.shape[1])), np.zeros(people, bool)
        self.error, self.slack, self._sizes = np.empty((3, people))
        for block in in_blocks(people, at.rows.shape[1]):
            self.moves[block] = -self._first_gradients(block)
            length = linalg.norm(self.moves[block], axis=1)
            self.error[block], self.slack[block] = at.radius(
                drift, block, self._leverage[block], length
            )
            self._measure(np.arange(block.start, block.stop))

    def _first_gradients(self, block: slice) -> Floats:
        """Return the gradients at the baseline's optimum, which take no pass over the rows."""
        at, drift, own = self.at, self.at.drift, self._rows[block]
        shift, factors, rows = drift.shift[block], 1 + drift.weight[block], own.indices
        person, labels = at.owner[rows] - block.start, at.labels[rows]
        shifted = drift.gaps[rows] * shift[person]
        logits = at.logits[rows] + shifted @ at.coefficients[drift.filled]
        residuals = (
            factors[person, labels]
            * at.weights[rows]
            * (at.loss.mean(logits) - at.loss.targets[rows])
        )
        summed = sparse.csr_array((residuals, np.arange(len(rows)), own.indptr))
        return np.asarray(
            at.gradient
            - summed @ at.rows[rows]
            - (summed @ shifted) @ at.basis[drift.filled]
            + drift.penalty[block] @ at.penalty_gradients
            + drift.weight[block] @ at.class_gradients
            + sum((factors[:, k, None] * shift) @ at.fill_gradients[k] for k in (0, 1))
        )

    def fill_moves(self, removals: Indices) -> Floats:
        """Return what each fill's shift adds to the logit of someone with that gap."""
        at, filled = self.at, self.at.drift.filled
        slopes = at.coefficients[filled] + self.moves[removals] @ at.basis[filled].T
        return np.asarray(at.drift.shift[removals] * slopes)

    def changes(
        self, removals: Indices, people: Indices | slice, of: Scored | None = None
    ) -> Floats:
        """Return the change in each logit, as [removal, person], by default `of` its own rows."""
        rows, gaps = (self.at.rows, self.at.drift.gaps) if of is None else (of.rows, of.gaps)
        changes = self.moves[removals] @ rows[people].T
        if len(self.at.drift.filled):
            changes += self.fill_moves(removals) @ gaps[people].T
        return changes

    def reach(self, removals: Indices) -> Floats:
        """Bound the change in anyone's logit, for each unit of their row's length."""
        return self.error[removals] + self.slack[removals] + self._sizes[removals]

    def _measure(self, removals: Indices) -> None:
        fills = np.abs(self.fill_moves(removals)).sum(axis=1) * self.at.mass
        self._sizes[removals] = (
            linalg.norm(self.moves[removals], axis=1, check_finite=False) + fills
        )

    def most_telling(self) -> list[int]:
        """Return the removal that moves the encoding most, of any that have a bound."""
        drift = self.at.drift
        moved = sum(np.abs(each).sum(axis=1) for each in (drift.penalty, drift.shift, drift.weight))
        bounded = np.flatnonzero(np.isfinite(self.error))
        ranked = np.lexsort((self._leverage[bounded], np.asarray(moved)[bounded]))
        return list(bounded[ranked[-1:]].tolist())

    def check(self, removal: int, refit: Fitted) -> None:
        """Solve one removal, and hold its bounds against its real refit."""
        at, chosen = self.at, np.array([removal])
        self.solve(chosen)
        real = at.loss.outputs(refit.estimator, at.data.features)
        allowed = (self.error[removal] + self.slack[removal]) * at.lengths + at.rounding
        if not (np.abs(at.logits + self.changes(chosen, slice(None))[0] - real) <= allowed).all():
            raise NoShortcutError("a real refit came out otherwise than the proof allows")

    def solve(self, removals: Indices, until_bounded: bool = False) -> None:
        """Step until no step can help, or until there is any bound at all."""
        for _ in range(ROUNDS):
            is_done = until_bounded & np.isfinite(self.error[removals])
            self.improve(removals := removals[self.can_improve(removals) & ~is_done])

    def is_rough(self, removals: Indices) -> NDArray[np.bool_]:
        return self.error[removals] > self.slack[removals] + 2 * self.at.noise

    def can_improve(self, removals: Indices) -> NDArray[np.bool_]:
        is_possible = self.at.drift.is_covered[removals] & (self._leverage[removals] < 1)
        return np.asarray(is_possible & self.is_rough(removals))

    def improve(self, removals: Indices) -> None:
        """Take one more step, from the true gradient. That is two passes over the rows."""
        at, drift = self.at, self.at.drift
        self.was_solved[removals] = True
        for block in in_blocks(len(removals), len(at.labels)):
            chosen = removals[block]
            values = self.changes(chosen, at.train)
            swing = np.maximum(values.max(axis=1), -values.min(axis=1))
            values += at.logits[at.train]
            at.loss.double_residuals(values)
            values *= at.weights
            if drift.weight.any():
                values *= (1 + drift.weight[chosen])[:, at.labels]
            values[self._rows[chosen].nonzero()] = 0
            slopes = at.coefficients + self.moves[chosen] @ at.basis.T
            slopes[:, drift.scaled] *= 1 + drift.penalty[chosen]
            by_fill = (values @ drift.gaps[at.train]) * drift.shift[chosen]
            gradients = (values @ at.rows[at.train] + by_fill @ at.basis[drift.filled]) / 2
            gradients += at.pull(slopes)
            length = linalg.norm(gradients, axis=1)
            # A long step may overshoot, and is no proof anyway.
            self.moves[chosen] -= gradients / np.maximum(length * at.longest / 4, 1)[:, None]
            found = at.radius(drift, chosen, self._leverage[chosen], length, swing)
            self.error[chosen], self.slack[chosen] = found
            self._measure(chosen)
