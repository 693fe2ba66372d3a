"""Ops that give data another shape, and move none of it."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Ints


@kernel((ge.Reshape, ge.Flatten, ge.ExpandDims), ANY, ignores="*")
@kernel((ge.Squeeze, ge.SqueezeV3, ge.Unsqueeze, ge.UnsqueezeV3), ANY, ignores="*")
def reshape(x: Array, numbers: Ints | None = None, *, result_shape: Dims) -> Array:
    return x.reshape(result_shape)
