"""Ops that make, reshape, cut, join and index tensors, and lists of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.ge.arrays import read_as, to_weights
from xdsl_ge.dialects.ge.tensor_info import implemented
from xdsl_ge.formats.onnx.reading import Unsupported, type_code
from xdsl_ge.formats.onnx.writing.body import Operand, Tensor, constant, from_weights
from xdsl_ge.formats.onnx.writing.spellings.definition import Speller, alike, spells

_END, _INT64 = 2**63 - 1, DataType.INT64

alike("Range Shape Size")
alike("BroadcastTo", "Expand")
alike("ConcatD ConcatV2D", "Concat", "axis=concat_dim")
alike("Flatten", "Flatten", "axis")
alike("GatherNd", "GatherND")
alike("NonMaxSuppressionV6", "NonMaxSuppression", "center_point_box")
alike("ScatterElements", "ScatterElements", "axis reduction")
alike("SqueezeV3", "Squeeze")
alike("TensorScatterUpdate", "ScatterND")
alike("UnsqueezeV3", "Unsqueeze")

_COPIES = "Identity IdentityN MemcpyAsync MemcpyAddrAsync TensorMove EnsureShape"
_FORMULAS: dict[str, Callable[[Speller, *tuple[Tensor, ...]], Any]] = {
    _COPIES: lambda o, *x: [o("Identity", each) for each in x],
    "Concat": lambda o, *x: o("Concat", *x[1:], axis=x[0].info.item),
    "ConcatV2": lambda o, *x: o("Concat", *x[:-1], axis=x[-1].info.item),
    "OnesLike": lambda o, *x: o("Expand", constant(1, x[0].dtype), o("Shape", *x)),
    "Rank": lambda o, *x: o("Size", o("Shape", *x)),
    "ShapeN": lambda o, *x: [o("Shape", each) for each in x],
    "Where": lambda o, *x: o("Transpose", o("NonZero", *x), perm=(1, 0)),
    "ZerosLike": lambda o, *x: o("Expand", constant(0, x[0].dtype), o("Shape", *x)),
    # A list is the stack of its items.
    "TensorListFromTensor TensorListStack": lambda o, *x: o("Identity", x[0]),
    "TensorListGetItem TensorListGather": lambda o, *x: o("Gather", *x[:2]),
    "TensorListLength": lambda o, *x: o("Gather", o("Shape", *x), 0),
}
for _types, _formula in _FORMULAS.items():
    spells(_types)(_formula)


@spells("TensorListReserve")
def reserve(o: Speller, item_shape: Tensor, count: Tensor) -> Tensor:
    """Items of unknown shape are single zeros, until one is set."""
    sizes = item_shape.ints if _is_at_least(item_shape, 0) else [1]
    shape = o.fold("Concat", o.cast(o.vector(count), _INT64), sizes, axis=0)
    return fill(o, shape, constant(0, o["element_dtype"]))


@spells("TensorListSetItem")
def set_item(o: Speller, items: Tensor, index: Tensor, item: Tensor) -> Tensor:
    rows = o("Expand", o("Flatten", items), o.vector(o("Size", item)))
    rows = o("ScatterND", rows, o("Reshape", index, [1, 1]), o("Flatten", item, axis=0))
    return o("Reshape", rows, o("Concat", [0], o("Shape", item), axis=0))


@spells("Const Constant")
def weights(o: Speller) -> Tensor:
    if (found := o.node.weights) is None:
        raise Unsupported("its weights are not in the file; dump with DUMP_GE_GRAPH=1")
    if (desc := o.node.output_desc(0)).stored[:2] != found.desc.stored[:2]:
        found = to_weights(read_as(found.to_numpy(), desc))
    return from_weights(found)


@spells("Fill")
def fill(o: Speller, shape: Tensor, value: Tensor) -> Tensor:
    if (array := value.constant) is None or array.dtype.kind not in "biuf":
        return o("Expand", o.scalar(value), shape)
    y = o("ConstantOfShape", shape, value=to_weights(array.reshape(1)))
    y.info = y.info._replace(dtype=value.dtype)
    return y


@spells("RandomUniform RandomStandardNormal")
def draw(o: Speller, shape: Tensor) -> Tensor:
    """The reader keeps the bits of ONNX's float seed, and marks that by `seed2`."""
    seed = float(np.int64(o["seed"]).astype(np.int32).view(np.float32))
    seed = seed if o["seed2"] == 1 else o["seed"] + o["seed2"] or None
    op_type, code = o.type.replace("Standard", ""), type_code(o["dtype"])
    if shape.info.is_constant:
        return o(op_type, shape=shape.ints, dtype=code, seed=seed)
    return o(f"{op_type}Like", o("ConstantOfShape", shape), dtype=code, seed=seed)


