"""Loops, as `scf` ops."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects import arith, scf
from xdsl.ir import Operation, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.transforms.lowering.tensors import emission
from xdsl_ge.transforms.lowering.tensors.emission import emit
from xdsl_ge.transforms.lowering.tensors.tensor import Tensor, from_scalar

_Values: TypeAlias = Sequence[SSAValue]


def like_each(models: Sequence[Tensor], values: _Values) -> list[Tensor]:
    """The values, as tensors with the types and shapes of the models."""
    return [Tensor(x.dtype, x.shape, v) for x, v in zip(models, values, strict=True)]


def for_each(
    count: int,
    step: Callable[[Tensor, list[Tensor]], Sequence[Tensor]],
    state: Sequence[Tensor],
) -> list[Tensor]:
    """Gives `step` each number below `count` and the state, which it returns anew."""
    if not count:
        return list(state)

    def body(arguments: _Values) -> Operation:
        dtype = ge.DataType.INT64
        number = emit(arith.IndexCastOp(arguments[0], emission.element_type(dtype)))
        following = step(from_scalar(number, dtype), like_each(state, arguments[1:]))
        return scf.YieldOp(*[x.value for x in following])

    values = [x.value for x in state]
    start, end, stride = map(emission.index_constant, (0, count, 1))
    steps = emission.region([emission.INDEX, *(value.type for value in values)], body)
    loop = scf.ForOp(start, end, stride, values, steps)
    return like_each(state, emission.append(loop))


def repeat_while(
    holds: Callable[[_Values], SSAValue],
    step: Callable[[_Values], _Values],
    state: _Values,
) -> _Values:
    """A loop over values of any type."""
    types = [value.type for value in state]
    before = emission.region(types, lambda args: scf.ConditionOp(holds(args), *args))
    after = emission.region(types, lambda args: scf.YieldOp(*step(args)))
    return emission.append(scf.WhileOp(state, types, before, after))
