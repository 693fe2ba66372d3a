"""Removes the views that keep a shape, and makes one Reshape of a chain of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.origins import inherit_origins
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims
from xdsl_ge.transforms.rewriting.conditions import (
    is_unread,
    remove_idle,
    why_not_bypass,
    why_not_merge,
    why_not_plain,
)
from xdsl_ge.transforms.rewriting.constants import constant_ints, index_vector
from xdsl_ge.transforms.rewriting.nodes import own_buffer
from xdsl_ge.transforms.rewriting.patterns import PatternPass, pattern
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter
from xdsl_ge.transforms.simplify.axes import axis_map

report = Reporter("merge-reshapes")


def follows_from_size(shape: Dims) -> bool:
    """Whether a Reshape can be given the shape as a constant, with at most one -1."""
    return shape != UNRANKED and shape.count(DYNAMIC) <= 1 and 0 not in shape


def replace_moves(
    moves: Sequence[ge.Node], op: type[ge.Node], how: SSAValue, rewriter: GraphRewriter
) -> ge.Node:
    """Makes one `op` of a chain. `how` is its second input: a shape or an order."""
    first, last = moves[0], moves[-1]
    inputs, outputs = [first.data_operands[0], how], [own_buffer(last.output_desc(0))]
    new = rewriter.add(op, inputs, outputs, at=last, input_descs=[first.input_desc(0)])
    inherit_origins(new, last)
    rewriter.replace(last, new, absorbed=moves[:-1])
    return new


def replace_by_reshape(moves: Sequence[ge.Node], rewriter: GraphRewriter) -> None:
    """For a chain whose result has a shape that `follows_from_size`."""
    rewriter.rely_on_sizes((last := moves[-1]).graph)
    shape = index_vector(rewriter, last.output_desc(0).shape, last, "shape")
    replace_moves(moves, ge.Reshape, shape, rewriter)


def _gives_back(views: Sequence[ge.Node], rewriter: GraphRewriter) -> bool:
    """Whether the views, each reading the one before, end in the shape they began."""
    shape = views[0].input_desc(0).shape
    if shape != views[-1].output_desc(0).shape or shape == UNRANKED:
        return False
    if DYNAMIC not in shape or follows_from_size(shape):
        return True
    # Dynamic dimensions may trade sizes, unless each is known to keep its place.
    axes: Sequence[int | None] = range(len(shape))
    for view in views:
        if (step := axis_map(view, rewriter)) is None:
            return False
        axes = [None if axis is None else axes[axis] for axis in step]
    is_in_place = (axis == i or shape[i] == 1 for i, axis in enumerate(axes))
    return len(axes) == len(shape) and all(is_in_place)


def _own_shape(node: ge.Node, rewriter: GraphRewriter) -> SSAValue | None:
    """The shape input of a Reshape, if it means the same whatever shape `x` has."""
    if not node.acts_as(ge.Reshape):
        return None
    reshape = node.as_op(ge.Reshape)
    may_copy = not reshape.allowzero and 0 in (constant_ints(rewriter, node, 1) or [0])
    is_whole = (reshape.axis, reshape.num_axes) == (0, -1)
    is_plain = is_whole and not may_copy and not node.reshapes_input(1)
    return node.input(1) if is_plain else None


@pattern(ge.View)
def remove_idle_view(node: ge.Node, rewriter: GraphRewriter) -> None:
    graph, is_idle = node.graph, _gives_back([node], rewriter)
    if is_idle and remove_idle(node, rewriter, report, why_not_plain(node)):
        rewriter.rely_on_sizes(graph)


@pattern(ge.View)
def merge_views(node: ge.Node, rewriter: GraphRewriter) -> None:
    inner = ge.producer(node.data_operands[0])
    if is_unread(node) or not inner.acts_as(ge.View) or inner is node:
        return
    pair, name = [inner, node], quote(inner.node_name)
    if reason := why_not_merge(rewriter, inner, node):
        report.remark(node, f"not merged with {name}: {reason}")
    elif _gives_back(pair, rewriter) and not why_not_bypass(rewriter, node, [inner]):
        report.remark(node, f"removed: it undoes {name}")
        rewriter.rely_on_sizes(node.graph)
        rewriter.bypass(node, through=[inner], may_copy=False)
    elif shape := _own_shape(node, rewriter):
        report.remark(node, f"merged with {name}")
        new = replace_moves(pair, ge.Reshape, shape, rewriter)
        if "allowzero" in node.attributes:
            new.attributes["allowzero"] = node.attributes["allowzero"]
    elif follows_from_size(node.output_desc(0).shape):
        report.remark(node, f"merged with {name}")
        replace_by_reshape(pair, rewriter)
    else:
        report.remark(node, f"not merged with {name}: no constant can give its shape")


@dataclass(frozen=True)
class MergeReshapesPass(PatternPass):
    """Remove idle reshapes and squeezes, and merge chains of them."""

    name = "merge-reshapes"
    needs_shapes = True
    patterns = remove_idle_view, merge_views
