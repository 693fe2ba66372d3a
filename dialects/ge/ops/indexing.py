"""Ops that pick elements by index."""

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute, Movement
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show


def _slice_shape(x: TensorInfo, leading: Dims) -> Dims:
    """The shape of what `x` holds for each index of a tensor of shape `leading`."""
    require(
        ti.may_be_equal(x.dims[: len(leading)], leading),
        f"the shape {show(x.dims)} does not start with {show(leading)}",
    )
    return x.dims[len(leading) :]


def _count(info: TensorInfo, name: str) -> int:
    if (count := info.partial_item) is None:
        return DYNAMIC
    require(count >= 0, f"{name} cannot be {count}")
    return count


def _index_depth(indices: Dims, rank: int) -> int:
    """How many coordinates each row of the indices holds."""
    problem = f"indices of shape {show(indices)} cannot index rank {rank}"
    require(indices and indices[-1] <= rank, problem)
    return indices[-1]


class DynamicPartition(Movement):
    """Deals the slices of `x` out to the outputs that `partitions` names."""

    x: Input
    partitions: IndexInput
    y: list[Output]
    num_partitions: int = 1

    def infer_shape(self, x: TensorInfo, partitions: TensorInfo) -> Dims:
        return (DYNAMIC, *_slice_shape(x, partitions.dims))


class DynamicStitch(Compute):
    """Puts the slices of each `x` into one tensor, at the rows that `indices` names."""

    indices: list[IndexInput]
    x: list[Input]
    y: Output
    N: int = 1

    def infer_shape(self, indices: list[TensorInfo], x: list[TensorInfo]) -> Dims:
        require(x, "it needs at least one input")
        rest = ti.same_shape(*map(_slice_shape, x, [each.dims for each in indices]))
        if not all(each.is_constant for each in indices):
            return (DYNAMIC, *rest)
        return (max([-1, *(i for each in indices for i in each.ints)]) + 1, *rest)


class GatherNd(Movement):
    """The slices of `x` at the coordinates in the last axis of `indices`."""

    x: Input
    indices: IndexInput
    y: Output
    negative_index_support: bool = False

    def infer_shape(self, x: TensorInfo, indices: TensorInfo) -> Dims:
        require(x.rank, "x is a scalar")
        if (depth := _index_depth(indices.dims, x.rank)) == DYNAMIC:
            raise ti.NotKnown("the number of coordinates in an index is unknown")
        return indices.dims[:-1] + x.dims[depth:]


class Gathering(Movement, abstract=True):
    y: Output

    def infer_shape(
        self, x: TensorInfo, indices: TensorInfo, axis: TensorInfo | None = None
    ) -> Dims:
        given = self.attribute("batch_dims")
        batch = given + indices.rank if given < 0 else given
        stated = batch if axis is None else axis.partial_item
        along = ti.axis_of(-1 if stated is None else stated, x.rank)
        require(
            0 <= batch <= min(along, indices.rank)
            and ti.may_be_equal(x.dims[:batch], indices.dims[:batch]),
            f"batch_dims = {given} does not fit the shapes",
        )
        if stated is None:
            return ti.dynamic_dims(x.rank - 1 + indices.rank - batch)
        shared = ti.same_shape(x.dims[:batch], indices.dims[:batch])
        return shared + x.dims[batch:along] + indices.dims[batch:] + x.dims[along + 1 :]


class GatherV2(Gathering):
    """The slices of `x` at these indices along an axis."""

    x: Input
    indices: IndexInput
    axis: IndexInput
    batch_dims: int = 0
    is_preprocessed: bool = False
    negative_index_support: bool = False


class Gather(Gathering):
    """GatherV2 along the first axis after the batch's."""

    x: Input
    indices: IndexInput
    validate_indices: bool = True
    batch_dims: int = 0
    is_preprocessed: bool = False
    negative_index_support: bool = False


class MatrixBandPart(Compute):
    """Keeps so many diagonals below and above the main one, or all if negative."""

    x: Input
    num_lower: IndexInput
    num_upper: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, *_: TensorInfo) -> Dims:
        require(x.rank >= 2, "x needs at least 2 dimensions")
        return x.dims