@spells("OneHot")
def one_hot(o: Speller, x: Tensor, depth: Tensor, on: Tensor, off: Tensor) -> Tensor:
    """ONNX's own counts a negative index from the end, and GE's leaves it out."""
    places = o("Range", 0, o.cast(o.scalar(depth), _INT64), 1)
    places = o.along(places, 0 if o["axis"] == -1 else x.rank - o["axis"])
    indices = o("Unsqueeze", o.cast(x, _INT64), [o["axis"]])
    return o("Where", o("Equal", indices, places), on, off)


@spells("Reshape")
def reshape(o: Speller, x: Tensor, shape: Tensor | None) -> Tensor:
    if (o["axis"], o["num_axes"]) != (0, -1) or shape is None:
        sizes = o.node.output_desc(0).shape
        implemented(sum(min(n, 0) for n in sizes) >= -1, "this form for dynamic sizes")
        shape = constant(sizes)
    # Before opset 14 a 0 always copies a size. That differs only for an empty tensor.
    has_zero = 0 in shape.ints if shape.info.is_constant else o.opset >= 14
    allows_zero = o["allowzero"] and has_zero
    return o("Reshape", x, o.vector(shape), allowzero=allows_zero or None)


def as_line(x: Tensor) -> Tensor | None:
    """The tensor that became `x` by a new axis 2, as the reader lifts a 1-D image."""
    if x.op is None or x.op.type != "Unsqueeze":
        return None
    line, *axes = x.op.inputs
    listed = axes[0].info.elements if axes and axes[0] else x.op.attributes["axes"]
    return line if tuple(listed or ()) == (2,) else None


@spells("Squeeze")
def squeeze(o: Speller, x: Tensor) -> Tensor:
    line = o["axis"] == (2,) and x.op and x.op.is_helper and as_line(x)
    return line or o("Squeeze", x, o["axis"] or None)


@spells("Unsqueeze ExpandDims")
def unsqueeze(o: Speller, x: Tensor, axes: Tensor) -> Tensor:
    return o("Unsqueeze", x, o.vector(axes)) if axes.info.size else x


@spells("Transpose TransposeD")
def transpose(o: Speller, x: Tensor, perm: Tensor) -> Tensor:
    order = [axis % len(perm.ints) for axis in perm.ints]
    return o("Transpose", x, perm=order) if order else x


@spells("Pack")
def stack(o: Speller, *inputs: Tensor) -> Tensor:
    axis = o["axis"]
    return o("Concat", *(o("Unsqueeze", x, [axis]) for x in inputs), axis=axis)


@spells("Unpack")
def unstack(o: Speller, x: Tensor) -> list[Tensor]:
    return [o("Gather", x, i, axis=o["axis"]) for i in range(o.node.output_count)]


@spells("Split")
def split(o: Speller, axis: Tensor, x: Tensor) -> list[Tensor]:
    count = o.node.output_count
    options = {"axis": axis.info.item, "num_outputs": count if o.opset >= 18 else None}
    return o.add("Split", [x], options, count)


@spells("SplitV")
def split_in_sizes(o: Speller, x: Tensor, sizes: Tensor, axis: Tensor) -> list[Tensor]:
    if not _is_at_least(sizes := o.cast(sizes, _INT64), 0):
        # The sum counts the -1 that stands for the rest.
        total = o("Add", o("ReduceSum", sizes), 1)
        rest = o("Sub", _sizes(o, x, axis.ints), total)
        sizes = o("Where", o("Less", sizes, 0), rest, sizes)
    return o.add("Split", [x, sizes], {"axis": axis.info.item}, o.node.output_count)


def _is_at_least(x: Tensor, least: int) -> bool:
    return x.info.is_constant and min(x.ints, default=least) >= least


def _sizes(o: Speller, x: Tensor, axes: Operand) -> Tensor:
    is_static = x.info.shape is not None and -1 not in x.info.shape
    return o.fold("Gather", x.info.dims if is_static else o("Shape", x), axes)


@spells("Slice SliceD")
def box(o: Speller, x: Tensor, offsets: Tensor, size: Tensor) -> Tensor:
    offsets, size = o.cast(offsets, _INT64), o.cast(size, _INT64)
    ends = o.fold("Where", o.fold("Less", size, 0), _END, o.fold("Add", offsets, size))
    return o("Slice", x, offsets, ends)


@spells("StridedSliceV2")
def python_slice(o: Speller, x: Tensor, *bounds: Any) -> Tensor:
    wide: list[Any] = [each and o.cast(each, _INT64) for each in (*bounds, None, None)]
    begin, end, axes, steps = wide[:4]
    if steps and not (_is_at_least(steps, 1) or _is_at_least(begin, -1)):
        # Backwards from before the first element, ONNX would give that element.
        sizes = _sizes(o, x, axes or range(len(begin.info.partial_ints)))
        is_before = o.fold("Less", o.fold("Add", o.fold("Min", begin, 0), sizes), 0)
        emptied = o.fold("Where", o.fold("Less", steps, 0), 0, end)
        end = o.fold("Where", is_before, emptied, end)
    return o("Slice", x, begin, end, axes, steps)


