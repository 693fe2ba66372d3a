"""Functions that move elements and compute none."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from xdsl.dialects import arith, builtin, tensor
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, i64
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims, require, with_size
from xdsl_ge.transforms.lowering.tensors import emission
from xdsl_ge.transforms.lowering.tensors.emission import emit
from xdsl_ge.transforms.lowering.tensors.functions import clip, converted, where
from xdsl_ge.transforms.lowering.tensors.tensor import (
    Operand,
    Tensor,
    apply,
    broadcast_to,
    constant,
    empty,
    positions,
)

_INT64 = ge.DataType.INT64


def _merged_axes(many: Dims, few: Dims) -> list[list[int]] | None:
    """Which neighbours in `many` make up each axis of `few`, if that can be."""
    groups: list[list[int]] = []
    axis = 0
    for size in few:
        start, axis = axis, axis + 1
        while axis < len(many) and math.prod(many[start:axis]) < size:
            axis += 1
        if axis > len(many) or math.prod(many[start:axis]) != size:
            return None
        groups.append(list(range(start, axis)))
    if groups:
        groups[-1] += range(axis, len(many))
    return groups


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    if (shape := tuple(shape)) == x.shape:
        return x
    if not x.size:
        return empty(x.dtype, shape)
    if x.emitted is None and x.formula and not x.operands:
        return replace(x, shape=shape)  # All its elements are the same.
    if not x.rank:
        return broadcast_to(x, shape)  # xDSL refuses an expand_shape from rank 0.
    expands = len(shape) > x.rank
    groups = _merged_axes(*((shape, x.shape) if expands else (x.shape, shape)))
    if groups is None:
        return reshape(reshape(x, [x.size]), shape)
    axes = ArrayAttr(ArrayAttr(IntegerAttr(a, i64) for a in group) for group in groups)
    type = emission.tensor_type(x.dtype, shape)
    if expands:
        op = tensor.ExpandShapeOp(x.value, (), axes, shape, type)
    else:
        op = tensor.CollapseShapeOp(
            operands=[x.value], result_types=[type], properties={"reassociation": axes}
        )
    return Tensor(x.dtype, shape, emit(op))


def along(vector: Tensor, axis: int, rank: int) -> Tensor:
    """A vector that broadcasts along this axis of a tensor."""
    return reshape(vector, (vector.size, *[1] * (rank - 1 - axis % rank)))


def transpose(x: Tensor, order: Sequence[int]) -> Tensor:
    order = [axis % x.rank for axis in order]
    shape, loops = tuple(x.shape[axis] for axis in order), emission.loop_indices(x.rank)
    moved = [axis for axis in order if x.shape[axis] != 1]
    if moved == sorted(moved) or not x.size:
        return reshape(x, shape)
    source = x.value, [loops[order.index(axis)] for axis in range(x.rank)]
    result = empty(x.dtype, shape).value, loops
    value = emission.generic([source, result], lambda read: read[0])
    return Tensor(x.dtype, shape, value)


def move_axis(x: Tensor, source: int, target: int) -> Tensor:
    order = list(range(x.rank))
    order.insert(target % x.rank, order.pop(source))
    return transpose(x, order)


# Boxes


def _index(position: Tensor) -> SSAValue:
    return emit(arith.IndexCastOp(converted(position, _INT64).scalar(), emission.INDEX))


def box(x: Tensor, offsets: Sequence[int | Tensor], shape: Dims) -> Tensor:
    """The part of this shape at these offsets. It must lie inside `x`."""
    if shape == x.shape:
        return x
    if 0 in shape:
        return empty(x.dtype, shape)
    starts = [i if isinstance(i, int) else _index(i) for i in offsets]
    steps, type = (1,) * x.rank, emission.tensor_type(x.dtype, shape)
    op = tensor.ExtractSliceOp(x.value, starts, shape, steps, type)
    return Tensor(x.dtype, shape, emit(op))


def row(x: Tensor, index: int | Tensor) -> Tensor:
    """`x[index]`."""
    rest = x.shape[1:]
    return reshape(box(x, [index, *[0] * len(rest)], (1, *rest)), rest)


def with_row(x: Tensor, index: Tensor, part: Tensor) -> Tensor:
    """`x` with `x[index]` replaced."""
    part = reshape(part, (1, *part.shape))
    if part.shape == x.shape:
        return part
    static = {
        "static_offsets": [builtin.DYNAMIC_INDEX, *[0] * (x.rank - 1)],
        "static_sizes": part.shape,
        "static_strides": (1,) * x.rank,
    }
    op = tensor.InsertSliceOp(
        operands=[part.value, x.value, [_index(index)], (), ()],
        result_types=[x.value.type],
        properties={
            key: builtin.DenseArrayBase.from_list(i64, v) for key, v in static.items()
        },
    )
    return Tensor(x.dtype, x.shape, emit(op))


def sliced(x: Tensor, slices: Mapping[int, slice]) -> Tensor:
    """Python's slices, by axis."""
    by_axis = {axis % x.rank: part for axis, part in slices.items()}
    kept = [range(n)[by_axis.get(axis, slice(None))] for axis, n in enumerate(x.shape)]
    shape = tuple(map(len, kept))
    # MLIR's slices cannot go backwards, and IREE drops the strides of some.
    if any(each.step != 1 and len(each) > 1 for each in kept) and 0 not in shape:
        places = zip(positions(shape), kept, strict=True)
        return elements_at(x, [i * each.step + each.start for i, each in places])
    return box(x, [each.start for each in kept], shape)


