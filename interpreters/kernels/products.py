"""Matrix products."""

import math

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import (
    broadcast,
    require,
)
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import (
    reserve,
)
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import (
    INDICES,
    INEXACT,
    is_integer,
    widened,
)

# Only here can the time outgrow the bytes. Integers have no BLAS, and are far slower.
MAX_MULTIPLICATIONS, MAX_INTEGER_MULTIPLICATIONS = 2**38, 2**32

_TYPES = INEXACT | INDICES | {ge.DataType.INT16}


def _product(x1: Array, x2: Array, bias: Array | None) -> Array:
    (rows, inner), columns = x1.shape[-2:], x2.shape[-1]
    require(
        inner == x2.shape[-2],
        f"matrices of {list(x1.shape)} and {list(x2.shape)} cannot be multiplied",
    )
    require(
        bias is None or bias.shape == (columns,),
        f"the bias must be a vector of {columns}",
    )
    shape = (*broadcast(x1.shape[:-2], x2.shape[:-2]), rows, columns)
    reserve(shape, x1.dtype)
    work = math.prod(shape) * inner
    limit = MAX_INTEGER_MULTIPLICATIONS if is_integer(x1) else MAX_MULTIPLICATIONS
    require(work <= limit, f"it is too large: {work} multiplications, over {limit}")
    result = widened(x1) @ widened(x2) if work else np.zeros(shape, x1.dtype)
    result = result.astype(x1.dtype, copy=False)
    return result if bias is None else result + bias


@kernel(ge.MatMul, _TYPES)
@kernel(ge.MatMulV2, _TYPES)
def mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
) -> Array:
    require(x1.ndim == x2.ndim == 2, "x1 and x2 must be matrices")
    return _product(x1.T if transpose_x1 else x1, x2.T if transpose_x2 else x2, bias)


def _adjoint(x: Array) -> Array:
    return (x.conj() if x.dtype.kind == "c" else x).swapaxes(-1, -2)


@kernel(ge.BatchMatMulV2, _TYPES)
def batch_mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    *,
    adj_x1: bool,
    adj_x2: bool,
) -> Array:
    require(min(x1.ndim, x2.ndim) >= 2, "x1 and x2 need at least 2 dimensions")
    return _product(
        _adjoint(x1) if adj_x1 else x1, _adjoint(x2) if adj_x2 else x2, bias
    )
