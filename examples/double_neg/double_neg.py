from xdsl.universe import Universe

from xdsl_ge.tools.api import PatternPass, Reporter, ge, pattern

report = Reporter("double-neg")


@pattern(ge.Neg)
def skip_double_neg(node, rewriter):
    inner = ge.producer(node.input(0))
    if not inner.acts_as(ge.Neg):
        return
    if reason := rewriter.why_not_absorb(inner, node):
        report.remark(node, f"kept: {reason}")
        return
    report.remark(node, "removed: it undoes the Neg before it")
    rewriter.bypass(node, through=[inner])


class DoubleNegPass(PatternPass):
    """Read x in place of Neg(Neg(x))."""

    name = "double-neg"
    patterns = (skip_double_neg,)


UNIVERSE = Universe(all_passes={"double-neg": lambda: DoubleNegPass})
