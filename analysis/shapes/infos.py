"""From descriptors and weights to what a shape rule knows, and how two such combine."""

import struct
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.tensor_info import (
    DYNAMIC,
    MAX_KNOWN_ELEMENTS,
    Dims,
    Element,
    TensorInfo,
    either_shape,
    may_be_equal,
)

_UNDEFINED = ge.DataType.UNDEFINED

_STRUCT_CODES = dict[str, str](
    zip(
        "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64".split()
        + "float16 float32 float64".split(),
        "?bBhHiIqQefd",
        strict=True,
    )
)


def has_elements(dtype: ge.DataType) -> bool:
    """Whether inference follows the values of tensors of this type."""
    return dtype.numpy_name in _STRUCT_CODES


def is_small(info: TensorInfo) -> bool:
    """Whether the shape is static, and of so few elements that they can be followed."""
    return 0 <= info.size <= MAX_KNOWN_ELEMENTS and DYNAMIC not in info.dims


def info_of(desc: ge.Descriptor) -> TensorInfo:
    shape = None if desc.origin_shape == UNRANKED else desc.origin_shape
    origin = desc.origin_format.name
    if origin == "ND" and not desc.is_converted:
        origin = desc.format.name
    return TensorInfo(desc.dtype, shape, origin)


def elements_of(weights: ge.Weights) -> tuple[Element, ...] | None:
    desc = weights.desc
    count, code = desc.element_count, _STRUCT_CODES.get(desc.dtype.numpy_name or "")
    if not count or count > MAX_KNOWN_ELEMENTS or not code or desc.is_converted:
        return None
    return struct.unpack(f"<{count}{code}", weights.to_bytes())


def shapes_agree(first: Dims | None, second: Dims | None) -> bool:
    """Whether one tensor can have both shapes."""
    return (
        first == second
        or first is None
        or second is None
        or may_be_equal(first, second)
    )


def agree(first: TensorInfo, second: TensorInfo) -> bool:
    dtypes = first.dtype, second.dtype
    is_same_type = dtypes[0] is dtypes[1] or _UNDEFINED in dtypes
    return is_same_type and shapes_agree(first.shape, second.shape)


def meet(found: TensorInfo, declared: TensorInfo) -> TensorInfo:
    """What holds if both do. They must `agree`."""
    if found.shape == declared.shape and found.dtype is declared.dtype:
        return found
    shape = declared.shape if found.shape is None else found.shape
    if shape is not None and declared.shape is not None:
        shape = tuple(map(max, shape, declared.shape))
    dtype = declared.dtype if found.dtype is _UNDEFINED else found.dtype
    return found._replace(dtype=dtype, shape=shape)


def join(first: TensorInfo, second: TensorInfo) -> TensorInfo:
    """What holds whichever of the two a value is."""
    if first == second:
        return first
    if _UNDEFINED in (first.dtype, second.dtype):
        dtype = _UNDEFINED
    elif (dtype := first.dtype) is not second.dtype:
        raise ge.OpError(f"it is {first.dtype} one way and {second.dtype} another")
    a, b = first.shape, second.shape
    elements = None
    if first.elements and second.elements and a == b:
        pairs = zip(first.elements, second.elements, strict=True)
        elements = known_or_none(tuple(x if x == y else None for x, y in pairs))
    origin = first.format if first.format == second.format else "ND"
    items = first.items and second.items and first.items.join(second.items)
    return TensorInfo(dtype, either_shape(a, b), origin, elements, items)


def known_or_none(elements: tuple[Element, ...]) -> tuple[Element, ...] | None:
    return None if elements.count(None) == len(elements) else elements


def describe(info: TensorInfo) -> str:
    """As a descriptor is written in messages: `2x?xf32`."""
    return str(plain_descriptor(info._replace(format="ND")))


def plain_descriptor(info: TensorInfo) -> ge.Descriptor:
    shape = UNRANKED if info.shape is None else info.shape
    return ge.Descriptor.plain(info.dtype, shape, ge.Format(info.format))


class Known(NamedTuple):
    """What inference has found out about a value."""

    info: TensorInfo
    is_stale: bool = False
    """Whether the descriptors downstream are out of date."""
    follows_fault: bool = False
    """Whether a node that its rule refuses may come before it."""
    guards: int = 0
    """How many Switches decide whether the value is computed."""


def either(choices: Sequence[Known]) -> Known:
    """
    A value that is one of several. A device may run what our rule refuses, so a choice
    that follows a fault is not ruled out: it may have any shape.
    """
    sound = [x for x in choices if not x.follows_fault]
    first, follows_fault = (sound or choices)[0], len(sound) < len(choices)
    info = reduce(join, (x.info for x in sound[1:]), first.info)
    return Known(
        TensorInfo(info.dtype) if follows_fault else info,
        any(x.is_stale for x in choices),
        follows_fault,
        first.guards,
    )


def next_iteration(current: Known, result: Known, what: str) -> Known:
    """What a loop variable can be in any iteration. As in GE, its rank may change."""
    before, after = current.info, result.info
    try:
        joined = either([current, result])
    except ge.OpError:
        raise ge.OpError(
            f"{what} is {describe(before)} in one iteration and {describe(after)} "
            "in the next, but must keep its element type"
        ) from None
    # The body's descriptors may hold for the first iteration alone.
    if not shapes_agree(before.shape, after.shape):
        return joined._replace(is_stale=True)
    return joined