@spells("StridedSlice StridedSliceD")
def subscript(
    o: Speller, x: Tensor, begin: Tensor, end: Tensor, strides: Tensor
) -> Tensor:
    """Slices first, then drops axes from the back, and then adds the new ones."""
    numbers = range(len(steps := strides.ints))
    entries = o.node.subscript(numbers, numbers, steps)
    begin, end = o.cast(begin, _INT64), o.cast(end, _INT64)
    bounds = o.fold("Concat", begin, end, [_END, -_END, 0, -1], axis=0)
    parts: list[tuple[int, int, int, int]] = []
    axis, dropped, added = 0, dict[int, int](), list[int]()
    for i, entry in enumerate(entries):
        if entry is ...:
            axis += x.rank - sum(isinstance(e, slice | int) for e in entries)
        elif entry is None:
            added.append(axis - len(dropped) + len(added))
        elif isinstance(entry, int):
            dropped[axis] = i
        elif (entry.start, entry.stop, steps[i]) != (None, None, 1):
            start = -2 + (steps[i] < 0) if entry.start is None else i
            stop = -4 + (steps[i] < 0) if entry.stop is None else len(steps) + i
            parts.append((start, stop, axis, steps[i]))
        axis += isinstance(entry, slice | int)
    if parts:
        starts, stops, *others = map(constant, zip(*parts, strict=True))
        picked = (o.fold("Gather", bounds, places) for places in (starts, stops))
        x = python_slice(o, x, *picked, *others)
    for axis, i in reversed(dropped.items()):
        x = o("Gather", x, o.fold("Gather", bounds, i), axis=axis)
    return o("Unsqueeze", x, added) if added else x


@spells("ReverseV2")
def reverse(o: Speller, x: Tensor, axes: Tensor) -> Tensor:
    back = [-1] * len(axes.ints)
    return o("Slice", x, back, [-_END] * len(back), axes.ints, back) if back else x


@spells("ReverseSequence")
def reverse_sequence(o: Speller, x: Tensor, lengths: Tensor) -> Tensor:
    axes = o.given("time_axis=seq_dim batch_axis=batch_dim")
    implemented({*axes.values()} == {0, 1}, "a sequence beyond the first two axes")
    return o("ReverseSequence", x, lengths, **axes)


def _befores_and_afters(o: Speller, pairs: Tensor) -> Tensor:
    pairs = o.fold("Reshape", o.cast(pairs, _INT64), [-1, 2])
    return o.fold("Transpose", pairs, perm=(1, 0))


@spells("Pad PadV2 PadV3 MirrorPad")
def pad(o: Speller, x: Tensor, pads: Tensor, value: Tensor | None) -> Tensor:
    mode: Any = (o["mode"] or "constant").lower().replace("circular", "wrap")
    if o["paddings_contiguous"] is not False:
        pads = _befores_and_afters(o, pads)
    if mode != "symmetric" and (mode != "wrap" or o.opset >= 19):
        return o("Pad", x, o.vector(pads), value and o.scalar(value), mode=mode)
    sizes, pairs = x.info.dims, np.reshape(pads.ints, (2, -1)).T
    for axis in np.flatnonzero(pairs.any(1)).tolist():
        implemented(min(sizes[axis], *pairs[axis]) >= 0, f"the mode {mode} here")
        x = o("Gather", x, np.pad(np.arange(sizes[axis]), pairs[axis], mode), axis=axis)
    return x


@spells("SpaceToBatchND BatchToSpaceND")
def move_batch(o: Speller, x: Tensor, block: Tensor, margins: Tensor) -> Tensor:
    """With batch and channel swapped, these are SpaceToDepth and its inverse."""
    size, *others = block.ints
    implemented(others == [size] and x.rank == 4, "a block that is no square")
    order = [0, 0, 1, 0, 2, 2, 3, 2]
    margins = o.vector(_befores_and_afters(o, margins))
    pads = o.fold("Mul", o.fold("Gather", margins, order), [0, 1, 1, 0] * 2)
    if o.type == "SpaceToBatchND":
        x = o.permuted(o("Pad", x, pads), (3, 0, 1, 2))
        return o.permuted(o("SpaceToDepth", x, blocksize=size), (1, 2, 3, 0))
    x = o("DepthToSpace", o.permuted(x, (3, 0, 1, 2)), blocksize=size)
    return o("Pad", o.permuted(x, (1, 2, 3, 0)), o.fold("Mul", pads, -1))


@spells("Gather GatherV2")
def gather(o: Speller, x: Tensor, indices: Tensor, axis: Tensor | None) -> Tensor:
    if not (batch := o["batch_dims"]):
        return o("Gather", x, indices, axis=axis.info.item if axis else 0)
    batch += indices.rank * (batch < 0)
    implemented(not axis or axis.info.item % x.rank == batch, "this axis with a batch")
    return o("GatherND", x, o.along(indices, 1), batch_dims=batch)
