"""
From ONNX's images and windows to GE's. GE's layers take two or three spatial axes, so
an image with fewer gets leading ones of size 1, and loses them afterwards.
"""

from collections.abc import Sequence
from typing import Any

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.declarations import Ints
from xdsl_ge.dialects.ge.ops.nn.layer import IMAGE_FORMATS
from xdsl_ge.dialects.ge.ops.nn.window import Pads, Window
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, require
from xdsl_ge.formats.onnx.converter import OnnxOp, Value, refuse_attributes


def spatial_sizes(x: Value, count: int, *, are_used: bool = True) -> Dims:
    """Unless they `are_used`, only the rank is checked, and no size is relied on."""
    if x.shape is None:
        return (DYNAMIC,) * count
    require(x.rank == count + 2, f"x has rank {x.rank}, but should have {count + 2}")
    return x.dims[2:] if are_used else (DYNAMIC,) * count


def read_window(
    kernel_shape: Ints,
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    ceil_mode: int = 0,
    **others: object,
) -> Window:
    """From ONNX's attributes, where `pads` lists all beginnings and then all ends."""
    refuse_attributes(others)
    ones = (1,) * (count := len(kernel_shape))
    strides, dilations = strides or ones, dilations or ones
    pads = pads or (0, 0) * count
    lengths = {len(strides), len(dilations), len(pads) / 2}
    require(lengths == {count}, f"its attributes do not fit {count} spatial axes")
    require(min((*strides, *dilations, 1)) > 0, "a step is not positive")
    require(min(pads, default=0) >= 0, "pads cannot be negative")
    pairs = tuple(zip(pads[:count], pads[count:], strict=True))
    return Window(kernel_shape, strides, dilations, pairs, bool(ceil_mode))


def window_over(x: Value, auto_pad: str = "NOTSET", **given: Any) -> tuple[Window, str]:
    """`read_window` with the padding that `auto_pad` gives, and that mode itself."""
    window = read_window(**given)
    # Only SAME with a stride makes the padding depend on the image's size.
    depends = auto_pad.startswith("SAME") and max(window.strides, default=1) > 1
    sizes = spatial_sizes(x, len(window.kernel), are_used=depends)
    return window.padded(auto_pad, sizes), auto_pad


def has_dynamic_pads(window: Window) -> bool:
    return (DYNAMIC, DYNAMIC) in window.pads


def without_pads(window: Window) -> Window:
    return window._replace(pads=((0, 0),) * len(window.kernel))


def with_static_pads(
    op: OnnxOp, x: Value, window: Window, mode: str, fill: float = 0
) -> tuple[Value, Window]:
    """If `auto_pad` needs a size that only a run knows, the image is padded first."""
    if not has_dynamic_pads(window):
        return x, window
    op.require(DYNAMIC not in window.kernel, "auto_pad needs the kernel's size")
    last = op.emit("FloorMod", x.sizes() - 1, [1, 1, *window.strides])
    total = op.emit("Maximum", [0, 0, *(span - 1 for span in window.spans)] - last, 0)
    half = total / 2
    ends = (half, total - half) if mode == "SAME_UPPER" else (total - half, half)
    padded = op.onnx("Pad", x, op.concat(*ends), op.const(fill, x.dtype))
    return padded, without_pads(window)


class ImageFrame:
    """Puts images of `count` spatial axes before a GE layer that takes `rank`."""

    def __init__(self, op: OnnxOp, count: int, least: int = 2) -> None:
        op.require(count <= 3, f"GE has no layers for {count} spatial axes")
        self.op, self.rank = op, max(count, least)
        self.format = IMAGE_FORMATS[self.rank][0]
        self._added = tuple(range(2, 2 + self.rank - count))

    def lift(self, x: Value) -> Value:
        return x.unsqueeze(*self._added)

    def lower(self, y: Value) -> Value:
        return self.op.emit("Squeeze", y, axis=self._added) if self._added else y

    def spatial(self, values: Sequence[int], filler: int = 1) -> Ints:
        """An attribute with an entry for each spatial axis."""
        return *[filler] * len(self._added), *values

    def per_axis(self, values: Sequence[int], filler: int = 1) -> Ints:
        """An attribute with an entry for batch and channel too."""
        return filler, filler, *self.spatial(values, filler)

    def pads(self, pads: Pads) -> Ints:
        return *[0, 0] * len(self._added), *(pad for pair in pads for pad in pair)

    def emit(self, op_type: str, *inputs: Any, **attributes: Any) -> list[Value]:
        """Adds a layer, whose ports are all in this frame's format."""
        if "data_format" in ge.NODE_CLASSES[op_type].declared_signature().attributes:
            attributes["data_format"] = self.format
        formats = [self.format] * len(inputs)
        return self.op.emit_all(op_type, *inputs, input_formats=formats, **attributes)

    def apply(self, op_type: str, x: Value, *others: Any, **attributes: Any) -> Value:
        """The first result of a layer on `x`, with as many axes as `x`."""
        return self.lower(self.emit(op_type, self.lift(x), *others, **attributes)[0])
