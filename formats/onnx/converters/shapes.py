"""Ops that ask for a shape, or give a tensor another one."""

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts, same_ops
from xdsl_ge.formats.onnx.values import TO_THE_END

same_ops("Expand", "Tile")


@converts("Identity")
def identity(op: OnnxOp, x: Value) -> Value:
    # PyTorch shares equal weights through an Identity, and layers ask for their values.
    y = op.emit("Identity", x)
    y.array = x.array
    return y


@converts("Shape")
def shape(op: OnnxOp, x: Value, *, start: int = 0, end: int = TO_THE_END) -> Value:
    return x.sizes(start, end)


@converts("Size")
def size(op: OnnxOp, x: Value) -> Value:
    return op.emit("Size", x, dtype=DataType.INT64)


@converts("Reshape")
def reshape(op: OnnxOp, x: Value, shape: Value, *, allowzero: int = 0) -> Value:
    """In GE a 0 copies the input's size only where `allowzero` is present and 0."""
    if allowzero or (shape.constant is not None and 0 not in shape.ints):
        return op.emit("Reshape", x, shape)
    return op.emit("Reshape", x, shape, allowzero=0)


@converts("Flatten")
def flatten(op: OnnxOp, x: Value, *, axis: int = 1) -> Value:
    return op.emit("Flatten", x, axis=axis)


@converts("Squeeze")
def squeeze(op: OnnxOp, x: Value, axes: Value | None = None) -> Value:
    if axes is not None and axes.constant is None:
        return op.emit("SqueezeV3", x, axes)
    return op.emit("Squeeze", x, axis=axes.ints if axes else ())


@converts("Unsqueeze")
def unsqueeze(op: OnnxOp, x: Value, axes: Value) -> Value:
    if axes.constant is None:
        return op.emit("UnsqueezeV3", x, axes)
    return op.emit("Unsqueeze", x, axes=axes.ints)


@converts("Transpose")
def transpose(op: OnnxOp, x: Value, *, perm: tuple[int, ...] | None = None) -> Value:
    if perm is not None:
        return op.emit("Transpose", x, perm)
    backwards = op.emit("ReverseV2", x.axes_from(0), [0])
    return op.emit("Transpose", x, backwards.folded())


@converts("DepthToSpace", "SpaceToDepth")
def move_blocks(op: OnnxOp, x: Value, *, blocksize: int, mode: str = "DCR") -> Results:
    layout = {"input_formats": ["NCHW"], "data_format": "NCHW"}
    if op.type == "DepthToSpace":
        return op.emit(op.type, x, block_size=blocksize, mode=mode, **layout)
    if mode != "DCR":
        return op.expand(x)
    return op.emit(op.type, x, block_size=blocksize, **layout)
