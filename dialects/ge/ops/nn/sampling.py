"""Ops that move pixels in blocks, or read an image at given points."""

from typing import Any

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, OtherInput, Output
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.ops.nn.layer import Layer
from xdsl_ge.dialects.ge.ops.nn.window import Axes, Window
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require


class BlockMove(Layer, abstract=True):
    moves_elements = True

    x: Input
    y: Output
    block_size: int
    data_format: str = "NHWC"

    def rearrangement(self, shape: Dims, result: Dims) -> tuple[Dims, list[int]]:
        """The parts that `x` is cut into, and the order that the result has them in."""
        # `i` and `j` are the row and the column within a block.
        axes, is_crd = self.image_axes.format, self.attribute_or("mode", "") == "CRD"
        deep = axes.replace("C", "Cij" if is_crd else "ijC")
        wide = axes.replace("HW", "HiWj")
        old, new = (deep, wide) if isinstance(self, DepthToSpace) else (wide, deep)
        sizes = dict(zip(axes, map(min, shape, result), strict=True))
        block = self.block_size
        return tuple(sizes.get(part, block) for part in old), list(map(old.index, new))


def _divided(size: int, parts: int) -> int:
    require(parts > 0, "block_size must be positive")
    if size == DYNAMIC:
        return DYNAMIC
    require(size % parts == 0, f"a dimension of {size} is no multiple of {parts}")
    return size // parts


class BatchMove(Compute, abstract=True):
    """TensorFlow puts a pair of these around a convolution to dilate it."""

    def resized(self, batch: int, sizes: Dims, blocks: Dims, margins: Dims) -> Dims:
        """The batch and the axes that have blocks. `margins` are their sums by axis."""
        raise NotImplementedError

    def infer_shape(self, x: TensorInfo, block: TensorInfo, ends: TensorInfo) -> Dims:
        count = len(block.partial_ints)
        require(count < x.rank, f"x has no {count} axes after the batch")
        ti.same_shape(ends.dims_of_rank(2, "paddings or crops"), (count, 2))
        rest = x.dims[count + 1 :]
        if not block.is_constant:
            return ti.dynamic_dims(count + 1) + rest
        require(min(block.ints, default=1) > 0, "block_shape must be positive")
        known = ends.as_shape() if ends.size >= 0 else ti.dynamic_dims(2 * count)
        margins = tuple(map(ti.total, zip(known[::2], known[1::2], strict=True)))
        sizes = x.dims[1 : count + 1]
        return self.resized(x.dims[0], sizes, block.ints, margins) + rest


class SpaceToBatchND(BatchMove):
    """Pads, and makes an image of the pixels at each place in a block."""

    x: Input
    block_shape: IndexInput
    paddings: IndexInput
    y: Output

    def resized(self, batch: int, sizes: Dims, blocks: Dims, margins: Dims) -> Dims:
        padded = map(ti.total, zip(sizes, margins, strict=True))
        return ti.product((batch, *blocks)), *map(_divided, padded, blocks)


class BatchToSpaceND(BatchMove):
    """The inverse of SpaceToBatchND."""

    x: Input
    block_shape: IndexInput
    crops: IndexInput
    y: Output

    moves_elements = True

    def resized(self, batch: int, sizes: Dims, blocks: Dims, margins: Dims) -> Dims:
        found = [_divided(batch, ti.product(blocks))]
        for size, block, margin in zip(sizes, blocks, margins, strict=True):
            is_known = DYNAMIC not in (size, margin)
            require(not is_known or margin <= size * block, "the crops are too large")
            found.append(size * block - margin if is_known else DYNAMIC)
        return tuple(found)


