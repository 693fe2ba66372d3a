"""Ops that make a tensor from numbers."""

from typing import Any

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.formats.onnx.converter import (
    OnnxOp,
    Value,
    converts,
    element_type,
    refuse_attributes,
)


@converts("Constant")
def constant(op: OnnxOp, **attributes: Any) -> Value:
    op.require(len(attributes) == 1, "it needs exactly one attribute")
    ((key, value),) = attributes.items()
    op.require("string" not in key, "the element type STRING is not supported")
    return op.const(np.array(value, np.float32) if "float" in key else value)


@converts("ConstantOfShape")
def constant_of_shape(op: OnnxOp, shape: Value, *, value: Array | None = None) -> Value:
    return op.emit("Fill", shape, op.const(0.0 if value is None else value).scalar())


@converts("Range")
def arange(op: OnnxOp, *bounds: Value, stash_type: int = 1) -> Value:
    start, limit, delta = (x.scalar().widened() for x in bounds)
    if start.dtype.bits == 16:
        start, limit, delta = (x.cast(DataType.INT64) for x in (start, limit, delta))
    # A limit on the wrong side of the start is an error in GE, and empty in ONNX.
    if (step := delta.constant) is not None:
        limit = op.emit("Maximum" if step > 0 else "Minimum", limit, start)
    else:
        ends = op.emit("Maximum", limit, start), op.emit("Minimum", limit, start)
        limit = op.emit("SelectV2", op.emit("Greater", delta, 0), *ends)
    return op.emit("Range", start, limit, delta).cast(bounds[0].dtype)


def _diagonal_numbers(op: OnnxOp, x: Value) -> Value:
    """Column less row, for each element of the matrices in `x`."""
    rows, columns = (x.positions_along(axis) for axis in (-2, -1))
    return columns - rows.unsqueeze(1)


@converts("EyeLike")
def eye_like(op: OnnxOp, x: Value, *, dtype: int = 0, k: int = 0) -> Value:
    is_on_diagonal = op.emit("Equal", _diagonal_numbers(op, x), k)
    return is_on_diagonal.cast(element_type(dtype) if dtype else x.dtype)


@converts("Trilu")
def triangle(op: OnnxOp, x: Value, k: Value | None = None, *, upper: int = 1) -> Value:
    test = "GreaterEqual" if upper else "LessEqual"
    is_kept = op.emit(test, _diagonal_numbers(op, x), k.scalar() if k else 0)
    return op.emit("SelectV2", is_kept, x, 0)


@converts("OneHot")
def one_hot(
    op: OnnxOp, indices: Value, depth: Value, values: Value, *, axis: int = -1
) -> Value:
    indices, depth = indices.cast(DataType.INT64), depth.scalar().cast(DataType.INT64)
    off, on = (op.emit("GatherV2", values, position, 0) for position in (0, 1))
    indices = indices.from_front(depth)
    if axis >= -1:
        return op.emit("OneHot", indices, depth, on, off, axis=axis)
    # GE counts no other axis from the end.
    indices = indices.unsqueeze(axis)
    places = op.count_up_to(depth).along(indices, axis)
    return op.emit("SelectV2", op.emit("Equal", indices, places), on, off)


def _draw(
    op: OnnxOp, x: Value, dtype: int = 0, seed: float | None = None, **others: object
) -> Value:
    """`x` is the shape or, for an op that ends in Like, a tensor of that shape."""
    refuse_attributes(others)
    shape, like = (x.sizes(), x.dtype) if "Like" in op.type else (x, DataType.FLOAT)
    return op.emit(
        "RandomStandardNormal" if "Normal" in op.type else "RandomUniform",
        shape,
        dtype=element_type(dtype) if dtype else like,
        seed=int(np.float32(seed or 0).view(np.int32)),
        # To GE two zeros mean that there is no seed, but to ONNX 0 is one.
        seed2=int(seed is not None),
    )


@converts("Bernoulli")
def bernoulli(
    op: OnnxOp, p: Value, *, dtype: int = 0, seed: float | None = None
) -> Value:
    """ONNX's function body gives 1 with the probability that its text gives to 0."""
    wide = p.widened()
    is_one = op.emit("Less", op.onnx("RandomUniformLike", wide, seed=seed), wide)
    return is_one.cast(element_type(dtype) if dtype else p.dtype)


@converts("RandomNormal", "RandomNormalLike")
def random_normal(
    op: OnnxOp, shape: Value, *, mean: float = 0.0, scale: float = 1.0, **how: Any
) -> Value:
    y = _draw(op, shape, **how)
    return y if (mean, scale) == (0, 1) else y * scale + mean


@converts("RandomUniform", "RandomUniformLike")
def random_uniform(
    op: OnnxOp, shape: Value, *, low: float = 0.0, high: float = 1.0, **how: Any
) -> Value:
    y = _draw(op, shape, **how)
    return y if (low, high) == (0, 1) else y * (high - low) + low
