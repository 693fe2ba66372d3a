from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.universe import Universe

from xdsl_ge.tools.api import Reporter, ge, replace_value

report = Reporter("double-neg")


class SkipDoubleNeg(RewritePattern):
    def match_and_rewrite(self, op, rewriter, /):
        inner = ge.producer(op.input(0)) if isinstance(op, ge.Neg) else None
        if not isinstance(inner, ge.Neg):
            return
        if op.control_inputs or inner.control_inputs:
            report.remark(op, "kept: it has to wait for another node")
            return
        replace_value(op.outputs[0], inner.input(0))
        report.remark(op, "skipped: it undoes the Neg before it")


class DoubleNegPass(ModulePass):
    """Read x in place of Neg(Neg(x))."""

    name = "double-neg"

    def apply(self, ctx, op):
        PatternRewriteWalker(SkipDoubleNeg()).rewrite_module(op)


UNIVERSE = Universe(all_passes={"double-neg": lambda: DoubleNegPass})
