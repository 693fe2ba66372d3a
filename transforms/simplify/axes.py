"""Where a view or a transposition puts the axes of its input."""

from contextlib import suppress
from itertools import count

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, axes_of, product
from xdsl_ge.transforms.rewriting.constants import constant_ints
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

AxisMap = tuple[int | None, ...]
"""For each axis of a result, the input's axis that it is, or None for a new 1."""

_SQUEEZES = ge.Squeeze, ge.SqueezeV3
_UNSQUEEZES = ge.Unsqueeze, ge.UnsqueezeV3, ge.ExpandDims


def _listed(node: ge.Node, name: str, rewriter: GraphRewriter) -> ge.Ints | None:
    """An op has its list of axes either as this attribute or as its input 1."""
    if name in node.signature.attributes:
        return node.attribute(name)
    return constant_ints(rewriter, node, 1)


def permutation(node: ge.Node, rewriter: GraphRewriter) -> ge.Ints | None:
    """That of a Transposition, counted from the front, if it is constant and valid."""
    with suppress(ge.OpError):  # `check-ops` says what is wrong with it.
        perm = _listed(node, "perm", rewriter)
        return perm and axes_of(perm, len(perm))


def axis_map(node: ge.Node, rewriter: GraphRewriter) -> AxisMap | None:
    """For a view that only adds or removes axes of size 1, whatever the other sizes."""
    shape = node.input_desc(0).shape
    if shape == UNRANKED or not node.acts_as(*_SQUEEZES, *_UNSQUEEZES):
        return None
    with suppress(ge.OpError):
        axes = _listed(node, "axis" if node.acts_as(ge.Squeeze) else "axes", rewriter)
        if not axes:
            return None
        if node.acts_as(*_SQUEEZES):
            ones = axes_of(axes, len(shape))
            return tuple(axis for axis in range(len(shape)) if axis not in ones)
        ones, kept = axes_of(axes, rank := len(shape) + len(axes)), count()
        return tuple(None if axis in ones else next(kept) for axis in range(rank))


def axis_after(node: ge.Node, axis: int, rewriter: GraphRewriter) -> int | None:
    """Which axis of the result an axis of the input becomes, if it stays whole."""
    is_transposition = node.acts_as(ge.Transposition)
    order = (permutation if is_transposition else axis_map)(node, rewriter)
    if order is not None and axis in order:
        return order.index(axis)
    old, new = node.input_desc(0).shape, node.output_desc(0).shape
    if is_transposition or UNRANKED in (old, new):
        return None
    # The number of elements stays, so either side of the axis settles its place.
    before, after = product(old[:axis]), product(old[axis + 1 :])
    for place, size in enumerate(new):
        is_in_place = (
            before == product(new[:place]) != DYNAMIC
            or after == product(new[place + 1 :]) != DYNAMIC
        )
        if size == old[axis] != DYNAMIC and is_in_place:
            return place
    return None
