"""How many training people it takes to flip one decision: a set that does, and a lower bound."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import Expansion, Indices, hessian_of
from oneout.shortcut.removed import AnyPeople

MOST_ROUNDS, NEWTON_STEPS, MOST_REFITS = 40, 25, 8
MOST_PROVED = 5_000


class Person:
    """Someone in a `row` of the expansion, whose logit is on one `side` of a `cut`."""

    def __init__(self, at: Expansion, row: int, cut: float, side: float) -> None:
        self._at, self._row, self.side, self.margin = at, row, side, side * (at.logits[row] - cut)
        self._direction = side * at.rows[row]

    def flipping_set(self, flips: Callable[[Indices], bool]) -> Indices | None:
        """Return the removals of a small set that `flips` confirms, or None if none is found.

        The search holds the encoding fixed, so where a refit disagrees, it aims further.
        """
        order, target = np.zeros(0, np.intp), 0.0
        for attempt in range(MOST_REFITS):
            if (found := self._extended(order, target)) is None or flips(found):
                return found
            order, target = found, self._solved(found)[0] - 0.002 * 3**attempt * self._at.loss.unit
        return None

    def _extended(self, order: Indices, target: float) -> Indices | None:
        """Add the people whose Newton effect is largest, until the margin is under the target."""
        at, before = self._at, len(order)
        margin, effects, move = self._solved(order)
        for _ in range(MOST_ROUNDS):
            ranked = np.argsort(effects, kind="stable")[: np.sum(effects < 0)]
            needed = np.searchsorted(-effects[ranked].cumsum(), margin - target) + 1
            # The effects change as people leave, so a far person is approached in stages.
            taken = min(
                (needed + 1) // 2 if needed > 3 else 1, max(len(order), at.removed.people // 100, 4)
            )
            before, order = len(order), np.concatenate([order, ranked[:taken]])
            left = at.loss.targets[~np.isin(at.owner, order) & (at.weights > 0)]
            if not len(ranked) or len(np.unique(left)) < 2:
                return None
            margin, effects, move = self._solved(order, move)
            if margin < target:
                return self._shortened(order, before, target, move)
        return None

    def _shortened(self, order: Indices, too_few: int, target: float, move: Floats) -> Indices:
        enough = len(order)
        while enough - too_few > max(enough // 50, 1):
            middle = (too_few + enough) // 2
            margin, _, move = self._solved(order[:middle], move)
            too_few, enough = (too_few, middle) if margin < target else (middle, enough)
        return order[:enough]

    def _solved(self, without: Indices, move: Floats | None = None) -> tuple[float, Floats, Floats]:
        """Return the margin without these people, each other's effect on it, and the optimum."""
        at, rows = self._at, self._at.rows[self._at.train]
        weights = at.weights_of(~np.isin(at.owner, without))
        move = np.zeros(rows.shape[1]) if move is None else move
        ridge = (at.basis.T * at.penalty) @ at.basis + 1e-9 * np.eye(len(move))
        for _ in range(NEWTON_STEPS):
            logits = at.logits[at.train] + rows @ move
            residuals = weights * (at.loss.mean(logits) - at.loss.targets)
            gradient = residuals @ rows + at.pull(at.coefficients + at.basis @ move)
            factor = linalg.cho_factor(
                hessian_of(rows, weights * at.loss.curvature(logits)) + ridge
            )
            step = linalg.cho_solve(factor, gradient)
            swing = np.abs(rows @ step).max() * at.loss.growth
            move = move - step / max(swing / 2, 1)
            if swing < 0.1:
                break
        residuals = weights * (at.loss.mean(at.logits[at.train] + rows @ move) - at.loss.targets)
        by_row = residuals * (rows @ linalg.cho_solve(factor, self._direction))
        if at.is_balanced:
            # A row that leaves makes the rest of its class weigh more.
            kept, of_class = at.sample_weights * (weights > 0), np.bincount(at.labels, by_row)
            per_weight = of_class / np.bincount(at.labels, kept) - of_class.sum() / kept.sum()
            by_row -= kept * per_weight[at.labels]
        effects = at.removed.total(by_row)
        effects[at.owner[self._row : self._row + 1]] = 0
        return self.margin + float(self._direction @ move), effects, move

    def safe_size(self) -> int:
        """Return the largest k for which it is proved that no k people flip the decision.

        It is the bound for one removal, with the sum of the k largest in the place of each term.
        """
        at, train, direction = self._at, self._at.train, self._direction
        sets = AnyPeople(at.owner, min(MOST_PROVED, at.removed.people))
        _, drift = at.traced(sets)
        factor, filled = 1 + drift.weight.max(axis=1), drift.filled

        def of_encoding(size: Callable[[Floats], Floats]) -> Floats:
            fills = factor * (drift.shift @ size(at.fill_gradients).sum(axis=0))
            others = drift.penalty @ size(at.penalty_gradients) + drift.weight @ size(
                at.class_gradients
            )
            return np.asarray(size(at.gradient) + fills + others)

        # A moved fill also changes the removed rows' own gradients.
        swing, moved_row = (
            drift.shift @ np.abs(at.coefficients[filled]),
            drift.shift @ at.units[filled],
        )
        own = swing * at.loss.steepest * sets.total(at.weights * at.lengths[train]).high
        own = factor * (own + moved_row * sets.total(at.weights).high)
        pulled = sets.total(np.abs(at.residuals) * at.lengths[train]).high
        length = factor * pulled + own + of_encoding(lambda each: linalg.norm(each, axis=-1))
        effects = -at.residuals * (at.rows[train] @ direction)
        towards = sets.total(effects).high + (factor - 1) * sets.total(np.abs(effects)).high
        towards += of_encoding(lambda each: np.abs(each @ direction))
        leverage = sets.total(at.leverages).high
        error = np.add(*at.radius(drift, slice(None), leverage, length))
        moved = towards + at.lengths[self._row] * (error + own)
        if drift.gaps[self._row].any():
            moved += swing + moved_row * length
        is_safe = moved + at.rounding[self._row] < self.margin
        return int(np.argmin(np.append(is_safe, False)))