class DepthToSpace(BlockMove):
    """
    Spreads channels over square blocks of pixels. In mode DCR the place in the block is
    the slower part of the channel's index, and in CRD the faster.
    """

    mode: str = "DCR"

    def infer_shape(self, x: TensorInfo) -> Dims:
        axes = self.axes_of_image(x)
        batch, channels, sizes = axes.split(x.shape)
        block = self.block_size
        require(self.mode in ("DCR", "CRD"), "mode must be DCR or CRD")
        channels = _divided(_divided(channels, block), block)
        sizes = [ti.product((size, block)) for size in sizes]
        return axes.join(batch, channels, sizes)


class SpaceToDepth(BlockMove):
    """The inverse of DepthToSpace in mode DCR."""

    def infer_shape(self, x: TensorInfo) -> Dims:
        axes = self.axes_of_image(x)
        batch, channels, sizes = axes.split(x.shape)
        block = self.block_size
        sizes = [_divided(size, block) for size in sizes]
        return axes.join(batch, ti.product((channels, block, block)), sizes)


class GridSampler(Layer, abstract=True):
    """Reads `x` at the points of `grid`, whose coordinates run from -1 to 1."""

    x: Input
    grid: OtherInput
    y: Output
    interpolation_mode: str = "bilinear"
    padding_mode: str = "zeros"
    align_corners: bool = False

    def infer_shape(self, x: TensorInfo, grid: TensorInfo) -> Dims:
        axes = self.axes_of_image(x)
        batch, channels, sizes = axes.split(x.shape)
        ti.same_size(grid.rank, len(sizes) + 2, "the ranks of grid and x")
        ti.same_size(grid.dims[-1], len(sizes), "a point's length and the spatial rank")
        batch = ti.same_size(batch, grid.dims[0], "the batch sizes of x and grid")
        return axes.join(batch, channels, grid.dims[1:-1])


class GridSampler2D(GridSampler): ...


class GridSampler3D(GridSampler):
    spatial_rank = 3

    data_format: str = "NCDHW"


class ROIAlign(Layer):
    """
    Averages each cell of a grid laid over each box, from bilinear samples. A row of
    `rois` is an image's number, then left, top, right and bottom. `roi_end_mode` 2
    counts those from the pixels' corners, and 0 from their centers.
    """

    features: Input
    rois: Input
    rois_n: IndexInput | None
    y: Output
    spatial_scale: float
    pooled_height: int
    pooled_width: int
    sample_num: int = 2
    roi_end_mode: int = 1
    pool_mode: str = "avg"

    def infer_shape(self, features: TensorInfo, rois: TensorInfo, *_: Any) -> Dims:
        axes = self.axes_of_image(features)
        cells = (self.pooled_height, self.pooled_width)
        require(min(cells) > 0, "the pooled height and width must be positive")
        count = ti.same_shape(rois.dims, (DYNAMIC, 5))[0]
        return axes.join(count, axes.split(features.shape)[1], cells)


class Col2ImV2(Layer):
    """Adds each column of `x`, a patch of all channels, to its place in an image."""

    x: Input
    output_size: IndexInput
    kernel_size: IndexInput
    y: Output
    dilation: Ints
    padding: Ints
    stride: Ints

    def window(self, kernel: Dims) -> Window:
        axes = Axes("NCHW")
        require(len(kernel) == 2 and 0 not in kernel, "kernel_size must be two sizes")
        strides = axes.per_axis(self.stride, "stride")
        dilations = axes.per_axis(self.dilation, "dilation")
        return Window(kernel, strides, dilations, axes.pads(self.padding))

    def infer_shape(
        self, x: TensorInfo, output_size: TensorInfo, kernel_size: TensorInfo
    ) -> Dims:
        sizes = ti.same_shape(output_size.as_shape(), [DYNAMIC] * 2)
        kernel = kernel_size.as_shape()
        patches = ti.product(self.window(kernel).output_sizes(sizes))
        batch, rows, _ = ti.same_shape(x.dims, (DYNAMIC, DYNAMIC, patches))
        taps = ti.product(kernel)
        return batch, DYNAMIC if taps == DYNAMIC else _divided(rows, taps), *sizes
