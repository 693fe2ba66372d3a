"""Ops that combine the elements along axes. All keep their element type."""

import math
from collections.abc import Callable

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels import element_types as dtypes
from xdsl_ge.interpreters.kernels.arithmetic import truncate_div
from xdsl_ge.interpreters.kernels.definition import Remember, kernel
from xdsl_ge.interpreters.kernels.element_types import Types, is_integer
from xdsl_ge.interpreters.kernels.parameters import Ints

_Reducer = Callable[[Array, Ints], Array]


def _reduction(
    types: Types, *ops: type[ge.Reduction]
) -> Callable[[_Reducer], _Reducer]:
    """Declares the kernels of ops, from a function that is given the final axes."""

    def declare(reducer: _Reducer) -> _Reducer:
        @kernel(ops, types, ignores="*", widens=True)
        def _(
            x: Array,
            axes: Ints,
            *,
            node: ge.Reduction,
            result_shape: Dims,
            remember: Remember,
        ) -> Array:
            reduced = remember(node.reduced_axes, axes, x.ndim)
            return reducer(x, reduced).reshape(result_shape) if reduced else x

        return reducer

    return declare


_reduction(dtypes.BOOL, ge.ReduceAll)(np.logical_and.reduce)
_reduction(dtypes.BOOL, ge.ReduceAny)(np.logical_or.reduce)


@_reduction(dtypes.REAL, ge.ReduceMax, ge.ReduceMaxD)
def reduce_max(x: Array, axes: Ints) -> Array:
    lowest = np.iinfo(x.dtype).min if is_integer(x) else -np.inf
    return x.max(axes, initial=lowest)


@_reduction(dtypes.REAL, ge.ReduceMin, ge.ReduceMinD)
def reduce_min(x: Array, axes: Ints) -> Array:
    highest = np.iinfo(x.dtype).max if is_integer(x) else np.inf
    return x.min(axes, initial=highest)


@_reduction(dtypes.NUMBERS, ge.ReduceProd)
def reduce_prod(x: Array, axes: Ints) -> Array:
    return x.prod(axes, x.dtype)


@_reduction(dtypes.NUMBERS, ge.ReduceSum, ge.ReduceSumD)
def reduce_sum(x: Array, axes: Ints) -> Array:
    return x.sum(axes, x.dtype)


@_reduction(dtypes.NUMBERS, ge.ReduceMean, ge.ReduceMeanD)
def reduce_mean(x: Array, axes: Ints) -> Array:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_integer(x):
        return x.sum(axes) / count
    total = np.asarray(x.sum(axes, np.int64 if x.dtype.kind == "i" else np.uint64))
    return truncate_div(total, np.array(max(count, 1), total.dtype)).astype(x.dtype)


@kernel((ge.Cumsum, ge.Cumprod), dtypes.NUMBERS, widens=True)
def running(
    x: Array, axis: int, *, node: ge.Node, exclusive: bool, reverse: bool
) -> Array:
    combine = np.add if isinstance(node, ge.Cumsum) else np.multiply
    result, step = np.full_like(x, combine.identity), -1 if reverse else 1
    terms, totals = (np.moveaxis(each, axis, 0)[::step] for each in (x, result))
    if x.size:
        terms, totals = (terms[:-1], totals[1:]) if exclusive else (terms, totals)
        combine.accumulate(terms, 0, x.dtype, totals)
    return result


@kernel(ge.SoftmaxV2, dtypes.FLOATS, ignores="half_to_float", widens=True)
def softmax(x: Array, *, axes: Ints) -> Array:
    if not x.size:
        return x
    # numpy is quicker with a value to start from.
    weights = x - x.max(axes, keepdims=True, initial=-np.inf)
    np.exp(weights, weights)
    weights /= weights.sum(axes, keepdims=True)
    return weights
