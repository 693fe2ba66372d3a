"""Convolutions, pools, norms and resizes. ONNX's all have their channels first."""

import math
from typing import Any

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.ops.nn.window import Window
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, implemented
from xdsl_ge.formats.onnx.writing.body import Tensor, constant
from xdsl_ge.formats.onnx.writing.spellings.definition import Speller, spells
from xdsl_ge.formats.onnx.writing.spellings.tensors import as_line


def _layer(o: Speller, op_type: str, x: Tensor, *others: Any, **given: Any) -> Tensor:
    if isinstance(o.node, ge.ChannelNorm):
        channel = o.node.channel_axis(x.rank)
        order = 0, channel, *(axis for axis in range(1, x.rank) if axis != channel)
    else:
        order = o.node.image_axes.order
    y = o(op_type, o.permuted(x, order), *others, **given)
    return o.permuted(y, np.argsort(order).tolist())


def _slide(o: Speller, op_type: str, window: Window, *x: Any, **given: Any) -> Tensor:
    """A layer that the reader gave an image of one row gets its 1-D form back."""
    is_step = o.node.node_name == f"{original_names(o.node)[0]}/{o.type}"
    is_flat = (window.kernel[0], window.strides[0], window.pads[0]) == (1, 1, (0, 0))
    line = is_step and is_flat and o.node.image_axes.format == "NCHW" and as_line(x[0])
    lists = {"strides": window.strides, **given.pop("lists", {})}
    if DYNAMIC not in window.kernel:
        lists["kernel_shape"] = window.kernel
    if max(window.dilations) > 1:
        lists["dilations"] = window.dilations
    given |= {key: values[bool(line) :] for key, values in lists.items()}
    pads = np.transpose(window.pads[bool(line) :]).ravel().tolist()
    if DYNAMIC in pads:
        is_lower = o.node.get("auto_pad") == "SAME_LOWER"
        pads, given["auto_pad"] = None, "SAME_LOWER" if is_lower else "SAME_UPPER"
    given |= {"pads": pads, "ceil_mode": window.ceil_mode or None}
    if not line:
        return _layer(o, op_type, *x, **given)
    filters = [as_line(w) or o.fold("Squeeze", w, [2]) for w in x[1:2]]
    return o("Unsqueeze", o(op_type, line, *filters, *x[2:], **given), [2])


@spells("Conv2D Conv3D DepthwiseConv2D")
def convolution(o: Speller, x: Tensor, w: Tensor, bias: Tensor | None) -> Tensor:
    node: ge.ForwardConvolution = o.node
    _, channels, sizes = node.image_axes.split(x.info.shape)
    groups, outputs = node.grouping(channels, w.info.shape)
    kernel, order = node.filter_axes.split(w.info.shape)[2], node.filter_axes.order
    if isinstance(node, ge.DepthwiseConv2D):
        implemented(min(groups, outputs, *kernel) > 0, "a filter of unknown shape")
        w = o.permuted(w, (order[1], order[0], *order[2:]))
        w = o.fold("Reshape", w, (outputs, 1, *kernel))
    else:
        w = o.permuted(w, order)
    bias = bias and o.vector(bias if x.dtype.is_integer else o.cast(bias, x.dtype))
    return _slide(o, "Conv", node.window(sizes, kernel), x, w, bias, group=groups)


@spells("Conv2DTranspose Conv3DTranspose Conv2DBackpropInput Deconvolution")
def transposed_convolution(o: Speller, *inputs: Any) -> Tensor:
    node: ge.TransposedConvolution = o.node
    x, w = inputs[node.image_port], inputs[node.filter_port]
    bias, offset, *_ = *inputs[max(node.image_port, node.filter_port) + 1 :], None, None
    implemented(offset is None, "the input offset_w")
    axes, kernel = node.image_axes, node.filter_axes.split(w.info.shape)[2]
    counts, result = axes.split(x.info.shape)[2], node.output_desc(0).shape
    sizes = axes.split(None if result == UNRANKED else result)[2]
    window = node.window(sizes, kernel)
    if DYNAMIC in (*sizes, *counts, *kernel):
        is_sized = node.image_port and any(inputs[0].ints)
        implemented(not is_sized and "SAME" not in node.padding_mode, "a dynamic size")
        extras = axes.split(o["output_padding"] or [0] * len(axes.format))[2]
    else:
        extras = np.subtract(sizes, window.input_sizes(counts)).tolist()
    inputs = x, o.permuted(w, node.filter_axes.order), bias and o.cast(bias, x.dtype)
    lists = {"output_padding": extras} if any(extras) else {}
    return _slide(o, "ConvTranspose", window, *inputs, group=o["groups"], lists=lists)


