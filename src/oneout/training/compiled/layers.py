"""One perceptron's forward and backward passes, over buffers that are allocated once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.models.blocks import LANES
from oneout.training.compiled.products import LINEAR, dot, product, transpose
from oneout.training.compiled.vectors import Floats, compiled, variable

Layout = NDArray[np.int64]
"""For each layer: its inputs, its outputs, and where its matrix and its bias start."""


class Passes(NamedTuple):
    """The buffers of one perceptron's forward and backward passes.

    Each list has one entry for each layer, and `units` and `gradients` one more for the logits.
    `units` are the activations as [row, unit], and `gradients` the loss's gradient with respect to
    them. `transposed` holds the transposed matrices. A single logit's matrix is held as one row.
    `factors` are dropout's for a layer's outputs, and have no rows without it.
    """

    matrices: list[Floats]
    biases: list[Floats]
    transposed: list[Floats]
    units: list[Floats]
    gradients: list[Floats]
    factors: list[Floats]
    no_bias: Floats
    leak: Any


@compiled
def aligned(rows: int, columns: int) -> Floats:
    """Return zeros that start on a cache line."""
    buffer = np.zeros(rows * columns + LANES, np.float32)
    start = -(np.int64(buffer.ctypes.data) // 4) % LANES
    return buffer[start : start + rows * columns].reshape(rows, columns)


@compiled
def unpack(weights: Floats, layout: Layout) -> tuple[list[Floats], list[Floats]]:
    matrices, biases = [], []
    for layer in range(len(layout)):
        n, m, matrix, bias = layout[layer, 0], layout[layer, 1], layout[layer, 2], layout[layer, 3]
        matrices.append(weights[matrix : matrix + n * m].reshape((1, n) if m == 1 else (n, m)))
        biases.append(weights[bias : bias + m].reshape((variable(1), m)))
    return matrices, biases


@compiled
def passes_of(weights: Floats, layout: Layout, rows: int, leak: float, dropping: int) -> Passes:
    """The first `dropping` layers have dropout."""
    matrices, biases = unpack(weights, layout)
    units, gradients, transposed = [aligned(rows, layout[0, 0])], [aligned(rows, layout[0, 0])], []
    widest, factors = layout[0, 0], []
    for layer in range(len(layout)):
        n, m = layout[layer, 0], layout[layer, 1]
        units.append(aligned(rows, m))
        gradients.append(aligned(rows, m))
        transposed.append(aligned(m, n))
        factors.append(aligned(rows * (layer < dropping), m))
        widest = max(widest, m)
    no_bias = aligned(variable(1), widest)
    return Passes(
        matrices, biases, transposed, units, gradients, factors, no_bias, np.float32(leak)
    )


@compiled
def forward(passes: Passes, rows: int, first: int) -> None:
    """Compute the logits from the units that enter the layer `first`."""
    last = len(passes.matrices) - 1
    for layer in range(first, last + 1):
        inputs, outputs = passes.units[layer], passes.units[layer + 1]
        matrix, bias = passes.matrices[layer], passes.biases[layer]
        if outputs.shape[1] == 1:
            for row in range(rows):
                outputs[row, 0] = dot(inputs, row, matrix, 0) + bias[0, 0]
        else:
            product(outputs, inputs[:rows], matrix, bias, passes.leak if layer < last else LINEAR)
            drop(outputs, passes.factors[layer], rows)


@compiled
def drop(values: Floats, factors: Floats, rows: int) -> None:
    for row in range(min(rows, len(factors))):
        for j in range(values.shape[1]):
            values[row, j] *= factors[row, j]


@compiled
def transpose_matrices(passes: Passes, first: int) -> None:
    """Transpose the matrices from the layer `first` on, as `backward` needs after each update."""
    for layer in range(first, len(passes.matrices)):
        if len(passes.matrices[layer]) > 1:
            transpose(passes.transposed[layer], passes.matrices[layer])


@compiled
def backward(passes: Passes, rows: int, first: int) -> None:
    """Backpropagate the logits' gradients to the units that enter the layer `first`."""
    for layer in range(len(passes.matrices) - 1, first - 1, -1):
        above, below, units = (
            passes.gradients[layer + 1],
            passes.gradients[layer],
            passes.units[layer],
        )
        matrix, leak = passes.matrices[layer], passes.leak if layer else LINEAR
        if above.shape[1] == 1:
            for row in range(rows):
                gradient = above[row, 0]
                for j in range(below.shape[1]):
                    below[row, j] = (
                        gradient * matrix[0, j] * (LINEAR if units[row, j] > 0 else leak)
                    )
        else:
            product(below, above[:rows], passes.transposed[layer], passes.no_bias, LINEAR)
            for row in range(rows if layer else 0):
                for j in range(below.shape[1]):
                    below[row, j] *= LINEAR if units[row, j] > 0 else leak
        if layer:
            drop(below, passes.factors[layer - 1], rows)
