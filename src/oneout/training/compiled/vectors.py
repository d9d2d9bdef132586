"""SIMD vectors for Numba, whose own vectoriser keeps no sums in registers across a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])
variable = cast(Callable[[object], int], np.int64)
"""Wraps a constant argument, so that Numba does not compile the callee anew for each value."""
FLOAT, INDEX = ir.FloatType(), ir.IntType(32)


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    options: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


class Vector(types.Type):
    """A SIMD vector of `lanes` floats. LLVM splits it into as many registers as it needs."""

    def __init__(self, lanes: int) -> None:
        self.lanes, self.llvm = lanes, ir.VectorType(FLOAT, lanes)
        super().__init__(f"Vector({lanes})")


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _operation(typing: Callable[..., Any]) -> Callable[..., Any]:
    """Define a Numba intrinsic. `typing` maps argument types to a signature and code generator."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typing))


@_operation
def load(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Return `matrix[row, column : column + lanes]`. `lanes` is a constant."""
    vector = Vector(lanes.literal_value)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, values), align=4, typ=vector.llvm)

    return vector(matrix, types.intp, types.intp, lanes), code


@_operation
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, matrix, values)
        builder.store(values[3], builder.bitcast(address, vector.llvm.as_pointer()), align=4)

    return types.void(matrix, types.intp, types.intp, vector), code


@_operation
def multiply_add(_: Any, factor: Any, vector: Any, total: Any) -> Any:
    """Return `factor * vector + total`. The factor is a number or a vector."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = values[0] if factor == vector else _spread(builder, values[0], vector)
        return _call(builder, "fmuladd", vector, vector.llvm, first, *values[1:])

    return vector(factor if factor == vector else types.float32, vector, total), code


@_operation
def rectified(_: Any, vector: Any, leak: Any) -> Any:
    """Multiply what is below zero by `leak`. NaN stays, so that a failed fit shows."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        below = builder.fcmp_ordered("<", values[0], ir.Constant(vector.llvm, None))
        leaked = builder.fmul(values[0], _spread(builder, values[1], vector))
        return builder.select(below, leaked, values[0])

    return vector(vector, types.float32), code


@_operation
def rescaled(_: Any, vector: Any, centre: Any, factor: Any) -> Any:
    """Return `(vector - centre) * factor`, with NaN as 0."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scaled = builder.fmul(builder.fsub(values[0], values[1]), values[2])
        is_number = builder.fcmp_ordered("==", scaled, scaled)
        return builder.select(is_number, scaled, ir.Constant(vector.llvm, None))

    return vector(vector, centre, factor), code


@_operation
def zeros(_: Any, lanes: Any) -> Any:
    vector = Vector(lanes.literal_value)
    return vector(lanes), lambda *_: ir.Constant(vector.llvm, None)


@_operation
def summed(_: Any, vector: Any) -> Any:
    """Add the upper half of the lanes to the lower half, until one is left."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (rest,), lanes = values, vector.lanes
        while lanes := lanes // 2:
            halves = (_shuffle(builder, rest, rest, range(n, n + lanes)) for n in (0, lanes))
            rest = builder.fadd(*halves)
        return builder.extract_element(rest, INDEX(0))

    return types.float32(vector), code


@_operation
def transpose_block(_: Any, out: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Write the square at `matrix[row, column]` to `out[column, row]`, transposed."""
    vector, half = Vector(lanes.literal_value), lanes.literal_value // 2
    # Interleaving the two halves of the rows, once for each bit of an index, transposes them.
    riffles = [[n // 2 + n % 2 * 2 * half + start for n in range(2 * half)] for start in (0, half)]

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(kind: Any, array: Any, first: Any, second: Any, n: int) -> Any:
            element = (array, builder.add(first, first.type(n)), second)
            return builder.bitcast(
                _address(context, builder, kind, element), vector.llvm.as_pointer()
            )

        to, source, i, j, _ = values
        rows = [builder.load(address(matrix, source, i, j, n), align=4) for n in range(2 * half)]
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [_shuffle(builder, *pair, riffle) for pair in pairs for riffle in riffles]
        for n, each in enumerate(rows):
            builder.store(each, address(out, to, j, i, n), align=4)

    return types.void(out, matrix, types.intp, types.intp, lanes), code


def _address(context: Any, builder: Any, kind: Any, values: Any) -> Any:
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, values[1:3])


def _spread(builder: Any, number: Any, vector: Vector) -> Any:
    first = builder.insert_element(ir.Constant(vector.llvm, None), number, INDEX(0))
    return _shuffle(builder, first, first, [0] * vector.lanes)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _call(builder: Any, name: str, vector: Vector, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.{name}.v{vector.lanes}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)
