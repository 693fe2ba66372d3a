"""
`Tensor`, on which arithmetic is written as in numpy.

Element-wise steps emit nothing at once. They build up a formula, which becomes the body
of one `linalg.generic` when its `value` is asked for.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr
from xdsl.dialects.linalg.ops import FillOp, IndexOp
from xdsl.ir import Operation, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type, numpy_type, to_bytes
from xdsl_ge.dialects.ge.tensor_info import Dims, Element, broadcast
from xdsl_ge.interpreters.kernels.element_types import BOOL, FLOATS, SIGNED
from xdsl_ge.transforms.lowering.tensors import emission
from xdsl_ge.transforms.lowering.tensors.emission import emit

Operand: TypeAlias = "Tensor | float"
"""A number takes the element type of the tensor beside it."""

_BinaryOp: TypeAlias = Callable[[SSAValue, SSAValue], Operation]


def by_type(
    op: _BinaryOp, signed: _BinaryOp | None = None, floats: _BinaryOp | None = None
) -> Callable[[Tensor, Operand], Tensor]:
    """An operator that emits `op`, unless the elements' type has an op of its own."""

    def method(x: Tensor, other: Operand) -> Tensor:
        own = floats if x.is_float else signed if x.is_signed else None
        return x.binary(own or op, other)

    return method


def _comparison(
    unsigned: str, signed: str, floats: str
) -> Callable[[Tensor, Operand], Tensor]:
    def method(x: Tensor, other: Operand) -> Tensor:
        op = arith.CmpfOp if x.is_float else arith.CmpiOp
        predicate = floats if x.is_float else signed if x.is_signed else unsigned
        return x.binary(partial(op, arg=predicate), other, is_test=True)

    return method


