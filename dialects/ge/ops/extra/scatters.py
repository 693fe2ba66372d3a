"""Ops that write at indices into a copy, and the gather that undoes one of them."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.tensor_info import (
    DYNAMIC,
    Dims,
    TensorInfo,
    axis_of,
    fits,
    known_shape,
    require,
    show,
)


def _check_element_indices(x: TensorInfo, indices: Dims, axis: int) -> None:
    sizes = x.dims_of_rank(len(indices), "the indexed tensor")
    axis = axis_of(axis, len(indices))
    for i, (wanted, size) in enumerate(zip(indices, sizes, strict=True)):
        require(
            i == axis or size == DYNAMIC or wanted <= size,
            f"indices of shape {show(indices)} reach beyond {show(sizes)}",
        )


class GatherElements(Compute):
    """`y[i, j] = x[index[i, j], j]` for `dim` 0. An index may count from the end."""

    x: Input
    index: IndexInput
    y: Output
    dim: int = 0

    moves_elements = True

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
            _check_element_indices(data, known_shape([indices, updates]), self.axis)
        return data.dims


class TensorScatterUpdate(Compute):
    """A copy of `x`, with new slices at the coordinates in each row of `indices`."""

    x: Input
    indices: IndexInput
    updates: Input
    y: Output

    moves_elements = True

    def infer_shape(
        self, x: TensorInfo, indices: TensorInfo, updates: TensorInfo
    ) -> Dims:
        require(indices.shape != (), "indices is a scalar")
        if indices.shape and updates.shape is not None and indices.dims[-1] != DYNAMIC:
            *rows, depth = indices.dims
            require(
                depth <= x.rank and fits(updates.dims, [*rows, *x.dims[depth:]]),
                f"updates of {show(updates.dims)} do not fit indices of "
                f"{show(indices.dims)} into {show(x.dims)}",
            )
        return x.dims
