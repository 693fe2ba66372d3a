"""How kernels refuse, and the checks that they share."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.kernels.element_types import INTEGERS


class KernelError(ge.OpError):
    """What `run_kernel` raises for a refusal, with the reason as its text."""


class TooLargeError(KernelError):
    def __init__(self, size: int, limit: int, what: str = "the result") -> None:
        super().__init__(
            f"{what} is too large: {counted(size, 'byte')}, over the limit of {limit}"
        )
        self.size = size


byte_limit = ContextVar[int]("the bytes that the running kernel's results may take")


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


def in_range(indices: Array, size: int, least: int = 0) -> None:
    ends = indices.flat if indices.size <= 2 else (indices.min(), indices.max())
    for index in map(int, ends):
        if not least <= index < size:
            raise ge.OpError(f"index {index} is out of range [{least}, {size})")


def scalar(x: Array, name: str) -> Array:
    """GE often gives a scalar the shape [1]."""
    if x.size != 1 or x.ndim > 1:
        raise ge.OpError(f"{name} is no scalar: {list(x.shape)}")
    return x.reshape(())


def as_indices(values: Array | Sequence[int] | int, dtype: ge.DataType) -> Array:
    """Sizes or positions in the type that a node asks for, if they fit it."""
    found = np.asarray(values, np.int64)
    if dtype is ge.DataType.INT64:
        return found
    require(dtype in INTEGERS, f"{dtype} is no type for sizes or indices")
    largest, target = int(found.max(initial=0)), numpy_type(dtype)
    require(largest <= np.iinfo(target).max, f"{largest} does not fit {dtype}")
    return found.astype(target, copy=False)
