"""Ops that combine the elements along axes. All keep their element type."""

import functools
import math
from collections.abc import Callable

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    axes_of,
    axis_of,
    require,
)
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.arithmetic import truncate_div
from xdsl_ge.interpreters.kernels.checks import (
    reserve,
)
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import (
    BOOL,
    FLOATS,
    NUMBERS,
    REAL,
    Types,
    is_integer,
    widened,
)
from xdsl_ge.interpreters.kernels.parameters import Ints

_Reducer = Callable[[Array, Ints], Array]


def _reduce(reducer: _Reducer, x: Array, axes: Ints, keep_dims: bool) -> Array:
    axes = axes_of(axes, x.ndim)
    kept = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    # Reducing an empty axis makes elements out of none.
    reserve(kept, x.dtype)
    result = np.asarray(reducer(x, axes)).astype(x.dtype) if axes else x
    return result.reshape(kept) if keep_dims else result


def _reduction(op: type[ge.Node], types: Types) -> Callable[[_Reducer], _Reducer]:
    def declare(reducer: _Reducer) -> _Reducer:
        def run(
            x: Array,
            axes: Ints,
            *,
            keep_dims: bool,
            noop_with_empty_axes: bool,
        ) -> Array:
            if not axes and not noop_with_empty_axes:
                axes = tuple(range(x.ndim))
            return _reduce(reducer, x, axes, keep_dims)

        def run_logical(x: Array, axes: Ints, *, keep_dims: bool) -> Array:
            return _reduce(reducer, x, axes, keep_dims)

        kernel(op, types)(run_logical if types is BOOL else run)
        return reducer

    return declare


@_reduction(ge.ReduceAll, BOOL)
def reduce_all(x: Array, axes: Ints) -> Array:
    return np.logical_and.reduce(x, axes)


@_reduction(ge.ReduceAny, BOOL)
def reduce_any(x: Array, axes: Ints) -> Array:
    return np.logical_or.reduce(x, axes)


@_reduction(ge.ReduceMax, REAL)
def reduce_max(x: Array, axes: Ints) -> Array:
    lowest = np.iinfo(x.dtype).min if is_integer(x) else -np.inf
    return widened(x).max(axes, initial=lowest)


@_reduction(ge.ReduceMin, REAL)
def reduce_min(x: Array, axes: Ints) -> Array:
    highest = np.iinfo(x.dtype).max if is_integer(x) else np.inf
    return widened(x).min(axes, initial=highest)


def _combine(function: np.ufunc, x: Array, axes: Ints) -> Array:
    """
    TensorFlow rounds float16 after each step. Along a short axis it goes in order, and
    so do we. Elsewhere its order depends on the processor, and we round once.
    """
    if x.dtype == np.float16 and len(axes) == 1 and 0 < x.shape[axes[0]] < 8:
        return functools.reduce(function, np.moveaxis(x, axes[0], 0))
    wide = widened(x)
    return function.reduce(wide, axes, wide.dtype)


@_reduction(ge.ReduceProd, NUMBERS)
def reduce_prod(x: Array, axes: Ints) -> Array:
    return _combine(np.multiply, x, axes)


@_reduction(ge.ReduceSum, NUMBERS)
def reduce_sum(x: Array, axes: Ints) -> Array:
    return _combine(np.add, x, axes)


@_reduction(ge.ReduceMean, NUMBERS)
def reduce_mean(x: Array, axes: Ints) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_integer(x):
        return widened(x).sum(axes) / count
    total = np.asarray(x.sum(axes, np.int64 if x.dtype.kind == "i" else np.uint64))
    return truncate_div(total, np.array(max(count, 1), total.dtype))


@kernel(ge.ReduceSumD, NUMBERS)
def reduce_sum_d(x: Array, *, axes: Ints, keep_dims: bool) -> Array:
    return _reduce(reduce_sum, x, axes, keep_dims)


@kernel(ge.Cumsum, NUMBERS)
def cumsum(x: Array, axis: int, *, exclusive: bool, reverse: bool) -> Array:
    axis = axis_of(axis, x.ndim)
    result, step = np.zeros_like(x), -1 if reverse else 1
    terms, sums = (np.moveaxis(each, axis, 0)[::step] for each in (x, result))
    if x.size:
        terms, sums = (terms[:-1], sums[1:]) if exclusive else (terms, sums)
        np.cumsum(terms, 0, x.dtype, sums)
    return result


@kernel(ge.SoftmaxV2, FLOATS)
def softmax(x: Array, *, axes: Ints) -> Array:
    require(axes, "there is no axis")
    axes, logits = axes_of(axes, x.ndim), widened(x)
    if not x.size:
        return x
    weights = np.exp(logits - logits.max(axes, keepdims=True))
    return (weights / weights.sum(axes, keepdims=True)).astype(x.dtype, copy=False)
