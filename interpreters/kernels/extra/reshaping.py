"""Ops that give a tensor a shape that they compute."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Ints


@kernel(ge.Expand, ANY)
def expand(x: Array, shape: Ints, *, result_shape: Dims) -> Array:
    return np.broadcast_to(x, result_shape)


@kernel(ge.Flatten, ANY, ignores="axis")
def flatten(x: Array, *, result_shape: Dims) -> Array:
    return x.reshape(result_shape)


@kernel(ge.SqueezeV3, ANY)
@kernel(ge.UnsqueezeV3, ANY)
def change_rank(x: Array, axes: Ints | None, *, result_shape: Dims) -> Array:
    return x.reshape(result_shape)
