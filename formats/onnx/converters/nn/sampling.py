"""Ops that read an image at given places, or put patches back into one."""

from typing import Any

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts
from xdsl_ge.formats.onnx.converters.nn.images import ImageFrame, read_window


@converts("GridSample")
def grid_sample(
    op: OnnxOp,
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: str = "linear",
    padding_mode: str = "zeros",
) -> Value:
    rank = grid.rank if x.shape is None else x.rank
    op.require(rank in (4, 5), "only images and volumes are sampled")
    op.require(x.is_float, "only floats are sampled")
    modes = {"linear": "bilinear", "cubic": "bicubic"}
    mode = modes.get(mode, mode)
    op.require(mode in ("nearest", *modes.values()), f"unknown mode {mode}")
    is_known = padding_mode in ("zeros", "border", "reflection")
    op.require(is_known, f"unknown padding_mode {padding_mode}")
    return ImageFrame(op, rank - 2).apply(
        f"GridSampler{rank - 2}D",
        x,
        grid,
        interpolation_mode=mode,
        padding_mode=padding_mode,
        align_corners=bool(align_corners),
    )


@converts("AffineGrid")
def affine_grid(
    op: OnnxOp, theta: Value, size: Value, *, align_corners: int = 0
) -> Results:
    """ONNX's function body fails for a batch of 1, and gives NaN for a side of 1."""
    count = size.info.size - 2
    if count not in (2, 3):
        return op.expand(theta, size)
    matrices = theta.widened().unsqueeze(*range(1, count + 1))
    grid = op.onnx("Gather", matrices, count, axis=-1)
    for column in range(count):
        side = op.onnx("Gather", size, -1 - column)
        span = op.emit("Maximum", side - 1, 1) if align_corners else side
        points = (op.count_up_to(side) * 2 + 1 - side).cast(grid.dtype)
        points = (points / span.cast(grid.dtype)).along(grid, -2 - column)
        grid += points * op.onnx("Gather", matrices, column, axis=-1)
    return grid.cast(theta.dtype)


@converts("RoiAlign")
def roi_align(
    op: OnnxOp,
    x: Value,
    rois: Value,
    batch_indices: Value,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Value:
    op.require(mode == "avg", f"the mode {mode} is not supported")
    is_aligned = op.opset >= 16 and coordinate_transformation_mode == "half_pixel"
    # The images' numbers join the boxes, and 16-bit floats would round them.
    boxes = rois.widened()
    numbers = batch_indices.cast(boxes.dtype).unsqueeze(1)
    y = op.emit(
        "ROIAlign",
        x.widened(),
        op.concat(numbers, boxes, axis=1),
        input_formats=["NCHW"],
        spatial_scale=spatial_scale,
        pooled_height=output_height,
        pooled_width=output_width,
        sample_num=sampling_ratio,
        roi_end_mode=2 if is_aligned else 0,
    )
    return y.cast(x.dtype)


@converts("Col2Im")
def columns_to_image(op: OnnxOp, x: Value, *shapes: Value, **given: Any) -> Value:
    image_shape, block_shape = shapes
    op.require(image_shape.dims == (2,), "only two spatial axes are supported")
    window = read_window((1, 1), **given)
    before, after = zip(*window.pads, strict=True)
    op.require(before == after, "both ends of an axis need the same padding")
    sizes = image_shape.cast(DataType.INT32), block_shape.cast(DataType.INT32)
    steps = {"dilation": window.dilations, "stride": window.strides}
    return op.emit("Col2ImV2", x, *sizes, padding=before, **steps)
