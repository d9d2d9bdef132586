"""Matrix products for small matrices, whose widths are whole multiples of LANES.

Each entry is its bias plus one term after another. So neither the size of a tile nor skipping the
zeros of a sparse matrix changes a bit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from oneout.models.blocks import LANES, SIDE
from oneout.training.compiled.vectors import (
    Floats,
    compiled,
    load,
    multiply_add,
    rectified,
    store,
    summed,
    transpose_block,
    zeros,
)

# A tile's sums must fit in the registers, and only AVX-512 has room for four rows of 64.
TILE = 4 * LANES if binding.get_host_cpu_features().get("avx512f") else LANES
STRIP = 4 * LANES
LINEAR = np.float32(1)
"""The leak that makes a leaky ReLU the identity."""


class Sparse(NamedTuple):
    """A sparse matrix. The first `counts[row]` of a row's `columns` and `values` are in use."""

    columns: NDArray[np.uint32]
    values: Floats
    counts: NDArray[np.uint32]


def _dense_tiles(lanes: int) -> Callable[..., None]:
    @compiled
    def tiles(out: Floats, a: Floats, b: Floats, bias: Floats, leak: Any, j: int) -> None:
        for tile in range((a.shape[0] + SIDE - 1) // SIDE):
            i = SIDE * tile
            first = second = third = fourth = load(bias, 0, j, lanes)
            for k in range(a.shape[1]):
                row = load(b, k, j, lanes)
                first = multiply_add(a[i, k], row, first)
                second = multiply_add(a[i + 1, k], row, second)
                third = multiply_add(a[i + 2, k], row, third)
                fourth = multiply_add(a[i + 3, k], row, fourth)
            store(out, i, j, rectified(first, leak))
            store(out, i + 1, j, rectified(second, leak))
            store(out, i + 2, j, rectified(third, leak))
            store(out, i + 3, j, rectified(fourth, leak))

    return tiles


def _sparse_tiles(lanes: int) -> Callable[..., None]:
    @compiled
    def tiles(out: Floats, a: Sparse, b: Floats, bias: Floats, leak: Any, j: int) -> None:
        for i in range(len(a.counts)):
            total = load(bias, 0, j, lanes)
            for n in range(a.counts[i]):
                total = multiply_add(a.values[i, n], load(b, a.columns[i, n], j, lanes), total)
            store(out, i, j, rectified(total, leak))

    return tiles


def _product(tiles_of: Callable[[int], Callable[..., None]], lanes: int) -> Callable[..., None]:
    wide, narrow = tiles_of(lanes), tiles_of(LANES)

    @compiled
    def product(out: Floats, a: Any, b: Floats, bias: Floats, leak: Any) -> None:
        edge = b.shape[1] - b.shape[1] % lanes
        for j in range(0, edge, lanes):
            wide(out, a, b, bias, leak, j)
        for j in range(edge, b.shape[1], LANES):
            narrow(out, a, b, bias, leak, j)

    return product


product = _product(_dense_tiles, TILE)
"""`out = rectified(a @ b + bias, leak)`. `a` and `out` need padding rows to a multiple of SIDE."""
sparse_product = _product(_sparse_tiles, STRIP)
"""The same for a Sparse `a`."""


@compiled
def dot(a: Floats, i: int, b: Floats, k: int) -> Any:
    """Return `a[i] @ b[k]`."""
    total = zeros(LANES)
    for j in range(0, a.shape[1], LANES):
        total = multiply_add(load(a, i, j, LANES), load(b, k, j, LANES), total)
    return summed(total)


@compiled
def transpose(out: Floats, matrix: Floats) -> None:
    for i in range(0, matrix.shape[0], LANES):
        for j in range(0, matrix.shape[1], LANES):
            transpose_block(out, matrix, i, j, LANES)


@compiled
def transpose_sparse(out: Sparse, matrix: Sparse) -> None:
    for j in range(len(out.counts)):
        out.counts[j] = 0
    for i in range(len(matrix.counts)):
        for n in range(matrix.counts[i]):
            j = matrix.columns[i, n]
            entry = out.counts[j]
            out.columns[j, entry], out.values[j, entry] = i, matrix.values[i, n]
            out.counts[j] = entry + 1
