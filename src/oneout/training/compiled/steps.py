"""One member's training loop: gather a batch, compute the gradient, and update by Adam."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import EMPTY
from oneout.models.blocks import LANES, SIDE
from oneout.training.compiled import losses
from oneout.training.compiled.layers import (
    Layout,
    Passes,
    aligned,
    backward,
    drop,
    forward,
    passes_of,
    transpose_matrices,
    unpack,
)
from oneout.training.compiled.losses import Fairness, Labels, Loss, Positions
from oneout.training.compiled.products import (
    LINEAR,
    Sparse,
    product,
    sparse_product,
    transpose_sparse,
)
from oneout.training.compiled.vectors import Floats, compiled, load, rescaled, store, variable
from oneout.training.optimisers import BETAS

Examples = NDArray[np.int64]


class Table(NamedTuple):
    """The training rows. Without sample weights or a penalty, `weights` or `groups` is empty."""

    features: Floats
    labels: Labels
    weights: NDArray[np.float64]
    groups: Positions


class Dropout(NamedTuple):
    """Which hidden units are `kept`, as [step, position, unit], and each layer's factor for those.

    Both are empty without dropout.
    """

    kept: NDArray[np.bool_]
    factors: Floats


class Adam(NamedTuple):
    """One member's Adam state: weights, two moments, the count of `steps` as [1], and settings."""

    weights: Floats
    means: Floats
    squares: Floats
    steps: NDArray[np.int64]
    rate: float
    decay: float
    epsilon: float


class Private(NamedTuple):
    """DP-SGD's inputs: each row's clipping norm, noise as [step, weight], expected batch size."""

    bounds: Floats
    noise: Floats
    expected_rows: float


@compiled
def take_steps(
    adam: Adam,
    layout: Layout,
    leak: float,
    table: Table,
    sparse: Sparse | None,
    rescaling: Floats | None,
    examples: Examples,
    loss: Loss,
    fairness: Fairness,
    dropout: Dropout,
    starts: Floats | None,
    private: Private | None,
) -> None:
    """Train one member on `examples`, the training rows as [step, position].

    `sparse` holds the table's features again, if most are zeros. A `rescaling` has the member's
    centres and factors, as [2, stored feature]. Only an attack has `starts`, its initial offsets as
    [step, position, feature]. Numba leaves out the code for an argument that is None.
    """
    positions = examples.shape[1]
    passes = passes_of(adam.weights, layout, 2 * positions + SIDE, leak, len(dropout.factors))
    gradient = aligned(variable(1), len(adam.weights))[0]
    matrices, biases = unpack(gradient, layout)
    filled, labels = np.zeros(positions, np.uint64), np.zeros(positions)
    shares, groups = np.zeros(positions, np.float32), np.zeros(positions, np.uint64)
    if sparse is not None:
        batch, by_feature = (
            _sparse(positions, sparse.values.shape[1]),
            _sparse(layout[0, 0], positions),
        )
    for step in range(len(examples)):
        chosen, rows = examples[step], 0
        for position in range(positions):
            if chosen[position] != EMPTY:
                filled[rows], labels[rows] = position, table.labels[chosen[position]]
                rows += 1
        if not rows and private is None:
            continue
        shares[:] = 1 / rows if private is None else 1
        for row in range(rows if len(table.weights) else 0):
            shares[row] *= table.weights[chosen[filled[row]]]
        _gather_dropout(passes, dropout, step, filled[:rows])
        transpose_matrices(passes, variable(starts is None))
        if sparse is not None:
            entries = _gather_sparse(batch, sparse, chosen, filled[:rows])
            if rescaling is not None:
                _rescale_sparse(entries, rescaling)
            first, bias = passes.matrices[0], passes.biases[0]
            sparse_product(passes.units[1], entries, first, bias, passes.leak)
            drop(passes.units[1], passes.factors[0], rows)
        else:
            _gather(passes.units[0], table.features, chosen, filled[:rows])
            if rescaling is not None:
                _rescale(passes.units[0], rows, rescaling)
        if starts is not None:
            losses.attack(passes, labels[:rows], loss, starts[step], filled)
            forward(passes, 2 * rows, variable(0))
            losses.robust(passes, labels[:rows], loss)
            rows *= 2
        else:
            forward(passes, rows, variable(sparse is not None))
            losses.plain(passes, labels[:rows], loss.classes, shares)
        if fairness.weight:
            for row in range(rows):
                groups[row] = table.groups[chosen[filled[row]]]
            losses.differential(passes, groups[:rows], shares, fairness)
        backward(passes, rows, variable(1))
        if private is not None:
            for row in range(rows):
                losses.clip(passes, row, private.bounds[chosen[filled[row]]])
        if sparse is not None:
            transpose_sparse(by_feature, entries)
            sparse_product(matrices[0], by_feature, passes.gradients[1], passes.no_bias, LINEAR)
        _weight_gradients(passes, rows, sparse is not None, matrices, biases)
        if private is not None:
            noise, share = private.noise[step], np.float32(1 / private.expected_rows)
            for n in range(len(gradient)):
                gradient[n] = (gradient[n] + noise[n]) * share
        _update(adam, gradient)


