"""The built-in objectives' gradients. The modules in training/ have the torch versions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.training.attacks import TINY
from oneout.training.compiled.layers import Passes, backward, forward
from oneout.training.compiled.products import dot
from oneout.training.compiled.vectors import Floats, compiled, variable
from oneout.training.fairness import MEMORY
from oneout.training.privacy import CLIP_GUARD

PLAIN, PGD, TRADES = range(3)
Labels = NDArray[np.float64]
"""Class numbers, or with no classes standardised amounts."""
Positions = NDArray[np.uint64]
"""Each row's position in its batch. Padding is skipped."""


class Loss(NamedTuple):
    """An objective's settings. `weight` is PGD's clean share, or TRADES's divergence weight."""

    kind: int
    classes: int
    weight: float = 0.0
    is_l2: bool = False
    radius: float = 0.0
    steps: int = 0
    step_size: float = 0.0


class Fairness(NamedTuple):
    """One member's differential penalty. A `weight` of 0 turns it off.

    `counts` has each group's running size and then its favourable part, among so many `rows`.
    `sign` is -1 if the favourable class is the first.
    """

    counts: Floats
    weight: float = 0.0
    target: float = 0.0
    sign: float = 1.0
    rows: int = 0


@compiled
def sigmoid(logit: Any) -> Any:
    return np.float32(1) / (np.float32(1) + np.exp(-logit))


@compiled
def plain(passes: Passes, labels: Labels, classes: int, shares: Floats) -> None:
    """Write the gradients of the cross-entropy or squared error, times each row's share."""
    logits, gradients = passes.units[-1], passes.gradients[-1]
    for row in range(len(labels)):
        share = shares[row]
        if logits.shape[1] == 1:
            mean = sigmoid(logits[row, 0]) if classes else logits[row, 0]
            gradients[row, 0] = (mean - np.float32(labels[row])) * share
            continue
        top, total = logits[row, 0], np.float32(0)
        for k in range(classes):
            top = max(top, logits[row, k])
        for k in range(classes):
            gradients[row, k] = np.exp(logits[row, k] - top)
            total += gradients[row, k]
        for k in range(classes):
            gradients[row, k] = (gradients[row, k] / total - np.float32(k == labels[row])) * share


@compiled
def differential(passes: Passes, groups: Positions, shares: Floats, fairness: Fairness) -> None:
    """Count the batch in, and add the penalty's gradient for one logit."""
    logits, gradients, counts = passes.units[-1], passes.gradients[-1], fairness.counts
    sign, new = np.float32(fairness.sign), np.float32((1 - MEMORY) * fairness.rows)
    for group in range(counts.shape[1]):
        counts[0, group] *= np.float32(MEMORY)
        counts[1, group] *= np.float32(MEMORY)
    chances = np.zeros(len(groups), np.float32)
    for row in range(len(groups)):
        chances[row] = sigmoid(sign * logits[row, 0])
        counts[0, groups[row]] += new * shares[row]
        counts[1, groups[row]] += new * shares[row] * chances[row]
    favourable, other = _widest_gap(counts, variable(1)), _widest_gap(counts, variable(0))
    epsilon, high, low, rise, fall = favourable if favourable[0] >= other[0] else other
    if epsilon <= fairness.target:
        return
    for row in range(len(groups)):
        slope = rise * (groups[row] == high) - fall * (groups[row] == low)
        moved = new * shares[row] * sign * chances[row] * (1 - chances[row])
        gradients[row, 0] += fairness.weight * slope * moved


@compiled
def _widest_gap(counts: Floats, outcome: int) -> tuple[float, int, int, float, float]:
    """Return the gap in an outcome's log rates, the two groups, and each one's derivative."""
    highest, lowest, high, low, rise, fall = -np.inf, np.inf, 0, 0, 0.0, 0.0
    for group in range(counts.shape[1]):
        size, part = counts[0, group], counts[1, group]
        if size == 0:
            continue
        count = 0.5 + (part if outcome else size - part)
        rate, slope = count / (size + 1), (1 if outcome else -1) / count
        if rate > highest:
            highest, high, rise = rate, group, slope
        if rate < lowest:
            lowest, low, fall = rate, group, slope
    return np.log(highest / lowest), high, low, rise, fall


