"""A stretch of one member's steps: gather a batch, find the gradient, and update by Adam."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import EMPTY
from oneout.models.blocks import SIDE
from oneout.training.compiled import losses
from oneout.training.compiled.layers import (
    Layout,
    Passes,
    aligned,
    backward,
    forward,
    passes_of,
    turn,
    unpack,
)
from oneout.training.compiled.losses import Labels, Loss
from oneout.training.compiled.products import (
    LINEAR,
    Sparse,
    product,
    sparse_product,
    transpose_sparse,
)
from oneout.training.compiled.vectors import Floats, compiled, variable
from oneout.training.optimisers import BETAS


class Table(NamedTuple):
    """The training rows. Unless `sparse` is empty, it holds the same features."""

    features: Floats
    sparse: Sparse
    labels: Labels


class Adam(NamedTuple):
    """One member's weights, their two moments, its count of `steps` as [1], and its settings."""

    weights: Floats
    means: Floats
    squares: Floats
    steps: NDArray[np.int64]
    rate: float
    decay: float
    epsilon: float


@compiled
def take_steps(
    adam: Adam,
    layout: Layout,
    leak: float,
    table: Table,
    examples: NDArray[np.int64],
    loss: Loss,
    starts: Floats,
) -> None:
    """`examples` is [step, place]. `starts` is [step, place, feature]: where attacks begin."""
    places, is_sparse = examples.shape[1], len(table.sparse.counts) > 0
    passes = passes_of(adam.weights, layout, 2 * places + SIDE, leak)
    gradient = aligned(variable(1), len(adam.weights))[0]
    matrices, biases = unpack(gradient, layout)
    labels, start = np.zeros(places, np.int64), aligned(places, starts.shape[2])
    batch, by_feature = _sparse(places, table.sparse.values.shape[1]), _sparse(layout[0, 0], places)
    for step in range(len(examples)):
        rows = _gather(table, examples[step], starts[step], passes.units[0], batch, labels, start)
        if not rows:
            continue
        own, entries = labels[:rows], Sparse(batch.columns, batch.values, batch.counts[:rows])
        turn(passes, variable(loss.kind == losses.CROSS_ENTROPY))
        if loss.kind != losses.CROSS_ENTROPY:
            losses.attack(passes, own, loss, start)
            rows *= 2
        if is_sparse:
            sparse_product(
                passes.units[1], entries, passes.matrices[0], passes.biases[0], passes.leak
            )
        forward(passes, rows, variable(is_sparse))
        if loss.kind == losses.CROSS_ENTROPY:
            losses.cross_entropy(passes, own, loss.classes)
        else:
            losses.robust(passes, own, loss)
        backward(passes, rows, variable(1))
        if is_sparse:
            transpose_sparse(by_feature, entries)
            sparse_product(matrices[0], by_feature, passes.slopes[1], passes.no_bias, LINEAR)
        _gradients(passes, rows, is_sparse, matrices, biases)
        _update(adam, gradient)


@compiled
def _sparse(rows: int, entries: int) -> Sparse:
    columns = np.zeros((rows, entries), np.uint32)
    return Sparse(columns, aligned(rows, entries), np.zeros(rows, np.uint32))


@compiled
def _gather(
    table: Table,
    examples: NDArray[np.int64],
    starts: Floats,
    inputs: Floats,
    batch: Sparse,
    labels: Labels,
    start: Floats,
) -> int:
    """Copy the filled places to the front of the last four arrays, and count them."""
    row, features, sparse = 0, table.features, table.sparse
    for place in range(len(examples)):
        if examples[place] == EMPTY:
            continue
        example = np.uint64(examples[place])
        labels[row] = table.labels[example]
        if len(sparse.counts):
            batch.counts[row] = sparse.counts[example]
            for n in range(sparse.values.shape[1]):
                batch.columns[row, n] = sparse.columns[example, n]
                batch.values[row, n] = sparse.values[example, n]
        else:
            for j in range(features.shape[1]):
                inputs[row, j] = features[example, j]
        for j in range(starts.shape[1]):
            start[row, j] = starts[place, j]
        row += 1
    return row


@compiled
def _gradients(
    passes: Passes, rows: int, has_first: bool, matrices: list[Floats], biases: list[Floats]
) -> None:
    for layer in range(len(matrices)):
        units, slopes = passes.units[layer], passes.slopes[layer + 1]
        matrix, bias = matrices[layer], biases[layer]
        bias.fill(0)
        for row in range(rows):
            for j in range(slopes.shape[1]):
                bias[0, j] += slopes[row, j]
        if slopes.shape[1] == 1:
            matrix.fill(0)
            for row in range(rows):
                slope = slopes[row, 0]
                for j in range(units.shape[1]):
                    matrix[0, j] += slope * units[row, j]
        elif layer or not has_first:
            product(matrix, units[:rows].T, slopes, passes.no_bias, LINEAR)


@compiled
def _update(adam: Adam, gradient: Floats) -> None:
    adam.steps[0] += 1
    weights, means, squares, count = adam.weights, adam.means, adam.squares, float(adam.steps[0])
    rate = np.float32(adam.rate / (1 - BETAS[0] ** count))
    correction = np.float32(1 / np.sqrt(1 - BETAS[1] ** count))
    new_mean, new_square = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1])
    decay, epsilon = np.float32(adam.decay), np.float32(adam.epsilon)
    for n in range(len(weights)):
        slope = gradient[n] + decay * weights[n]
        mean = means[n] + new_mean * (slope - means[n])
        square = np.float32(BETAS[1]) * squares[n] + new_square * slope * slope
        means[n], squares[n] = mean, square
        weights[n] -= rate * mean / (np.sqrt(square) * correction + epsilon)