def split(x: Tensor, sizes: Sequence[int], axis: int) -> list[Tensor]:
    bounds = pairwise(accumulate(sizes, initial=0))
    return [sliced(x, {axis: slice(start, end)}) for start, end in bounds]


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    first, *others = [part for part in parts if part.size] or parts
    if not others:
        return first
    axis, length = axis % first.rank, sum(part.shape[axis] for part in parts)
    shape = with_size(first.shape, axis, length)
    values = [part.value for part in (first, *others)]
    op = tensor.ConcatOp(values, axis, emission.tensor_type(first.dtype, shape))
    return Tensor(first.dtype, shape, emit(op))


def stack(parts: Sequence[Tensor], axis: int = 0) -> Tensor:
    shape = list(parts[0].shape)
    shape.insert(axis % (len(shape) + 1), 1)
    return concatenate([reshape(part, shape) for part in parts], axis)


def pad(x: Tensor, pads: Sequence[tuple[int, int]], filler: Operand = 0) -> Tensor:
    """Pads the last axes, before and after. A negative amount cuts."""
    pads = [(0, 0)] * (x.rank - len(pads)) + list(pads)
    shape = tuple(n + sum(pair) for n, pair in zip(x.shape, pads, strict=True))
    x, filler = cut(x, pads), x.like(filler)
    if x.shape == shape or not x.size:
        return x if x.size else broadcast_to(filler, shape)
    before, after = ([max(n, 0) for n in side] for side in zip(*pads, strict=True))
    element = filler.scalar()
    indices = [emission.INDEX] * x.rank
    border = emission.region(indices, lambda _: tensor.YieldOp(element))
    type = emission.tensor_type(x.dtype, shape)
    op = tensor.PadOp(x.value, (), (), border, before, after, type)
    return Tensor(x.dtype, shape, emit(op))


def cut(x: Tensor, pads: Sequence[tuple[int, int]]) -> Tensor:
    """Takes away what the negative amounts of a padding ask for."""
    return sliced(x, dict(enumerate(ge.Padding.kept(x.shape, pads))))


# Gathers


def elements_at(x: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
    """`x[coordinates]`, where those are int64, broadcast, and lie inside `x`."""
    require(x.size, "there is nothing to gather from")
    source, type = x.value, emission.element_type(x.dtype)

    def extract(*numbers: SSAValue) -> tensor.ExtractOp:
        indices = [emit(arith.IndexCastOp(n, emission.INDEX)) for n in numbers]
        return tensor.ExtractOp(source, indices, type)

    return apply(extract, x.dtype, *coordinates)


def inside(indices: Tensor, size: int) -> Tensor:
    """
    A model's indices as coordinates. Negative ones count from the end, and the others
    are clamped, so that one that the kernels would refuse still reads no stray memory.
    """
    indices = converted(indices, _INT64)
    return clip(where(indices < 0, indices + size, indices), 0, size - 1)


def take(x: Tensor, axis: int, picks: Array) -> Tensor:
    """The slices along an axis whose numbers are known at compile time."""
    places = positions(with_size(x.shape, axis, len(picks)))
    table = picks.astype(np.int64).reshape(places[axis].shape)
    places[axis] = constant(table)
    return elements_at(x, places)


def only_element(x: Tensor, name: str) -> Tensor:
    require(x.size == 1, f"{name} must have one element")
    return reshape(x, ())


def spread_out(image: Tensor, strides: Dims) -> Tensor:
    """Puts zeros after each pixel, so that the pixels lie a stride apart."""
    outer, sizes = image.shape[:2], image.shape[2:]
    cells = reshape(image, (*outer, *(n for size in sizes for n in (size, 1))))
    gaps = [(0, n) for stride in strides for n in (0, stride - 1)]
    return reshape(pad(cells, gaps), (*outer, *map(operator.mul, sizes, strides)))
