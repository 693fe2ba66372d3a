"""Sums of products over any axes, and determinants."""

from typing import Any, cast

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import INEXACT, NUMBERS


@kernel(ge.Einsum, NUMBERS, widens=True)
def einsum(x: list[Array], *, equation: str) -> Array:
    try:
        # With a plan, numpy multiplies pairs by BLAS and not element by element.
        result = cast(Any, np).einsum(equation, *x, optimize="greedy")
    except ValueError as error:
        raise ge.OpError(f"the equation does not fit the inputs: {error}") from None
    return np.asarray(result).astype(x[0].dtype, copy=False)


@kernel(ge.MatrixDeterminant, INEXACT, widens=True)
def determinant(x: Array) -> Array:
    return np.linalg.det(x)
