"""Ops that combine the elements along axes."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels.parameters import Ints
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


def _average(x: Tensor, axes: Sequence[int]) -> Tensor:
    if x.is_float:
        return tn.mean(x, axes)
    wide = tn.converted(x, ge.DataType.INT64 if x.is_signed else ge.DataType.UINT64)
    return tn.total(wide, axes) / max(math.prod(x.shape[axis] for axis in axes), 1)


_REDUCERS: dict[type[ge.Node], Callable[[Tensor, Sequence[int]], Tensor]] = {
    ge.ReduceAll: partial(tn.reduce_axes, Tensor.__and__, 1),
    ge.ReduceAny: partial(tn.reduce_axes, Tensor.__or__, 0),
    ge.ReduceMax: tn.largest,
    ge.ReduceMaxD: tn.largest,
    ge.ReduceMean: _average,
    ge.ReduceMeanD: _average,
    ge.ReduceMin: tn.smallest,
    ge.ReduceMinD: tn.smallest,
    ge.ReduceProd: partial(tn.reduce_axes, operator.mul, 1),
    ge.ReduceSum: tn.total,
    ge.ReduceSumD: tn.total,
}


@lowers(*_REDUCERS)
def reduction(
    x: Tensor, axes: Ints, *, node: ge.Reduction, result_shape: Dims
) -> Tensor:
    reduced = node.reduced_axes(axes, x.rank)
    return tn.reshape(_REDUCERS[type(node)](x, reduced), result_shape) if reduced else x


@lowers(ge.Cumsum, ge.Cumprod)
def running(
    x: Tensor, axis: int, *, node: ge.Node, exclusive: bool, reverse: bool
) -> Tensor:
    is_sum = isinstance(node, ge.Cumsum)
    combine, identity = (operator.add, 0) if is_sum else (operator.mul, 1)
    terms, count = tn.move_axis(x, axis, 0).computed(), x.shape[axis]

    def step(number: Tensor, state: list[Tensor]) -> list[Tensor]:
        (results, before), i = state, count - 1 - number if reverse else number
        after = combine(before, tn.row(terms, i))
        return [tn.with_row(results, i, before if exclusive else after), after]

    shapes = terms.shape, terms.shape[1:]
    start = [tn.full(shape, identity, x.dtype) for shape in shapes]
    return tn.move_axis(tn.for_each(count, step, start)[0], 0, axis)


@lowers(ge.SoftmaxV2)
def softmax(x: Tensor, *, axes: Ints) -> Tensor:
    weights = tn.exp(x - tn.largest(x, axes)).computed()
    return weights / tn.total(weights, axes)
