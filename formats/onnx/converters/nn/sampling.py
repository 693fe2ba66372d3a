"""Ops that read an image at given places, or put patches back into one."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts
from xdsl_ge.formats.onnx.converters.nn.images import ImageFrame, read_window
from xdsl_ge.formats.onnx.converters.steps import widened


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
    op.require(x.rank in (4, 5), "only images and volumes are sampled")
    op.require(x.is_float, "only floats are sampled")
    modes = {"linear": "bilinear", "cubic": "bicubic"}
    mode = modes.get(mode, mode)
    op.require(mode in ("nearest", *modes.values()), f"unknown mode {mode}")
    is_known = padding_mode in ("zeros", "border", "reflection")
    op.require(is_known, f"unknown padding_mode {padding_mode}")
    return ImageFrame.around(op, x.rank - 2).apply(
        f"GridSampler{x.rank - 2}D",
        x,
        grid,
        interpolation_mode=mode,
        padding_mode=padding_mode,
        align_corners=bool(align_corners),
    )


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
    boxes = widened(rois)
    numbers = op.emit("Unsqueeze", batch_indices.cast(boxes.dtype), axes=(1,))
    (y,) = op.emit_all(
        "ROIAlign",
        widened(x),
        op.onnx("Concat", numbers, boxes, axis=1),
        input_formats=["NCHW"],
        spatial_scale=spatial_scale,
        pooled_height=output_height,
        pooled_width=output_width,
        sample_num=sampling_ratio,
        roi_end_mode=2 if is_aligned else 0,
    )
    return y.cast(x.dtype)


@converts("Col2Im")
def columns_to_image(
    op: OnnxOp,
    x: Value,
    image_shape: Value,
    block_shape: Value,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Value:
    op.require(image_shape.dims == (2,), "only two spatial axes are supported")
    window = read_window((1, 1), strides, dilations, pads)
    op.require(pads[:2] == pads[2:], "both ends of an axis need the same padding")
    return op.emit(
        "Col2ImV2",
        x,
        image_shape.cast(DataType.INT32),
        block_shape.cast(DataType.INT32),
        dilation=window.dilations,
        padding=pads[:2] or (0, 0),
        stride=window.strides,
    )
