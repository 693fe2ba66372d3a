# pyright: reportPrivateUsage=false
"""
Lets xDSL's own patterns, and PDL's, rewrite nodes. Importing this module is enough.

`PatternRewriter.replace` wants a value for each result, and a node's control result is
one. It has no hook for an op to step in, so it is wrapped here: nodes go to the
`GraphRewriter`, and every other op takes the usual way.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import wraps

from xdsl.ir import Operation, Region, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
)

from xdsl_ge.dialects import ge

RUNNING_WALKER = ContextVar[PatternRewriterListener | None]("walker", default=None)
"""The xDSL walker whose pattern is at work, for edits that lack its rewriter."""

_stock_replace = PatternRewriter.replace
_stock_rewrite_region = PatternRewriteWalker.rewrite_region


@wraps(_stock_replace)
def _replace(
    self: PatternRewriter,
    op: Operation,
    new_ops: Operation | Sequence[Operation],
    new_results: Sequence[SSAValue | None] | None = None,
    safe_erase: bool = True,
) -> None:
    ops = [new_ops] if isinstance(new_ops, Operation) else list(new_ops)
    if new_results is None:
        new_results = ops[-1].results if ops else ()
    nodes = [new for new in ops if isinstance(new, ge.Node)]
    if (
        isinstance(op, ge.Node)
        and isinstance(op.parent_op(), ge.Graph)
        and len(nodes) == len(ops)
        and all(v is None or isinstance(v.owner, ge.Node) for v in new_results)
        and safe_erase
    ):
        # Every run loads this module, and few need the rewriter for it.
        from xdsl_ge.transforms.rewriting.stock_replacement import replace_node

        replace_node(self, op, nodes, list(new_results))
    else:
        _stock_replace(self, op, ops, new_results, safe_erase)


@wraps(_stock_rewrite_region)
def _rewrite_region(self: PatternRewriteWalker, region: Region) -> bool:
    """A walker that is not told of a removal would still visit the node."""
    token = RUNNING_WALKER.set(self._get_rewriter_listener())
    try:
        return _stock_rewrite_region(self, region)
    finally:
        RUNNING_WALKER.reset(token)


PatternRewriter.replace = _replace
PatternRewriteWalker.rewrite_region = _rewrite_region
