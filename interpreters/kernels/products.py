"""Matrix products."""

import math
from typing import Any, cast

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels import element_types as dtypes
from xdsl_ge.interpreters.kernels.definition import Remember, kernel
from xdsl_ge.interpreters.kernels.element_types import is_integer

# Only here can the time outgrow the bytes. Integers have no BLAS, and are far slower.
MAX_MULTIPLICATIONS, MAX_INTEGER_MULTIPLICATIONS = 2**38, 2**32

_TYPES = dtypes.INEXACT | dtypes.INDICES | {ge.DataType.INT16}
_TRANSPOSES = "transpose_x1 transpose_x2 adj_x1 adj_x2"


def check_work(work: int, limit: int = MAX_MULTIPLICATIONS) -> None:
    if work > limit:
        raise ge.OpError(f"it is too large: {work} multiplications, over {limit}")


def _exact_float_type(x1: Array, x2: Array) -> str | None:
    """A type that BLAS has, and that holds every partial sum of the integer product."""
    largest = [max(int(x.max()), -int(x.min())) for x in (x1, x2)]
    bound = math.prod(largest) * x1.shape[-1]
    return "float32" if bound < 2**24 else "float64" if bound < 2**53 else None


def _product(x1: Array, x2: Array, bias: Array | None, shape: Dims) -> Array:
    work = math.prod(shape) * x1.shape[-1]
    if work and is_integer(x1) and (exact := _exact_float_type(x1, x2)):
        floats = _product(x1.astype(exact), x2.astype(exact), None, shape)
        # By way of int64, so that a sum that does not fit wraps around.
        result = floats.astype(np.int64).astype(x1.dtype, copy=False)
        return result if bias is None else result + bias
    limit = MAX_INTEGER_MULTIPLICATIONS if is_integer(x1) else MAX_MULTIPLICATIONS
    check_work(work, limit)
    if not work:
        result = np.zeros(shape, x1.dtype)
    elif x2.ndim == 2:
        # One large product is quicker than one for each matrix of the batch.
        result = (x1.reshape(-1, len(x2)) @ x2).reshape(shape)
    else:
        result = x1 @ x2
    if bias is not None:
        result += bias
    return result


def _swapped(x: Array, node: ge.MatrixProduct) -> Array:
    """The batched ops take the adjoint, and the others the plain transpose."""
    return (x.conj() if node.is_batched and x.dtype.kind == "c" else x).swapaxes(-1, -2)


@kernel((ge.MatMul, ge.MatMulV2), _TYPES, ignores=_TRANSPOSES, widens=True)
@kernel((ge.BatchMatMul, ge.BatchMatMulV2), _TYPES, ignores=_TRANSPOSES, widens=True)
def matrix_product(
    x1: Array,
    x2: Array,
    bias: Array | None = None,
    *,
    node: ge.MatrixProduct,
    result_shape: Dims,
    remember: Remember,
) -> Array:
    left, right = remember(getattr, node, "transposed")
    x1, x2 = _swapped(x1, node) if left else x1, _swapped(x2, node) if right else x2
    return _product(x1, x2, bias, result_shape)


@kernel(ge.GEMM, _TYPES | {ge.DataType.INT8}, widens=True)
def gemm(
    a: Array,
    b: Array,
    c: Array,
    alpha: Array,
    beta: Array,
    *,
    transpose_a: bool,
    transpose_b: bool,
    result_shape: Dims,
) -> Array:
    a, b, alpha, beta = (x.astype(c.dtype, copy=False) for x in (a, b, alpha, beta))
    a, b = a.T if transpose_a else a, b.T if transpose_b else b
    return alpha.reshape(()) * _product(a, b, None, result_shape) + beta.reshape(()) * c


@kernel(ge.Einsum, dtypes.NUMBERS, widens=True)
def einsum(x: list[Array], *, equation: str) -> Array:
    try:
        # With a plan, numpy multiplies pairs by BLAS and not element by element.
        result = cast(Any, np).einsum(equation, *x, optimize="greedy")
    except ValueError as error:
        raise ge.OpError(f"the equation does not fit the inputs: {error}") from None
    return np.asarray(result).astype(x[0].dtype, copy=False)


@kernel(ge.MatrixDeterminant, dtypes.INEXACT, widens=True)
def determinant(x: Array) -> Array:
    return np.linalg.det(x)