@compiled
def _sparse(rows: int, entries: int) -> Sparse:
    columns = np.zeros((rows, entries), np.uint32)
    return Sparse(columns, aligned(rows, entries), np.zeros(rows, np.uint32))


@compiled
def _gather(out: Floats, features: Floats, examples: Examples, positions: Positions) -> None:
    for row in range(len(positions)):
        example = np.uint64(examples[positions[row]])
        for j in range(features.shape[1]):
            out[row, j] = features[example, j]


@compiled
def _gather_sparse(
    out: Sparse, features: Sparse, examples: Examples, positions: Positions
) -> Sparse:
    for row in range(len(positions)):
        example = np.uint64(examples[positions[row]])
        out.counts[row] = features.counts[example]
        for n in range(features.values.shape[1]):
            out.columns[row, n] = features.columns[example, n]
            out.values[row, n] = features.values[example, n]
    return Sparse(out.columns, out.values, out.counts[: len(positions)])


@compiled
def _gather_dropout(passes: Passes, dropout: Dropout, step: int, positions: Positions) -> None:
    start = 0
    for layer in range(len(dropout.factors)):
        out, factor = passes.factors[layer], dropout.factors[layer]
        for row in range(len(positions)):
            kept = dropout.kept[step, positions[row], start:]
            for j in range(out.shape[1]):
                out[row, j] = factor if kept[j] else np.float32(0)
        start += out.shape[1]


@compiled
def _rescale(features: Floats, rows: int, rescaling: Floats) -> None:
    for j in range(0, features.shape[1], LANES):
        centre, factor = load(rescaling, 0, j, LANES), load(rescaling, 1, j, LANES)
        for row in range(rows):
            store(features, row, j, rescaled(load(features, row, j, LANES), centre, factor))


@compiled
def _rescale_sparse(features: Sparse, rescaling: Floats) -> None:
    columns, values = features.columns, features.values
    for row in range(len(features.counts)):
        for n in range(values.shape[1]):
            value = (values[row, n] - rescaling[0, columns[row, n]]) * rescaling[1, columns[row, n]]
            values[row, n] = value if value == value else 0


@compiled
def _weight_gradients(
    passes: Passes, rows: int, has_first: bool, matrices: list[Floats], biases: list[Floats]
) -> None:
    for layer in range(len(matrices)):
        units, gradients = passes.units[layer], passes.gradients[layer + 1]
        matrix, bias = matrices[layer], biases[layer]
        for j in range(gradients.shape[1]):
            bias[0, j] = 0
        for row in range(rows):
            for j in range(gradients.shape[1]):
                bias[0, j] += gradients[row, j]
        if gradients.shape[1] == 1:
            for j in range(units.shape[1]):
                matrix[0, j] = 0
            for row in range(rows):
                gradient = gradients[row, 0]
                for j in range(units.shape[1]):
                    matrix[0, j] += gradient * units[row, j]
        elif layer or not has_first:
            product(matrix, units[:rows].T, gradients, passes.no_bias, LINEAR)


@compiled
def _update(adam: Adam, gradient: Floats) -> None:
    adam.steps[0] += 1
    weights, means, squares, count = adam.weights, adam.means, adam.squares, float(adam.steps[0])
    rate = np.float32(adam.rate / (1 - BETAS[0] ** count))
    correction = np.float32(1 / np.sqrt(1 - BETAS[1] ** count))
    new_mean, new_square = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1])
    decay, epsilon = np.float32(adam.decay), np.float32(adam.epsilon)
    for n in range(len(weights)):
        decayed = gradient[n] + decay * weights[n]
        mean = means[n] + new_mean * (decayed - means[n])
        square = np.float32(BETAS[1]) * squares[n] + new_square * decayed * decayed
        means[n], squares[n] = mean, square
        weights[n] -= rate * mean / (np.sqrt(square) * correction + epsilon)