@spells("MaxPool MaxPoolV3 MaxPool3D AvgPool AvgPoolV2 AvgPool3D Pooling")
@spells("MaxPoolWithArgmaxV1 MaxPoolWithArgmaxV3 MaxPool3DWithArgmaxV2")
def pool(o: Speller, x: Tensor) -> Tensor:
    node: ge.Pool = o.node
    op_type = "AveragePool" if node.is_average else "MaxPool"
    if node.is_global and not node.divisor:
        return _layer(o, f"Global{op_type}", x)
    window = node.window(sizes := node.image_axes.split(x.info.shape)[2])
    if window.ceil_mode and DYNAMIC not in sizes:
        pads = window.covering_pads(sizes)
        # Before opset 22, ONNX's shape rule counts a window that starts past the data.
        if node.divisor or (pads == window.pads and o.opset < 22):
            window = window._replace(pads=pads, ceil_mode=False)
    counts = bool(node.counts_padding or node.divisor) if node.is_average else None
    y = _slide(o, op_type, window, x, count_include_pad=counts)
    if not node.divisor:
        return y
    implemented(not window.ceil_mode and DYNAMIC not in window.kernel, "a dynamic size")
    return o("Mul", y, math.prod(window.kernel) / node.divisor)


def _of_one_type(o: Speller, *inputs: Tensor) -> list[Tensor]:
    """GE's norms take float32 parameters for 16-bit data."""
    dtype = max((x.dtype for x in inputs), key=lambda dtype: dtype.bits or 0)
    return [o.cast(x, dtype) for x in inputs]


@spells("BatchNorm BatchNorm3D BNInfer InstanceNorm")
def channel_norm(o: Speller, *inputs: Tensor) -> Tensor:
    implemented(not o["is_training"], "training")
    op_type = "Instance" if o.type == "InstanceNorm" else "Batch"
    is_mixed = op_type == "Batch" and o.opset >= 15
    x, *parameters = inputs if is_mixed else _of_one_type(o, *inputs)
    vectors = map(o.vector, parameters)
    return _layer(o, f"{op_type}Normalization", x, *vectors, epsilon=o["epsilon"])


@spells("GroupNorm")
def group_norm(o: Speller, *inputs: Tensor) -> Tensor:
    """As PyTorch exports it, since atc has no parser for GroupNormalization."""
    (x, gamma, beta), count = _of_one_type(o, *inputs), o["num_groups"]
    implemented(o.node.channel_axis(x.rank) == 1, "an image with its channels last")
    y = o("Reshape", x, [0, count, -1])
    y = o("InstanceNormalization", y, [1] * count, [0] * count, epsilon=o["eps"])
    y = o("Mul", o("Reshape", y, o("Shape", x)), o.along(gamma, x.rank - 2))
    return o("Add", y, o.along(beta, x.rank - 2))


@spells("LRN")
def local_response_norm(o: Speller, x: Tensor) -> Tensor:
    size, given = 2 * o["depth_radius"] + 1, o.given("beta bias")
    return _layer(o, "LRN", x, size=size, alpha=o["alpha"] * size, **given)