@dataclass(eq=False)
class Tensor:
    """
    A value that is `emitted` already, or a `formula` that still waits. One with neither
    counts along its first axis: `positions` makes those.
    """

    dtype: ge.DataType
    shape: Dims
    emitted: SSAValue | None = None
    formula: Callable[..., SSAValue] | None = None
    """Emits the ops that give one element, from an element of each operand."""
    operands: Sequence[Tensor] = ()
    elements: tuple[Element, ...] | None = None
    """What is known at compile time, as in a `TensorInfo`."""
    place: emission.Place = field(default_factory=emission.current_place)
    """Where it was defined. Emitting it there makes it visible to every use."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def is_signed(self) -> bool:
        return self.dtype in SIGNED

    @property
    def value(self) -> SSAValue:
        if self.emitted is None:
            with emission.emitting(*self.place):
                self.emitted = self._emit()
        return self.emitted

    def computed(self) -> Tensor:
        """Emits it now, so that later formulas read it and do not repeat it."""
        self.emitted = self.value
        return self

    def _emit(self) -> SSAValue:
        output, parts = empty(self.dtype, self.shape).value, self.parts()
        if not self.size:
            return output
        if all(part.emitted is None and part.formula for part in parts):
            return emit(FillOp([self.scalar()], [output], [output.type]))
        loops, inputs = emission.loop_indices(self.rank), self.inputs()
        reads = [
            (x.value, emission.broadcast_subscripts(x.shape, loops, self.shape))
            for x in inputs
        ]
        body = partial(self.element, inputs)
        return emission.generic([*reads, (output, loops)], body)

    def parts(self) -> list[Tensor]:
        """Each step of its formula once, operands first, down to emitted tensors."""
        found: dict[Tensor, None] = {}

        def visit(x: Tensor) -> None:
            if x not in found:
                if x.emitted is None:
                    for operand in x.operands:
                        visit(operand)
                found[x] = None

        visit(self)
        return list(found)

    def inputs(self) -> list[Tensor]:
        return [part for part in self.parts() if part.emitted is not None]

    def element(self, inputs: Sequence[Tensor], read: Sequence[SSAValue]) -> SSAValue:
        """Emits the formula in a loop nest over its shape that has read its inputs."""
        known = dict(zip(inputs, read, strict=False))
        for part in self.parts():
            if part in known:
                continue
            if part.formula is not None:
                known[part] = part.formula(*[known[x] for x in part.operands])
            else:
                index = emit(IndexOp(self.rank - part.rank))
                type = emission.element_type(part.dtype)
                known[part] = emit(arith.IndexCastOp(index, type))
        return known[self]

    def scalar(self) -> SSAValue:
        """Its element as a value outside any tensor. All its elements must be one."""
        inputs, read = self.inputs(), list[SSAValue]()
        for x in inputs:
            first = [emission.index_constant(0) for _ in x.shape]
            type = emission.element_type(x.dtype)
            read.append(emit(tensor.ExtractOp(x.value, first, type)))
        return self.element(inputs, read)

    def like(self, other: Operand) -> Tensor:
        return other if isinstance(other, Tensor) else full((), other, self.dtype)

    def binary(self, op: _BinaryOp, other: Operand, is_test: bool = False) -> Tensor:
        dtype, other = ge.DataType.BOOL if is_test else self.dtype, self.like(other)
        assert other.dtype is self.dtype, "operands must have one element type"
        return apply(op, dtype, self, other)

    # As in C, only `differs` holds for a NaN.
    equals = _comparison("eq", "eq", "oeq")
    differs = _comparison("ne", "ne", "une")
    __lt__ = _comparison("ult", "slt", "olt")
    __le__ = _comparison("ule", "sle", "ole")
    __gt__ = _comparison("ugt", "sgt", "ogt")
    __ge__ = _comparison("uge", "sge", "oge")

    __add__ = by_type(arith.AddiOp, floats=arith.AddfOp)
    __sub__ = by_type(arith.SubiOp, floats=arith.SubfOp)
    __mul__ = by_type(arith.MuliOp, floats=arith.MulfOp)
    # Integers are rounded toward zero, and must not overflow or divide by zero.
    __truediv__ = by_type(arith.DivUIOp, arith.DivSIOp, arith.DivfOp)
    __mod__ = by_type(arith.RemUIOp, arith.RemSIOp)
    __and__ = by_type(arith.AndIOp)
    __or__ = by_type(arith.OrIOp)
    __xor__ = by_type(arith.XOrIOp)
    __lshift__ = by_type(arith.ShLIOp)
    __rshift__ = by_type(arith.ShRUIOp, arith.ShRSIOp)

    def __rsub__(self, other: float) -> Tensor:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Tensor:
        return self.like(other) / self

    def __neg__(self) -> Tensor:
        return apply(arith.NegfOp, self.dtype, self) if self.is_float else 0 - self

    def __invert__(self) -> Tensor:
        return self ^ -1


def apply(
    op: Callable[..., Operation], dtype: ge.DataType, *operands: Tensor
) -> Tensor:
    """An op on scalars, applied to each element of operands that broadcast."""

    def formula(*elements: SSAValue) -> SSAValue:
        return emit(op(*elements))

    shape = broadcast(*[x.shape for x in operands])
    return Tensor(dtype, shape, formula=formula, operands=operands)


def broadcast_to(x: Tensor, shape: Dims) -> Tensor:
    def same(element: SSAValue) -> SSAValue:
        return element

    return x if x.shape == shape else Tensor(x.dtype, shape, None, same, [x])


def from_scalar(value: SSAValue, dtype: ge.DataType) -> Tensor:
    """The inverse of `Tensor.scalar`."""
    return Tensor(dtype, (), formula=lambda: value)


def empty(dtype: ge.DataType, shape: Dims) -> Tensor:
    """A tensor whose elements are undefined."""
    type = emission.tensor_type(dtype, shape)
    return Tensor(dtype, shape, emit(tensor.EmptyOp((), type)))


def full(shape: Dims, number: float, dtype: ge.DataType) -> Tensor:
    """An integer that does not fit wraps around."""
    return broadcast_to(constant(np.array(number).astype(numpy_type(dtype))), shape)


def constant(array: Array) -> Tensor:
    dtype, shape = ge_type(array.dtype), array.shape
    type = emission.tensor_type(dtype, shape)
    if not array.size:
        return empty(dtype, shape)
    if array.size == 1 or not any(array.strides):
        # xDSL would hold a splat's every element.
        element = array[(0,) * array.ndim + (...,)]
        return Tensor(dtype, shape, formula=partial(emission.scalar_constant, element))
    # In xDSL, true is a byte with every bit set.
    data = to_bytes(-(array != 0).astype(np.int8) if dtype in BOOL else array)
    dense = DenseIntOrFPElementsAttr(cast(Any, type), BytesAttr(data))
    return Tensor(dtype, shape, emit(arith.ConstantOp(dense)))


def positions(shape: Dims) -> list[Tensor]:
    """For each axis, the index along it. They broadcast to the shape."""
    return [
        Tensor(ge.DataType.INT64, own) if size > 1 else full(own, 0, ge.DataType.INT64)
        for axis, size in enumerate(shape)
        for own in [(size, *[1] * (len(shape) - axis - 1))]
    ]
