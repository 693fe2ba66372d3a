"""Ops that change how a tensor is stored."""

from functools import partial

import numpy as np

from xdsl_ge.analysis.edge_shapes import fits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.tensor_info import (
    require,
)
from xdsl_ge.interpreters import layouts
from xdsl_ge.interpreters.arrays import Array, ge_type, numpy_type, read_as
from xdsl_ge.interpreters.kernels.checks import (
    reserve,
)
from xdsl_ge.interpreters.kernels.definition import kernel, map_elements
from xdsl_ge.interpreters.kernels.element_types import (
    ANY,
    BOOL,
    COMPLEX,
    HALVES,
    INTEGERS,
    NUMBERS,
    widened,
)


@kernel(ge.Cast, ANY, has_axes=False)
def cast(
    x: Array,
    *,
    dst_type: ge.DataType,
) -> Array:
    target = dst_type
    reserve(x.shape, numpy_type(target))
    if ge_type(x.dtype) is target:
        return x
    return map_elements(partial(_convert, target), x)


def _convert(target: ge.DataType, x: Array) -> Array:
    source = ge_type(x.dtype)
    if source not in NUMBERS | BOOL:
        x = x.astype(np.float32)
    if target in BOOL:
        return x != 0
    if source in COMPLEX and target not in COMPLEX:
        x = np.real(x)
    if target in INTEGERS and source not in INTEGERS | BOOL:
        return _truncate(widened(x), target)
    if target in HALVES or target not in NUMBERS:
        # TensorFlow reaches the narrow types by way of float32, and so rounds twice.
        x = x.astype(np.float32, copy=False)
    return x.astype(numpy_type(target))


def _truncate(x: Array, target: ge.DataType) -> Array:
    """
    C++ leaves a float out of range undefined, and numpy leaves it to the host. On any
    host we do as x86 does: it becomes the lowest int32 or int64, which then wraps.
    """
    dtype = numpy_type(target)
    wide = np.dtype(np.int32 if np.can_cast(dtype, np.int32) else np.int64)
    lowest = np.iinfo(wide).min
    result = x.astype(wide)
    if lowest < x.min(initial=0) and x.max(initial=0) < -float(lowest):
        return result.astype(dtype, copy=False)
    result = np.where(np.abs(x) < -float(lowest), result, lowest).astype(dtype)
    if target is ge.DataType.UINT64:
        return np.where((x >= 0) & (x < 2.0**64), x.astype(dtype), result)
    return result


@kernel(ge.Bitcast, NUMBERS | BOOL)
def bitcast(x: Array, *, type: ge.DataType) -> Array:
    """A wider element takes up the last axis, and a narrower one adds an axis."""
    target = type
    require(target in NUMBERS, f"bits cannot be cast to {target}")
    old, new, shape = x.itemsize, numpy_type(target).itemsize, x.shape
    if old < new:
        require(
            shape[-1:] == (new // old,),
            f"the last dimension must be {new // old} to make {target}",
        )
        shape = shape[:-1]
    elif old > new:
        shape = (*shape, old // new)
    return read_as(x, ge.Descriptor.plain(target, shape))


@kernel(ge.TransData, ANY, has_axes=False)
def trans_data(
    x: Array, *, node: ge.Node, src_format: str, dst_format: str, groups: int
) -> Array:
    given, wanted = node.input_desc(0), node.output_desc(0)
    source, target = _format(src_format, given), _format(dst_format, wanted)
    groups = _groups(groups, source, target)
    if source.name == target.name:
        result = x
    elif target.name in layouts.BLOCKED_LAYOUTS and _is_plain(source):
        layout = _layout(target, wanted.shape, x, groups)
        reserve(layout.stored_shape(x.shape, source.name), x.dtype)
        result = layout.pack(x, source.name)
    elif source.name in layouts.BLOCKED_LAYOUTS and _is_plain(target):
        require(
            wanted.element_count is not None,
            "the output's shape must be known, to tell the data from the padding",
        )
        result = _layout(source, x.shape, x, groups).unpack(
            x, wanted.shape, target.name
        )
    elif {source.name, target.name} <= set(layouts.PLAIN_ORDERS):
        result = layouts.reorder(x, source.name, target.name)
    else:
        raise ge.OpError(f"{source} to {target} is not implemented")
    require(
        fits(result.shape, wanted.shape),
        f"it gives the shape {list(result.shape)}, but its output is {wanted}",
    )
    return result


def _is_plain(format: ge.Format) -> bool:
    return format.name in ("ND", *layouts.PLAIN_ORDERS)


def _format(attribute: str, desc: ge.Descriptor) -> ge.Format:
    """The attribute names the format, and the descriptor may add to that."""
    named = ge.Format.from_string(attribute)
    if desc.format.name == named.name:
        return desc.format._replace(sub=desc.format.sub or named.sub)
    require(
        desc.format.name == "ND" or (named.name == "ND" and _is_plain(desc.format)),
        f"an attribute says {quote(attribute)}, but the descriptor {desc.format}",
    )
    return named


def _groups(attribute: int, source: ge.Format, target: ge.Format) -> int:
    require(attribute > 0, f"groups must be positive, not {attribute}")
    filters = [format for format in (source, target) if format.name == "FRACTAL_Z"]
    found = {attribute, *(format.sub for format in filters)} - {0, 1}
    require(len(found) <= 1, f"the group counts {sorted(found)} disagree")
    require(len(filters) == 1 or not found, "groups are implemented only for FRACTAL_Z")
    return max(found, default=1)


def _layout(
    format: ge.Format, stored: tuple[int, ...], x: Array, groups: int
) -> layouts.BlockedLayout:
    """With the block sizes of the stored shape, or else the usual ones."""
    rows, c0 = stored[-2:] if len(stored) >= 4 else (-1, -1)
    if c0 <= 0:
        c0 = format.c0 or max(16, 256 // (ge_type(x.dtype).bits or 8))
    if rows <= 0:
        rows = c0 if format.name == "FRACTAL_ZZ" else 16
    return layouts.BLOCKED_LAYOUTS[format.name](c0, rows, groups)