@spells("LayerNorm LayerNormV3 LayerNormV4 RmsNorm")
def layer_norm(o: Speller, x: Tensor, *others: Any) -> list[Tensor]:
    is_rms, epsilon = o.type == "RmsNorm", o["epsilon"]
    axis = -max(others[0].rank, 1) if is_rms else o["begin_norm_axis"]
    if o.type == "LayerNormV4":
        axis, others = -len(others[0].info.partial_ints), others[1:]
    gamma, beta, *_ = *others, None, None
    axes = range(axis, 0 if axis < 0 else x.rank)
    is_plain = not is_rms and not any(y.uses for y in o.node.outputs[1:])
    fits = all(p.dtype is x.dtype and p.rank == len(axes) for p in others if p)
    if is_plain and fits and gamma and o.opset >= 17:
        return [o("LayerNormalization", x, gamma, beta, axis=axis, epsilon=epsilon)]
    mean = o("ReduceMean", x := o.widened(x), axes)
    x = x if is_rms else o("Sub", x, mean)
    variance = o("ReduceMean", o("Mul", x, x), axes)
    y = o("Div", x, deviation := o("Sqrt", o("Add", variance, epsilon)))
    y = o("Mul", y, o.cast(gamma, x.dtype)) if gamma else y
    y = o("Add", y, o.cast(beta, x.dtype)) if beta else y
    spread = variance if o.type == "LayerNorm" else o("Reciprocal", deviation)
    return [y, spread] if is_rms else [y, mean, spread]


@spells("CommonLSTM CommonGRU")
def recurrent(o: Speller, *inputs: Tensor | None) -> list[Tensor]:
    given = o.given(" ".join(o.node.signature.attributes))
    given["clip"] = o["clip"] if o["clip"] >= 0 else None
    return o.add(o.type.removeprefix("Common"), inputs, given, o.node.output_count)


@spells("DepthToSpace SpaceToDepth")
def move_blocks(o: Speller, x: Tensor) -> Tensor:
    return _layer(o, o.type, x, **o.given("blocksize=block_size mode"))


@spells("GridSampler2D GridSampler3D")
def grid_sample(o: Speller, x: Tensor, grid: Tensor) -> Tensor:
    implemented(o.opset >= 20 or o.node.spatial_rank == 2, "a volume before opset 20")
    mode = o["interpolation_mode"].removeprefix("bi" if o.opset >= 20 else "")
    given = o.given("padding_mode align_corners")
    return _layer(o, "GridSample", x, grid, mode=mode, **given)


@spells("ROIAlign")
def roi_align(o: Speller, x: Tensor, rois: Tensor) -> Tensor:
    implemented(o["roi_end_mode"] in (0, 2 * (o.opset >= 16)), "this roi_end_mode")
    given = o.given("output_height=pooled_height output_width=pooled_width")
    if o.opset >= 16:
        points = "half_pixel" if o["roi_end_mode"] else "output_half_pixel"
        given["coordinate_transformation_mode"] = points
    given |= o.given("sampling_ratio=sample_num spatial_scale")
    images = o.cast(o("Gather", rois, 0, axis=1), ge.DataType.INT64)
    return _layer(o, "RoiAlign", x, o("Slice", rois, [1], [5], [1]), images, **given)


def _absent(o: Speller) -> Tensor | None:
    implemented(o.opset >= 11, "a resize before opset 11")
    return constant((), ge.DataType.FLOAT) if o.opset < 13 else None


@spells("Resize")
def resize(o: Speller, x: Tensor, roi: Any, scales: Any, sizes: Any) -> Tensor:
    inputs = roi, scales, sizes
    roi, scales, sizes = (v if v and v.info.size else None for v in inputs)
    given, absent = o.given(" ".join(o.node.signature.attributes)), _absent(o)
    return o("Resize", x, roi or absent, absent if sizes else scales, sizes, **given)


@spells("ResizeNearestNeighborV2 ResizeBilinearV2")
def resize_image(o: Speller, x: Tensor, size: Tensor) -> Tensor:
    is_nearest, axes = "Nearest" in o.type, o.node.image_axes
    points = "half_pixel" if o["half_pixel_centers"] else "asymmetric"
    points = "align_corners" if o["align_corners"] else points
    given = {
        "mode": "nearest" if is_nearest else "linear",
        "coordinate_transformation_mode": points,
        "nearest_mode": "floor" if points == "asymmetric" else "round_prefer_ceil",
    }
    if DYNAMIC in (kept := axes.split(x.info.shape)[:2]):
        kept = o("Gather", o("Shape", x), axes.order[:2])
    sizes = o.fold("Concat", kept, o.cast(size, ge.DataType.INT64), axis=0)
    x = x if is_nearest or not x.dtype.is_integer else o.cast(x, ge.DataType.FLOAT)
    return _layer(o, "Resize", x, _absent(o), _absent(o), sizes, **given)
