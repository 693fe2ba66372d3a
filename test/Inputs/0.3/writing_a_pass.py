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


from xdsl_ge.tools import api

module = api.parse("""
ge.graph "main" {
  %x = ge.Data() -> tensor<2xf32>
  %ready = ge.NoOp "ready"() -> !ge.control
  %a = ge.Neg(%x) after(%ready) -> tensor<2xf32>
  %b = ge.Neg(%a) -> tensor<2xf32>
  %y = ge.Relu(%b) -> tensor<2xf32>
  ge.NetOutput(%y)
}""")
api.run_pipeline(module, [DoubleNegPass()])
assert 'ge.Relu "y"(%x) after(%ready)' in api.to_text(module)


module = api.parse("""
ge.graph "main" {
  %x = ge.Data() -> tensor<2xf32>
  %d = ge.Sub(%x, %x) -> tensor<2xf32>
  ge.NetOutput(%d)
}""")
rewriter = api.GraphRewriter()
for node in next(ge.root_graphs(module)).all_nodes():
    if node.acts_as(ge.Sub):
        x, y = node.inputs
        minus = rewriter.add(ge.Neg, [y], at=node)
        rewriter.replace(node, rewriter.add(ge.Add, [x, minus], at=node))
assert 'ge.Add "d"(%x, %d_Neg)' in api.to_text(module)


module = api.load("examples/double_neg/double_neg.mlir")
checked = api.check_passes(module, [DoubleNegPass()])
assert checked.verdict == "accepted", checked.passes["double-neg"].reason
