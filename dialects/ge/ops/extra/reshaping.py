"""Ops that give a tensor a shape that they compute."""

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute, View
from xdsl_ge.dialects.ge.ops.views import squeezed, unsqueezed
from xdsl_ge.dialects.ge.tensor_info import (
    Dims,
    TensorInfo,
    axes_of,
    broadcast,
    dynamic_dims,
    product,
    require,
)


class Expand(Compute):
    """Broadcasts `x` with a shape. Unlike in BroadcastTo, a 1 there keeps any size."""

    x: Input
    shape: IndexInput
    y: Output

    moves_elements = True

    def infer_shape(self, x: TensorInfo, shape: TensorInfo) -> Dims:
        return broadcast(x.dims, shape.as_shape())


class Flatten(View):
    """A matrix whose rows are the axes before `axis`, and its columns the rest."""

    x: Input
    y: Output
    axis: int = 1

    def infer_shape(self, x: TensorInfo) -> Dims:
        if x.shape is None:
            return dynamic_dims(2)
        axis = self.axis
        require(abs(axis) <= x.rank, f"axis {axis} is out of range for rank {x.rank}")
        return product(x.dims[:axis]), product(x.dims[axis:])


class SqueezeV3(View):
    """Squeeze, with the axes as an input."""

    x: Input
    axes: IndexInput | None
    y: Output

    def infer_shape(self, x: TensorInfo, axes: TensorInfo | None) -> Dims:
        if axes is None or axes.is_constant:
            return squeezed(x.dims, axes_of(axes.ints if axes else (), x.rank))
        count = len(axes.partial_ints)
        require(count <= x.rank, f"rank {x.rank} does not have {count} axes")
        return dynamic_dims(x.rank - count)


class UnsqueezeV3(View):
    """Unsqueeze, with the axes as an input."""

    x: Input
    axes: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, axes: TensorInfo) -> Dims:
        if axes.is_constant:
            return unsqueezed(x.dims, axes.ints)
        return dynamic_dims(x.rank + len(axes.partial_ints))
