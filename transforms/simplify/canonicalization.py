"""What `canonicalize` does to a TransData or a Cast whose result is its input again."""

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from xdsl_ge.analysis import conversions
from xdsl_ge.analysis.sharing import Sharing, Usage, is_ordinary
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.edits import make_copy, replace_value

report = Reporter("canonicalize")


def _sharing_for(rewriter: PatternRewriter) -> Sharing:
    # xDSL gives a pattern no state for a run, but it makes a rewriter for each sweep.
    return vars(rewriter).setdefault("ge_sharing", Sharing())


def _why_it_stays(node: ge.Conversion) -> str | None:
    if node.control_inputs or node.control_successors:
        return "it has control edges"
    if not node.results[0].uses:
        return "its value may be a result of the graph"
    return must_stay(node)


def _why_a_copy(sharing: Sharing, source: SSAValue, result: SSAValue) -> str | None:
    """A conversion also gives its value a buffer. This says why that matters, if so."""
    if sharing.may_be_overwritten(source):
        return "its input may be overwritten"
    usage = sharing.usage(result)
    if not usage:
        return None
    if usage != Usage.MODEL_OUTPUT:
        return "a consumer needs a buffer of its own"
    if is_ordinary(sharing.origin(source)):
        return None
    return "its input cannot live in the caller's output buffer"


def _why_two_buffers(
    sharing: Sharing, first: ge.Conversion, last: ge.Conversion
) -> str | None:
    """In a loop the two ends may be one buffer, which no single copy can bridge."""
    is_shared = sharing.usage(last.results[0]) & (Usage.REUSED | Usage.PLACED)
    if is_shared and sharing.may_be_overwritten(first.operands[0]):
        return "its output may share a buffer with the pair's input"
    return None


def _bypass(
    rewriter: PatternRewriter, first: ge.Conversion, last: ge.Conversion, reason: str
) -> None:
    """Gives the consumers of `last` the input of `first`, which may be `last` too."""
    source, result = first.operands[0], last.results[0]
    if source is result:
        return  # A cycle of conversions has no input to give.
    sharing = _sharing_for(rewriter)
    if need := _why_a_copy(sharing, source, result):
        report.remark(last, f"replaced by a plain copy: {reason}, but {need}")
        copy = make_copy(ge.Identity, last.node_name, [source])
        if "_stream_label" in last.attributes:
            copy.attributes["_stream_label"] = last.attributes["_stream_label"]
        copy.source = last.source
        source = rewriter.insert(copy).results[0]
    else:
        report.remark(last, f"removed: {reason}")
        sharing.note_replaced(result, source)
    for edge in ge.consumers(result):
        rewriter.notify_op_modified(edge.node)
    replace_value(result, source)
    rewriter.erase(last)


class RemoveIdleConversion(RewritePattern):
    """A conversion to what the tensor already is."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, node: ge.Conversion, rewriter: PatternRewriter, /
    ) -> None:
        if not conversions.changes_nothing(node):
            return
        if reason := _why_it_stays(node):
            report.remark(node, f"kept although it changes nothing: {reason}")
            return
        _bypass(rewriter, node, node, "it changes nothing")


class RemoveInversePair(RewritePattern):
    """A conversion that exactly undoes the one before it."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, node: ge.Conversion, rewriter: PatternRewriter, /
    ) -> None:
        first = ge.producer(node.operands[0])
        if not isinstance(first, ge.Conversion) or not conversions.leads_back(
            first, node
        ):
            return
        name = quote(first.node_name)
        if reason := conversions.why_no_inverse(first, node):
            report.remark(node, f"kept, as it does not undo {name} exactly: {reason}")
            return
        waits = f"{name} has control inputs" if first.control_inputs else None
        reason = _why_it_stays(node) or waits or must_stay(first)
        if reason := reason or _why_two_buffers(_sharing_for(rewriter), first, node):
            report.remark(node, f"kept although it undoes {name}: {reason}")
            return
        _bypass(rewriter, first, node, f"it undoes {name}")
        # Without a NetOutput, nothing else would remove it: it would pass for a result.
        if not any(result.uses for result in first.results):
            report.remark(first, f"removed: {quote(node.node_name)} undid it")
            rewriter.erase(first)


PATTERNS = (RemoveIdleConversion(), RemoveInversePair())
