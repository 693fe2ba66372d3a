"""Makes one transposition of a chain, and none of one that moves no element."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.transforms.rewriting.conditions import (
    is_unread,
    remove_idle,
    why_not_bypass,
    why_not_merge,
    why_not_plain,
)
from xdsl_ge.transforms.rewriting.constants import index_vector
from xdsl_ge.transforms.rewriting.patterns import PatternPass, pattern
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter
from xdsl_ge.transforms.simplify.axes import permutation
from xdsl_ge.transforms.simplify.merge_reshapes import (
    follows_from_size,
    replace_by_reshape,
    replace_moves,
)

report = Reporter("merge-transposes")


def _is_ascending(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


@pattern(ge.Transposition)
def merge_transposes(node: ge.Node, rewriter: GraphRewriter) -> None:
    inner = ge.producer(node.data_operands[0])
    if is_unread(node) or not inner.acts_as(ge.Transposition) or inner is node:
        return
    first, second = permutation(inner, rewriter), permutation(node, rewriter)
    name = quote(inner.node_name)
    if first is None or second is None or len(first) != len(second):
        report.remark(node, f"not merged with {name}: a permutation is not known")
        return
    order = [first[axis] for axis in second]
    if reason := why_not_merge(rewriter, inner, node):
        report.remark(node, f"not merged with {name}: {reason}")
    elif _is_ascending(order) and not why_not_bypass(rewriter, node, [inner]):
        report.remark(node, f"removed: it undoes {name}")
        rewriter.bypass(node, through=[inner], may_copy=False)
    else:
        report.remark(node, f"merged with {name}")
        perm = index_vector(rewriter, order, node, "perm")
        replace_moves([inner, node], ge.Transpose, perm, rewriter)


@pattern(ge.Transposition)
def remove_idle_transpose(node: ge.Node, rewriter: GraphRewriter) -> None:
    """Moving only axes of size 1 leaves every element where it is."""
    order, shape = permutation(node, rewriter), node.output_desc(0).shape
    if order is None or is_unread(node):
        return
    if _is_ascending(order):
        remove_idle(node, rewriter, report, why_not_plain(node))
        return
    if len(shape) != len(order) or not follows_from_size(shape):
        return
    if not _is_ascending([a for a, n in zip(order, shape, strict=True) if n != 1]):
        return
    # A Reshape shares its input's buffer, just as if the node were gone.
    if reason := why_not_plain(node) or why_not_bypass(rewriter, node):
        report.remark(node, f"kept although it moves no element: {reason}")
    else:
        report.remark(node, "became a Reshape: it only moves axes of size 1")
        replace_by_reshape([node], rewriter)


@dataclass(frozen=True)
class MergeTransposesPass(PatternPass):
    """Remove idle transposes, and merge chains of them."""

    name = "merge-transposes"
    needs_shapes = True
    patterns = merge_transposes, remove_idle_transpose
