"""Ops that write at indices into a copy, and the gather that undoes one of them."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import in_range
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Indices

_REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _element_places(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    """The coordinates in `x` that each of the indices stands for."""
    size = x.shape[axis]
    in_range(np.where(indices < 0, indices + np.int64(size), indices), size)
    places: list[Array] = list(np.indices(indices.shape, sparse=True))
    places[axis] = indices
    return tuple(places)


@kernel(ge.GatherElements, ANY)
def gather_elements(x: Array, index: Indices, *, dim: int) -> Array:
    return x[_element_places(x, index, dim)]


@kernel(ge.ScatterElements, ANY, widens=True)
def scatter_elements(
    data: Array, indices: Indices, updates: Array, *, axis: int, reduction: str
) -> Array:
    result, places = data.copy(), _element_places(data, indices, axis)
    if reduction == "none":
        result[places] = updates
    else:
        require(reduction in _REDUCTIONS, f"reduction {reduction!r} is not implemented")
        _REDUCTIONS[reduction].at(result, places, updates)
    return result


@kernel(ge.TensorScatterUpdate, ANY)
def scatter_update(x: Array, indices: Indices, updates: Array) -> Array:
    places = tuple(np.moveaxis(indices, -1, 0))
    require(places, "an index needs at least one coordinate")
    for coordinates, size in zip(places, x.shape, strict=False):
        in_range(coordinates, size)
    result = x.copy()
    result[places] = updates
    return result
