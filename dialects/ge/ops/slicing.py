"""Ops that cut tensors into parts."""

from collections.abc import Sequence
from itertools import islice
from types import EllipsisType
from typing import Any

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, Output
from xdsl_ge.dialects.ge.ops.blocked import (
    known_ints,
    on_whole_blocks,
    on_whole_channels,
)
from xdsl_ge.dialects.ge.ops.compute import Movement
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show


def one_per_axis(x: TensorInfo, values: ti.PartialInts, name: str) -> Dims:
    """The shape of `x`, which must have an axis for each of the values."""
    if x.shape is not None:
        require(len(values) == x.rank, f"{name} has length {len(values)}, not {x.rank}")
    return x.dims_of_rank(len(values), "x")


class BoxSlice(Movement, abstract=True):
    y: Output

    def infer_shape(self, x: TensorInfo, *given: TensorInfo) -> Dims:
        box = given or (self.as_input("offsets"), self.as_input("size"))
        if any(each.size == DYNAMIC for each in box):
            return ti.dynamic_dims(x.rank)
        offsets, sizes = (each.partial_ints for each in box)
        limits = one_per_axis(x, sizes, "size")
        one_per_axis(x._replace(shape=limits), offsets, "offsets")
        shape: list[int] = []
        for offset, size, limit in zip(offsets, sizes, limits, strict=True):
            start = offset or 0
            end = start if size is None or size == -1 else start + size
            require(
                0 <= start <= end and (end <= limit or limit == DYNAMIC),
                f"the slice [{start}, {end}) is out of range for {show(limits)}",
            )
            if size == -1 and offset is not None and limit != DYNAMIC:
                size = limit - offset
            shape.append(DYNAMIC if size is None else size)
        return tuple(shape)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return on_whole_channels(self, offer, 0)


class Slice(BoxSlice):
    """The box of this size at these offsets. A size of -1 reaches to the end."""

    x: Input
    offsets: IndexInput
    size: IndexInput


class SliceD(BoxSlice):
    """Slice, with the offsets and the size as attributes."""

    x: Input
    offsets: Ints
    size: Ints


def sliced_size(size: int, part: slice) -> int:
    """How many of `size` elements Python's slice takes."""
    require(part.step != 0, "a stride is 0")
    return DYNAMIC if size == DYNAMIC else len(range(*part.indices(size)))


class MaskedSlice(Movement, abstract=True):
    """A slice in steps. Bit i of each mask is about entry i of the bounds."""

    y: Output
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        strides = known_ints(self, "strides", offer)
        moves_axes = self.new_axis_mask or self.shrink_axis_mask
        # Going backwards, it may keep as many channels but in another order.
        if moves_axes or strides is None or min(strides, default=1) <= 0:
            return None
        return on_whole_channels(self, offer, 0)


class StridedSliceBase(MaskedSlice, abstract=True):
    """Python's `x[begin:end:stride, ...]`."""

    def subscript(
        self, begin: Sequence[int], end: Sequence[int], strides: Sequence[int]
    ) -> list[slice | int | EllipsisType | None]:
        """What Python would write between the brackets."""
        problem = "begin, end and strides need the same length, under 32"
        require(len(begin) == len(end) == len(strides) < 32, problem)
        ellipsis, new_axes = self.ellipsis_mask, self.new_axis_mask
        shrunk, no_begin, no_end = self.shrink_axis_mask, self.begin_mask, self.end_mask
        require(ellipsis.bit_count() <= 1, "there is more than one ellipsis")
        entries: list[slice | int | EllipsisType | None] = []
        for i, (first, last, step) in enumerate(zip(begin, end, strides, strict=True)):
            bit = 1 << i
            if ellipsis & bit:
                entries.append(...)
            elif new_axes & bit:
                entries.append(None)
            elif shrunk & bit:
                require(step > 0, "an axis that is dropped needs a positive stride")
                entries.append(first)
            else:
                start = None if no_begin & bit else first
                entries.append(slice(start, None if no_end & bit else last, step))
        return entries

    def infer_shape(self, x: TensorInfo, *given: TensorInfo) -> Dims:
        shape, bounds = x.dims, given or map(self.as_input, ("begin", "end", "strides"))
        begin, end, strides = (each.partial_ints for each in bounds)
        # The masks alone decide the kind of each entry, so stand-ins will do here.
        entries = self.subscript(
            [first or 0 for first in begin],
            [last or 0 for last in end],
            [1 if step is None else step for step in strides],
        )
        skipped = len(shape) - sum(isinstance(e, slice | int) for e in entries)
        require(skipped >= 0, f"there are too many indices for {show(shape)}")
        sizes, result = iter(shape), list[int]()
        for i, entry in enumerate(entries):
            if isinstance(entry, slice):
                is_known = (
                    strides[i] is not None
                    and (begin[i] is not None or entry.start is None)
                    and (end[i] is not None or entry.stop is None)
                )
                size = sliced_size(next(sizes), entry)
                result.append(size if is_known else DYNAMIC)
            elif isinstance(entry, int):
                size = next(sizes)
                is_inside = size == DYNAMIC or -size <= entry < size
                require(is_inside, f"index {entry} is out of bounds for size {size}")
            else:
                result += [1] if entry is None else islice(sizes, skipped)
        return (*result, *sizes)


