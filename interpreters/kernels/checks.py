"""How kernels refuse, and the checks that they share."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.arrays import Array, numpy_type
from xdsl_ge.interpreters.kernels.element_types import INTEGERS


class KernelError(Exception):
    """A refusal, with the reason as its text."""


class TooLargeError(KernelError):
    def __init__(self, size: int, limit: int, what: str = "the result") -> None:
        super().__init__(
            f"{what} is too large: {counted(size, 'byte')}, over the limit of {limit}"
        )
        self.size = size


byte_limit = ContextVar[int]("the bytes that the running kernel's results may take")


def require(condition: object, problem: str) -> None:
    if not condition:
        raise KernelError(problem)


def reserve(shape: Sequence[int], dtype: np.dtype[Any]) -> None:
    """Comes before any result that may be larger than the inputs."""
    if len(shape) > MAX_RANK:
        raise KernelError(f"rank {len(shape)} is over the limit of {MAX_RANK}")
    if min(shape, default=0) < 0:
        raise KernelError(f"the shape {list(shape)} has a negative dimension")
    if (size := math.prod(shape) * dtype.itemsize) > byte_limit.get():
        raise TooLargeError(size, byte_limit.get())


def zeros(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    reserve(shape, dtype)
    return np.zeros(shape, dtype)


def broadcast_shape(*shapes: Sequence[int]) -> tuple[int, ...]:
    """Unlike numpy's, it takes shapes of any size."""
    result = tuple(shapes[0])
    for shape in shapes[1:]:
        if shape == result:
            continue
        extra = len(shape) - len(result)
        pairs = list(zip((1,) * extra + result, (*[1] * -extra, *shape), strict=True))
        if any(a != b and 1 not in (a, b) for a, b in pairs):
            raise KernelError(
                f"the shapes {list(result)} and {list(shape)} do not broadcast"
            )
        result = tuple(b if a == 1 else a for a, b in pairs)
    return result


def same_shape(arrays: Sequence[Array]) -> None:
    for x in arrays:
        if x.shape != arrays[0].shape:
            raise KernelError(
                f"the shapes {list(arrays[0].shape)} and {list(x.shape)} differ"
            )


def axis_of(axis: int, rank: int) -> int:
    """An axis counted from the front."""
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def axes_of(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    found = tuple(axis_of(axis, rank) for axis in axes)
    require(len(set(found)) == len(found), "an axis is named twice")
    return found


def in_range(indices: Array, size: int) -> None:
    """Negative indices do not count from the end."""
    if indices.size:
        for index in (int(indices.min()), int(indices.max())):
            require(0 <= index < size, f"index {index} is out of range [0, {size})")


def scalar(x: Array, name: str) -> Array:
    """GE often gives a scalar the shape [1]."""
    require(x.size == 1 and x.ndim <= 1, f"{name} is no scalar: {list(x.shape)}")
    return x.reshape(())


def counts(name: str, declared: int | None, actual: int) -> None:
    """An attribute that restates a count may be left out, but not be wrong."""
    require(declared in (None, actual), f"{name} is {declared}, but should be {actual}")


def as_indices(values: Array | Sequence[int] | int, dtype: ge.DataType) -> Array:
    """Sizes or positions in the type that a node asks for, if they fit it."""
    require(dtype in INTEGERS, f"{dtype} is no type for sizes or indices")
    found, target = np.asarray(values, np.int64), numpy_type(dtype)
    largest = int(found.max(initial=0))
    require(largest <= np.iinfo(target).max, f"{largest} does not fit {dtype}")
    return found.astype(target, copy=False)
