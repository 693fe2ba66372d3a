"""Loop nests that combine many elements into each element of the result."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import TypeAlias

from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.tensor_info import broadcast
from xdsl_ge.transforms.lowering.tensors import emission, functions
from xdsl_ge.transforms.lowering.tensors.emission import Subscripts
from xdsl_ge.transforms.lowering.tensors.movement import pad, reshape
from xdsl_ge.transforms.lowering.tensors.tensor import (
    Tensor,
    empty,
    from_scalar,
    full,
    positions,
)

Combine: TypeAlias = Callable[[Tensor, Tensor], Tensor]
Access: TypeAlias = tuple[Tensor, Subscripts]


def _fold(
    combine: Combine,
    start: Access,
    reads: Sequence[Access],
    term: Callable[[Sequence[SSAValue]], SSAValue],
) -> Tensor:
    """Combines `start` with the term that each step makes of what it reads."""
    result = start[0]
    if not all(x.size for x, _ in (start, *reads)):
        return result

    def step(elements: Sequence[SSAValue]) -> SSAValue:
        so_far, new = elements[-1], term(elements[:-1])
        return combine(*[from_scalar(x, result.dtype) for x in (so_far, new)]).scalar()

    operands = [(x.value, subscripts) for x, subscripts in (*reads, start)]
    return Tensor(result.dtype, result.shape, emission.generic(operands, step))


def reduce_axes(
    combine: Combine, identity: float, x: Tensor, axes: Iterable[int]
) -> Tensor:
    """The reduced axes stay, with a size of 1."""
    if not (reduced := {axis % x.rank for axis in axes}):
        return x
    loops, inputs = emission.loop_indices(x.rank), x.inputs()
    kept = [axis for axis in range(x.rank) if axis not in reduced]
    start = full(tuple(x.shape[axis] for axis in kept), identity, x.dtype)
    reads = [
        (y, emission.broadcast_subscripts(y.shape, loops, x.shape)) for y in inputs
    ]
    # A loop takes its length from an operand, so one that has none gets a stand-in.
    for axis in sorted(reduced):
        if not any(loops[axis] in subscripts for _, subscripts in reads):
            reads.append((empty(x.dtype, (x.shape[axis],)), [loops[axis]]))
    output = start, [loops[axis] for axis in kept]
    result = _fold(combine, output, reads, partial(x.element, inputs))
    return reshape(result, [1 if a in reduced else n for a, n in enumerate(x.shape)])


def total(x: Tensor, axes: Iterable[int]) -> Tensor:
    return reduce_axes(operator.add, 0, x, axes)


def mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    return total(x, axes) / math.prod(x.shape[axis] for axis in axes)


def largest(x: Tensor, axes: Iterable[int]) -> Tensor:
    return reduce_axes(functions.maximum, functions.limits(x.dtype)[0], x, axes)


def smallest(x: Tensor, axes: Iterable[int]) -> Tensor:
    return reduce_axes(functions.minimum, functions.limits(x.dtype)[1], x, axes)


def first_where(condition: Tensor, axis: int) -> Tensor:
    """The first position along an axis at which the condition holds."""
    position = positions(condition.shape)[axis]
    return smallest(functions.where(condition, position, condition.shape[axis]), [axis])


def sum_of_products(start: Access, *factors: Access) -> Tensor:
    """Adds the product of the factors to `start`, in the element type of that."""

    def term(elements: Sequence[SSAValue]) -> SSAValue:
        read = map(from_scalar, elements, [x.dtype for x, _ in factors])
        terms = [functions.converted(x, start[0].dtype) for x in read]
        return reduce(operator.mul, terms).scalar()

    return _fold(operator.add, start, factors, term)


def matmul(
    x: Tensor, y: Tensor, transposed: tuple[bool, bool] = (False, False)
) -> Tensor:
    """`x @ y`. `transposed` says of each whether its last two axes are swapped."""
    batch = broadcast(x.shape[:-2], y.shape[:-2])
    *outer, i, j, k = emission.loop_indices(len(batch) + 3)
    rows = x.shape[-1 if transposed[0] else -2]
    columns = y.shape[-2 if transposed[1] else -1]
    shape = *batch, rows, columns
    matrices = (k, i) if transposed[0] else (i, k), (j, k) if transposed[1] else (k, j)
    factors: list[Access] = []
    for factor, matrix in zip((x, y), matrices, strict=True):
        own = emission.broadcast_subscripts(factor.shape[:-2], outer, batch)
        factors.append((factor, [*own, *matrix]))
    dtype = ge.DataType.INT32 if x.dtype is ge.DataType.INT8 else x.dtype
    return sum_of_products((full(shape, 0, dtype), [*outer, i, j]), *factors)


def padded_for(window: Window, x: Tensor, filler: float = 0) -> Tensor:
    """
    With just the pixels that windows cover. IREE can fail on a nest that leaves the
    last few unread.
    """
    sizes = x.shape[x.rank - len(window.kernel) :]
    reached = window.input_sizes(window.output_sizes(sizes))
    along = zip(window.pads, reached, sizes, strict=True)
    pads = [(before, after + end - size) for (before, after), end, size in along]
    return pad(x, pads, filler)


def window_subscripts(
    window: Window, places: Subscripts, taps: Subscripts
) -> Subscripts:
    """The pixel of a padded image that a tap of the window reads, at each place."""
    along = zip(places, window.strides, taps, window.dilations, strict=True)
    return [place * stride + tap * dilation for place, stride, tap, dilation in along]


def reduce_windows(
    combine: Combine, identity: float, x: Tensor, window: Window
) -> Tensor:
    """Combines each window over the last axes. The padding holds `identity`."""
    first, count = x.rank - len(window.kernel), len(window.kernel)
    sizes, loops = x.shape[first:], emission.loop_indices(x.rank + count)
    outer, places, taps = loops[:first], loops[first : x.rank], loops[x.rank :]
    image = padded_for(window, x, identity)
    start = full((*x.shape[:first], *window.output_sizes(sizes)), identity, x.dtype)
    reads = [
        (image, [*outer, *window_subscripts(window, places, taps)]),
        (empty(x.dtype, window.kernel), taps),
    ]
    return _fold(combine, (start, loops[: x.rank]), reads, lambda read: read[0])
