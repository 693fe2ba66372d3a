"""Ops that read or write at positions that another tensor gives."""

import math
import operator
from collections.abc import Sequence

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require, with_size
from xdsl_ge.interpreters.kernels.element_types import BOOL
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor

_INT64 = ge.DataType.INT64
_REDUCTIONS: dict[str, tn.Combine] = {
    "none": lambda _, new: new,
    "add": operator.add,
    "mul": operator.mul,
    "max": tn.maximum,
    "min": tn.minimum,
}


@lowers(ge.Gather, ge.GatherV2)
def gather(
    x: Tensor, indices: Tensor, axis: int | None = None, *, batch_dims: int
) -> Tensor:
    batch = len(indices.shape[:batch_dims])
    axis = batch if axis is None else axis % x.rank
    after = x.rank - axis - 1
    shared, own = indices.shape[:batch], indices.shape[batch:]
    shape = *shared, *[1] * (axis - batch), *own, *[1] * after
    places = tn.positions((*x.shape[:axis], *own, *x.shape[axis + 1 :]))
    picked = tn.inside(tn.reshape(indices, shape), x.shape[axis])
    return tn.elements_at(x, [*places[:axis], picked, *places[len(places) - after :]])


@lowers(ge.GatherElements)
def gather_elements(x: Tensor, index: Tensor, *, dim: int) -> Tensor:
    places = tn.positions(index.shape)
    places[dim] = tn.inside(index, x.shape[dim])
    return tn.elements_at(x, places)


def _row_numbers(coordinates: Sequence[Tensor], shape: Dims) -> Tensor:
    """Coordinates in the first axes of a shape, as places in those axes flattened."""
    number = tn.full((), 0, _INT64)
    for coordinate, size in zip(coordinates, shape, strict=False):
        number = number * size + tn.inside(coordinate, size)
    return number


def _listed_rows(indices: Tensor, shape: Dims) -> tuple[Tensor, int]:
    """Where the last axis holds coordinates: the rows' numbers, and their length."""
    count, depth = math.prod(indices.shape[:-1]), indices.shape[-1]
    columns = tn.split(tn.reshape(indices, (count, depth)), [1] * depth, 1)
    rows = tn.broadcast_to(_row_numbers(columns, shape), (count, 1))
    return rows, math.prod(shape[depth:])


@lowers(ge.GatherNd)
def gather_nd(x: Tensor, indices: Tensor, *, result_shape: Dims) -> Tensor:
    rows, length = _listed_rows(indices, x.shape)
    table = tn.reshape(x, (x.size // length, length))
    picked = tn.elements_at(table, [rows, *tn.positions((length,))])
    return tn.reshape(picked, result_shape)


@lowers(ge.OneHot)
def one_hot(
    x: Tensor, depth: Tensor, on: Tensor, off: Tensor, *, axis: int, result_shape: Dims
) -> Tensor:
    indices = tn.reshape(x, with_size(result_shape, axis % len(result_shape), 1))
    is_on = tn.converted(indices, _INT64).equals(tn.positions(result_shape)[axis])
    on, off = tn.only_element(on, "on_value"), tn.only_element(off, "off_value")
    return tn.where(is_on, on, off)


def _scatter(
    combine: tn.Combine, x: Tensor, rows: Tensor, length: int, updates: Tensor
) -> Tensor:
    """Takes `x` as rows of this length, and combines each update with one, in turn."""
    if not updates.size:
        return x
    rows = tn.reshape(rows, [rows.size]).computed()
    updates = tn.reshape(updates, (rows.size, length))

    def step(number: Tensor, state: list[Tensor]) -> list[Tensor]:
        (table,), target = state, tn.elements_at(rows, [number])
        combined = combine(tn.row(table, target), tn.row(updates, number))
        return [tn.with_row(table, target, combined)]

    table = tn.reshape(x, (x.size // length, length))
    (result,) = tn.for_each(rows.size, step, [table])
    return tn.reshape(result, x.shape)


def _sum_for(x: Tensor) -> tn.Combine:
    return Tensor.__or__ if x.dtype in BOOL else operator.add


@lowers(ge.TensorScatterUpdate)
def scatter_update(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return _scatter(_REDUCTIONS["none"], x, *_listed_rows(indices, x.shape), updates)


@lowers(ge.ScatterNd)
def scatter_nd(indices: Tensor, x: Tensor, *, result_shape: Dims) -> Tensor:
    indices = tn.reshape(indices, (indices.size, 1)) if indices.rank == 1 else indices
    zeros = tn.full(result_shape, 0, x.dtype)
    return _scatter(_sum_for(x), zeros, *_listed_rows(indices, result_shape), x)


@lowers(ge.ScatterElements)
def scatter_elements(
    data: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: str
) -> Tensor:
    require(reduction in _REDUCTIONS, f"reduction {reduction!r} is not implemented")
    places = tn.positions(indices.shape)
    places[axis] = indices
    combine = _sum_for(data) if reduction == "add" else _REDUCTIONS[reduction]
    return _scatter(combine, data, _row_numbers(places, data.shape), 1, updates)


@lowers(ge.UnsortedSegmentSum)
def segment_sum(x: Tensor, segment_ids: Tensor, *, result_shape: Dims) -> Tensor:
    """Slices with a negative id go to one more segment, which is cut off."""
    (count, *rest), ids = result_shape, tn.converted(segment_ids, _INT64)
    rows = tn.where(ids >= 0, tn.minimum(ids, count), count)
    zeros = tn.full((count + 1, *rest), 0, x.dtype)
    sums = _scatter(operator.add, zeros, rows, math.prod(rest), x)
    return tn.sliced(sums, {0: slice(count)})


@lowers(ge.InvertPermutation)
def invert_permutation(x: Tensor) -> Tensor:
    numbers = tn.converted(tn.positions(x.shape)[0], x.dtype)
    return _scatter(_REDUCTIONS["none"], x, tn.inside(x, x.size), 1, numbers)
