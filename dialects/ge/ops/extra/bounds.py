"""Ops that move a tensor's bounds along some axes: they cut, pad or turn it round."""

from typing import Any

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.ops.slicing import sliced_size, strided_in_blocks, strides_at
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import (
    DYNAMIC,
    Dims,
    NotKnown,
    PartialInts,
    TensorInfo,
    axes_of,
    dynamic_dims,
    require,
    same_size,
)


class StridedSliceV2(Compute):
    """Python's `begin:end:stride` along each of `axes`, by default the first ones."""

    x: Input
    begin: IndexInput
    end: IndexInput
    axes: IndexInput | None
    strides: IndexInput | None
    y: Output
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    moves_elements = True

    def infer_shape(
        self,
        x: TensorInfo,
        begin: TensorInfo,
        end: TensorInfo,
        axes: TensorInfo | None,
        strides: TensorInfo | None,
    ) -> Dims:
        masks = (name for name in self.attributes if name.endswith("_mask"))
        if any(map(self.get, masks)):
            raise NotKnown("its masks are not implemented")
        shape: list[int] = list(x.dims)
        if not (begin.size >= 0 if axes is None else axes.is_constant):
            return dynamic_dims(x.rank)
        sliced = axes_of(range(begin.size) if axes is None else axes.ints, x.rank)

        def entries(info: TensorInfo | None) -> PartialInts:
            if info is None:
                return (1,) * len(sliced)
            same_size(info.size, len(sliced), "the numbers of bounds and of axes")
            return info.partial_ints if info.elements else (None,) * len(sliced)

        parts = zip(entries(begin), entries(end), entries(strides), strict=True)
        for axis, part in zip(sliced, parts, strict=True):
            is_known = None not in part
            shape[axis] = (
                sliced_size(shape[axis], slice(*part)) if is_known else DYNAMIC
            )
        return tuple(shape)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return strided_in_blocks(self, strides_at(self, 4, offer), offer)


class PadV3(Compute):
    """
    Pads each axis, or cuts it where the amount is negative. `paddings` holds the two
    amounts of each axis in turn, or else first all those before and then all after.
    """

    x: Input
    paddings: IndexInput
    constant_values: Input | None
    y: Output
    mode: str = "constant"
    paddings_contiguous: bool = True

    def pairs(self, amounts: Any) -> list[tuple[Any, Any]]:
        """The amounts before and after each axis."""
        if self.paddings_contiguous:
            return list(zip(amounts[::2], amounts[1::2], strict=True))
        half = len(amounts) // 2
        return list(zip(amounts[:half], amounts[half:], strict=True))

    def infer_shape(self, x: TensorInfo, paddings: TensorInfo, *_: Any) -> Dims:
        shape = x.dims if paddings.size < 0 else x.dims_of_rank(paddings.size // 2, "x")
        same_size(
            paddings.size, 2 * len(shape), "the paddings' count and twice the rank"
        )
        if paddings.elements is None:
            return dynamic_dims(len(shape))
        result: list[int] = []
        for size, pair in zip(shape, self.pairs(paddings.partial_ints), strict=True):
            is_known = size != DYNAMIC and None not in pair
            require(not is_known or size + sum(pair) >= 0, f"{size} cannot lose {pair}")
            result.append(size + sum(pair) if is_known else DYNAMIC)
        return tuple(result)


class ReverseSequence(Compute):
    """Reverses the first `seq_lengths[i]` steps of each sequence `i` in a batch."""

    x: Input
    seq_lengths: IndexInput
    y: Output
    seq_dim: int
    batch_dim: int = 0

    moves_elements = True

    def infer_shape(self, x: TensorInfo, seq_lengths: TensorInfo) -> Dims:
        _, batch = axes_of([self.seq_dim, self.batch_dim], x.rank)
        (count,) = seq_lengths.dims_of_rank(1, "seq_lengths")
        same_size(x.dims[batch], count, "the numbers of sequences and of lengths")
        return x.dims