class InvertPermutation(Compute):
    """The permutation that undoes `x`."""

    x: Input
    y: Output

    def infer_shape(self, x: TensorInfo) -> Dims:
        return x.dims_of_rank(1, "x")


class OneHot(Movement):
    """Adds an axis of size `depth`, with `on_value` at each index of `x`."""

    x: IndexInput
    depth: IndexInput
    on_value: Input
    off_value: Input
    y: Output
    axis: int = -1

    def infer_shape(self, x: TensorInfo, depth: TensorInfo, *_: TensorInfo) -> Dims:
        require(self.axis >= -1, f"axis {self.axis} is out of range")
        axis = ti.axis_of(self.axis, x.rank + 1)
        return (*x.dims[:axis], _count(depth, "depth"), *x.dims[axis:])


class ScatterNd(Compute):
    """Adds the slices of `x` into zeros of this shape, at the coordinates given."""

    indices: IndexInput
    x: Input
    shape: IndexInput
    y: Output

    def infer_shape(
        self, indices: TensorInfo, x: TensorInfo, shape: TensorInfo
    ) -> Dims:
        result = shape.as_shape()
        require(result, "the result is a scalar")
        if indices.shape is None or x.shape is None:
            return result
        rows = (*indices.dims, 1) if indices.rank == 1 else indices.dims
        if (depth := _index_depth(rows, len(result))) != DYNAMIC:
            require(
                ti.may_be_equal(_slice_shape(x, rows[:-1]), result[depth:]),
                f"x of {show(x.dims)} does not hold slices of {show(result[depth:])}",
            )
        return result


class UnsortedSegmentSum(Compute):
    """Sums the slices of `x` that have the same id. A negative id drops its slice."""

    x: Input
    segment_ids: IndexInput
    num_segments: IndexInput
    y: Output
    is_preprocessed: bool = False
    check_ids: bool = False

    def infer_shape(self, x: TensorInfo, ids: TensorInfo, count: TensorInfo) -> Dims:
        return (_count(count, "num_segments"), *_slice_shape(x, ids.dims))


def _check_element_indices(x: TensorInfo, indices: Dims, axis: int) -> None:
    sizes = x.dims_of_rank(len(indices), "the indexed tensor")
    axis = ti.axis_of(axis, len(indices))
    for i, (wanted, size) in enumerate(zip(indices, sizes, strict=True)):
        require(
            i == axis or size == DYNAMIC or wanted <= size,
            f"indices of shape {show(indices)} reach beyond {show(sizes)}",
        )


class GatherElements(Movement):
    """`y[i, j] = x[index[i, j], j]` for `dim` 0. An index may count from the end."""

    x: Input
    index: IndexInput
    y: Output
    dim: int = 0

    def infer_shape(self, x: TensorInfo, index: TensorInfo) -> Dims:
        _check_element_indices(x, index.dims, self.dim)
        return index.dims


class ScatterElements(Compute):
    """
    `y[indices[i, j], j] = updates[i, j]` for `axis` 0, in a copy of `data`. `reduction`
    may combine the updates with what is there: by add, mul, max or min.
    """

    data: Input
    indices: IndexInput
    updates: Input
    y: Output
    axis: int = 0
    reduction: str = "none"

    def infer_shape(
        self, data: TensorInfo, indices: TensorInfo, updates: TensorInfo
    ) -> Dims:
        if indices.shape is not None:
            _check_element_indices(data, ti.known_shape([indices, updates]), self.axis)
        return data.dims


class TensorScatterUpdate(Movement):
    """A copy of `x`, with new slices at the coordinates in each row of `indices`."""

    x: Input
    indices: IndexInput
    updates: Input
    y: Output

    def infer_shape(
        self, x: TensorInfo, indices: TensorInfo, updates: TensorInfo
    ) -> Dims:
        require(indices.shape != (), "indices is a scalar")
        if indices.shape and updates.shape is not None and indices.dims[-1] != DYNAMIC:
            *rows, depth = indices.dims
            require(
                depth <= x.rank
                and ti.may_be_equal(updates.dims, [*rows, *x.dims[depth:]]),
                f"updates of {show(updates.dims)} do not fit indices of "
                f"{show(indices.dims)} into {show(x.dims)}",
            )
        return x.dims