@compiled
def clip(passes: Passes, row: int, bound: Any) -> None:
    """Clip a row's gradient to the norm `bound`, as training/privacy.py does."""
    square = np.float32(0)
    for layer in range(len(passes.matrices)):
        units, gradients = passes.units[layer], passes.gradients[layer + 1]
        output_square = (
            gradients[row, 0] ** 2
            if gradients.shape[1] == 1
            else dot(gradients, row, gradients, row)
        )
        square += (dot(units, row, units, row) + np.float32(1)) * output_square
    factor = np.float32(min(bound / (np.sqrt(square) + CLIP_GUARD), 1))
    for layer in range(len(passes.matrices)):
        gradients = passes.gradients[layer + 1]
        for j in range(gradients.shape[1]):
            gradients[row, j] *= factor


@compiled
def robust(passes: Passes, labels: Labels, loss: Loss) -> None:
    """Write PGD's or TRADES's gradients for one logit. Attacked rows precede as many clean ones."""
    logits, gradients, rows = passes.units[-1], passes.gradients[-1], len(labels)
    for row in range(rows):
        moved, clean, label = logits[row, 0], logits[rows + row, 0], labels[row]
        p, q = sigmoid(clean), sigmoid(moved)
        if loss.kind == PGD:
            gradients[row, 0] = (1 - loss.weight) * (q - label) / rows
            gradients[rows + row, 0] = loss.weight * (p - label) / rows
        else:
            gradients[row, 0] = loss.weight * (q - p) / rows
            divergence = p * sigmoid(-clean) * (clean - moved)
            gradients[rows + row, 0] = (p - label + loss.weight * divergence) / rows


@compiled
def attack(passes: Passes, labels: Labels, loss: Loss, start: Floats, positions: Positions) -> None:
    """Attack the first rows of the inputs in place, and keep clean copies after them."""
    inputs, logits, gradients = passes.units[0], passes.units[-1], passes.gradients[-1]
    rows, clean = len(labels), np.zeros(len(labels), np.float32)
    if loss.kind == TRADES:
        forward(passes, rows, variable(0))
    for row in range(rows):
        clean[row] = logits[row, 0]
        for j in range(inputs.shape[1]):
            inputs[rows + row, j] = inputs[row, j]
        for j in range(start.shape[1]):
            inputs[row, j] += start[positions[row], j]
    for _ in range(loss.steps):
        forward(passes, rows, variable(0))
        for row in range(rows):
            away = logits[row, 0] - clean[row] if loss.kind == TRADES else 0.5 - labels[row]
            gradients[row, 0] = np.sign(away)
        backward(passes, rows, variable(0))
        _ascend(inputs[:rows], inputs[rows:], passes.gradients[0], loss)


@compiled
def _ascend(moved: Floats, clean: Floats, gradient: Floats, loss: Loss) -> None:
    radius, step = np.float32(loss.radius), np.float32(loss.step_size * loss.radius)
    width, zero, tiny = moved.shape[1], np.float32(0), np.float32(TINY)
    for row in range(len(moved)):
        if loss.is_l2:
            factor = step / max(np.sqrt(dot(gradient, row, gradient, row)), tiny)
            for j in range(width):
                moved[row, j] += factor * gradient[row, j] - clean[row, j]
            factor = min(radius / max(np.sqrt(dot(moved, row, moved, row)), tiny), np.float32(1))
            for j in range(width):
                moved[row, j] = factor * moved[row, j] + clean[row, j]
            continue
        for j in range(width):
            derivative, centre = gradient[row, j], clean[row, j]
            value = moved[row, j] + (step if derivative > 0 else -step if derivative < 0 else zero)
            moved[row, j] = min(max(value, centre - radius), centre + radius)
