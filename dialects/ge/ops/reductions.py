"""Ops that combine the elements along axes."""

from collections.abc import Sequence

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.blocked import known_ints, on_images
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require


class Reduction(Compute, abstract=True):
    """Combines the elements along some axes, which `keep_dims` keeps with size 1."""

    y: Output
    keep_dims: bool = False

    def reduced_axes(self, axes: Sequence[int], rank: int) -> Ints:
        """Counted from the front. With none given, an attribute may ask for all."""
        if not axes and not self.attribute_or("noop_with_empty_axes", True):
            return tuple(range(rank))
        return ti.axes_of(axes, rank)

    def infer_shape(self, x: TensorInfo, axes: TensorInfo | None = None) -> Dims:
        if (axes := axes or self.as_input("axes")).is_constant:
            reduced, sizes = self.reduced_axes(axes.ints, x.rank), enumerate(x.dims)
            if self.keep_dims:
                return tuple(1 if i in reduced else size for i, size in sizes)
            return tuple(size for i, size in sizes if i not in reduced)
        if self.keep_dims:
            return tuple(1 if size == 1 else DYNAMIC for size in x.dims)
        count = len(axes.partial_ints)
        require(count <= x.rank, f"rank {x.rank} does not have {count} axes")
        return ti.dynamic_dims(x.rank - count)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        """A sum over the channels would take in their padding."""
        axes = known_ints(self, "axes", offer)
        if axes is None or (found := on_images(self, offer, [0])) is None:
            return None
        is_spatial = {0, offer.channel_axis}.isdisjoint(self.reduced_axes(axes, 4))
        return found if is_spatial else None


class ReductionByInput(Reduction, abstract=True):
    x: Input
    axes: IndexInput


class ReductionByAttribute(Reduction, abstract=True):
    x: Input
    axes: Ints


class NumericReduction(ReductionByInput, abstract=True):
    noop_with_empty_axes: bool = True


class ReduceAll(ReductionByInput):
    """Whether all elements along the axes are true."""


class ReduceAny(ReductionByInput):
    """Whether any element along the axes is true."""


class ReduceMax(NumericReduction):
    """The largest element along the axes."""


class ReduceMean(NumericReduction):
    """The mean along the axes. That of integers is rounded toward zero."""


class ReduceMin(NumericReduction):
    """The smallest element along the axes."""


class ReduceProd(NumericReduction):
    """The product along the axes."""


class ReduceSum(NumericReduction):
    """The sum along the axes."""


class ReduceMaxD(ReductionByAttribute):
    """ReduceMax, with the axes as an attribute."""


class ReduceMeanD(ReductionByAttribute):
    """ReduceMean, with the axes as an attribute."""

    noop_with_empty_axes: bool = False


class ReduceMinD(ReductionByAttribute):
    """ReduceMin, with the axes as an attribute."""


class ReduceSumD(ReductionByAttribute):
    """ReduceSum, with the axes as an attribute."""


class RunningTotal(Compute, abstract=True):
    x: Input
    axis: IndexInput
    y: Output
    exclusive: bool = False
    reverse: bool = False

    def infer_shape(self, x: TensorInfo, axis: TensorInfo) -> Dims:
        ti.axis_of(axis.partial_item or 0, x.rank)
        return x.dims


class Cumsum(RunningTotal):
    """The running sums along an axis."""


class Cumprod(RunningTotal):
    """The running products along an axis."""


class SoftmaxV2(Compute):
    """`exp(x)`, scaled so that it sums to 1 along the axes."""

    x: Input
    y: Output
    axes: Ints = (-1,)
    half_to_float: bool = False

    def infer_dtype(self, x: TensorInfo) -> DataType:
        widens = self.half_to_float and x.dtype is DataType.FLOAT16
        return DataType.FLOAT if widens else x.dtype

    def infer_shape(self, x: TensorInfo) -> Dims:
        require(ti.axes_of(self.axes, x.rank), "there is no axis")
        return x.dims
