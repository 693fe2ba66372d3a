"""What `canonicalize` does to a TransData or a Cast whose result is its input again."""

from functools import partial

from xdsl_ge.analysis import conversions
from xdsl_ge.analysis.aliasing.sharing import Usage
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.rewriting.conditions import (
    remove_if_idle_conversion,
    why_it_is_needed,
)
from xdsl_ge.transforms.rewriting.patterns import pattern
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("canonicalize")


def _why_the_pair_stays(
    rewriter: GraphRewriter, first: ge.Node, last: ge.Node
) -> str | None:
    name, source, sharing = quote(first.node_name), first.operands[0], rewriter.sharing
    if first.control_inputs:
        return f"{name} has control inputs"
    if last.control_inputs or last.control_successors:
        return "it has control edges"
    if not last.results[0].uses:
        return "its value may be a result of the graph"
    if reason := why_it_is_needed(rewriter, last, [first]) or must_stay(first):
        return reason
    # Whatever else follows the first conversion may go on to change its input.
    is_followed = first.control or first.results[0].has_more_than_one_use()
    if is_followed and sharing.may_be_overwritten(source):
        return f"the input of {name} may have changed by then"
    if sharing.may_be_assigned(first.results[0]):
        return f"another node writes into the output of {name}"
    # In a loop the two ends may be one buffer, which no single copy can bridge.
    is_shared = sharing.usage(last.results[0]) & (Usage.REUSED | Usage.PLACED)
    if is_shared and sharing.may_be_overwritten(source):
        return "its output may share a buffer with the pair's input"
    return None


remove_idle_conversion = pattern(ge.Conversion)(
    partial(remove_if_idle_conversion, report=report)
)


@pattern(ge.Conversion)
def remove_inverse_pair(node: ge.Node, rewriter: GraphRewriter) -> None:
    """A conversion that exactly undoes the one before it."""
    first = ge.producer(node.operands[0])
    if not first.acts_as(ge.Conversion):
        return
    pair = first.as_op(ge.Conversion), node.as_op(ge.Conversion)
    name = quote(first.node_name)
    if not conversions.leads_back(*pair):
        return
    if reason := conversions.why_no_inverse(*pair):
        report.remark(node, f"kept, as it does not undo {name} exactly: {reason}")
    elif reason := _why_the_pair_stays(rewriter, first, node):
        report.remark(node, f"kept although it undoes {name}: {reason}")
    else:
        undoes = f"it undoes {name}"
        if need := rewriter.why_copy(node, first.operands[0]):
            report.remark(node, f"replaced by a plain copy: {undoes}, but {need}")
        else:
            report.remark(node, f"removed: {undoes}")
        if first.results[0].has_one_use() and not first.control:
            report.remark(first, f"removed: {quote(node.node_name)} undid it")
        rewriter.bypass(node, through=[first])


PATTERNS = (remove_idle_conversion, remove_inverse_pair)