class StridedSlice(StridedSliceBase):
    """Python's `x[begin:end:stride, ...]`, with masks for its other forms."""

    x: Input
    begin: IndexInput
    end: IndexInput
    strides: IndexInput


class StridedSliceD(StridedSliceBase):
    """StridedSlice, with the bounds as attributes."""

    x: Input
    begin: Ints
    end: Ints
    strides: Ints


class Split(Movement):
    """Cuts `x` into equal parts along an axis."""

    split_dim: IndexInput
    x: Input
    y: list[Output]
    num_split: int

    def infer_shape(self, split_dim: TensorInfo, x: TensorInfo) -> Dims:
        if not split_dim.is_constant:
            return ti.dynamic_dims(x.rank)
        axis, count = ti.axis_of(split_dim.item, x.rank), self.output_count
        if (size := x.dims[axis]) == DYNAMIC:
            return x.dims
        require(count and not size % count, f"{size} does not split into {count} parts")
        return ti.with_size(x.dims, axis, size // count)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return on_whole_blocks(self, offer, [1])


class SplitV(Movement):
    """Cuts `x` into parts of these sizes, of which one may be -1, for the rest."""

    x: Input
    size_splits: IndexInput
    split_dim: IndexInput
    y: list[Output]
    num_split: int

    def infer_shape(
        self, x: TensorInfo, size_splits: TensorInfo, split_dim: TensorInfo
    ) -> Dims | list[Dims]:
        count = self.output_count
        require(size_splits.size in (count, DYNAMIC), f"it needs {count} sizes")
        if not split_dim.is_constant:
            return ti.dynamic_dims(x.rank)
        axis = ti.axis_of(split_dim.item, x.rank)
        if size_splits.elements is None:
            return ti.with_size(x.dims, axis, DYNAMIC)
        given, whole = size_splits.partial_ints, x.dims[axis]
        sizes = [DYNAMIC if size is None else size for size in given]
        require(given.count(-1) <= 1, "more than one size is -1")
        require(min(sizes, default=0) >= -1, "a size is negative")
        if whole != DYNAMIC:
            rest = whole - sum(size for size in sizes if size != DYNAMIC)
            adds_up = rest >= 0 if DYNAMIC in sizes else rest == 0
            require(adds_up, f"the sizes do not add up to {whole}")
            if sizes.count(DYNAMIC) == 1:
                sizes[sizes.index(DYNAMIC)] = rest
        return [ti.with_size(x.dims, axis, size) for size in sizes]

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return on_whole_blocks(self, offer, [0])


class Unpack(Movement):
    """Gives each slice of `x` along an axis, which goes away."""

    x: Input
    y: list[Output]
    num: int
    axis: int = 0

    def infer_shape(self, x: TensorInfo) -> Dims:
        axis = ti.axis_of(self.axis, x.rank)
        count = self.output_count
        ti.same_size(x.dims[axis], count, "the numbers of slices and outputs")
        return x.dims[:axis] + x.dims[axis + 1 :]


class StridedSliceV2(MaskedSlice):
    """Python's `begin:end:stride` along each of `axes`, by default the first ones."""

    x: Input
    begin: IndexInput
    end: IndexInput
    axes: IndexInput | None
    strides: IndexInput | None

    def infer_shape(self, x: TensorInfo, begin: TensorInfo, *others: Any) -> Dims:
        end, axes, strides = others
        masks = (name for name in self.attributes if name.endswith("_mask"))
        if any(map(self.get, masks)):
            raise ti.NotKnown("its masks are not implemented")
        shape: list[int] = list(x.dims)
        if not (begin.size >= 0 if axes is None else axes.is_constant):
            return ti.dynamic_dims(x.rank)
        sliced = ti.axes_of(range(begin.size) if axes is None else axes.ints, x.rank)

        def entries(info: TensorInfo | None) -> ti.PartialInts:
            if info is None:
                return (1,) * len(sliced)
            ti.same_size(info.size, len(sliced), "the numbers of bounds and of axes")
            return info.partial_ints if info.elements else (None,) * len(sliced)

        parts = zip(entries(begin), entries(end), entries(strides), strict=True)
        for axis, part in zip(sliced, parts, strict=True):
            size = shape[axis]
            shape[axis] = DYNAMIC if None in part else sliced_size(size, slice(*part))
        return tuple(shape)
