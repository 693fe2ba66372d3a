"""What `GraphRewriter.add` works out by itself."""

import numpy as np
import pytest

from xdsl_ge.tools import api, kernel_api
from xdsl_ge.tools.api import ge

BLOCKED = "tensor<1x1x2x2x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 3, 2, 2]>>"


def parse(nodes):
    module = api.parse(f'ge.graph "g" {{ {nodes} ge.NetOutput(%y) }}')
    return module, api.GraphRewriter(), *next(ge.root_graphs(module)).nodes[:-1]


def test_each_step_of_a_replacement_gets_its_own_shape():
    module, rewriter, a, b, y = parse("""
      %a = ge.Data() -> tensor<2x5x3xf32>
      %b = ge.Data() -> tensor<4x3xf32>
      %y = ge.BatchMatMulV2(%a, %b) {adj_x2 = true} -> tensor<2x5x4xf32>""")
    expected = api.run(module, random_inputs=0).outputs["output_0"]

    def reshape(x, *sizes):
        shape = rewriter.constant(np.int64(sizes), at=y)
        return rewriter.add("Reshape", [x, shape], at=y)

    flat = reshape(a, -1, 3)
    product = rewriter.add(ge.MatMul, [flat, b], at=y, transpose_x2=1)
    assert [n.output_desc(0).shape for n in (flat, product)] == [(10, 3), (10, 4)]
    assert product.get("transpose_x2") is True
    rewriter.replace(y, reshape(product, 2, 5, 4))
    found = api.run(module, random_inputs=0).outputs["output_0"]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_the_op_counts_its_outputs_and_gives_their_types():
    _, rewriter, x, y = parse("""
      %x = ge.Data() -> tensor<2x3xf32>
      %y = ge.Relu(%x) -> tensor<2x3xf32>""")
    rows = rewriter.add(ge.Unpack, [x], at=y, num=2)
    assert [ge.descriptor_of(v).shape for v in rows.outputs] == [(3,), (3,)]
    assert str(rewriter.add(ge.Less, [x, x], at=y).output_desc(0)) == "2x3xi1"
    assert rewriter.add("Mine", [rows], at=y).output_desc(0) == y.output_desc(0)
    with pytest.raises(api.GeError, match=r"the new Add: .* do not broadcast"):
        rewriter.add(ge.Add, [x, rewriter.constant(np.float32([1, 2]), at=y)], at=y)


@pytest.mark.parametrize(
    ("given", "result"),
    [
        (BLOCKED, BLOCKED),
        ("tensor<?x3xf32>", "tensor<4x3xf32>"),
        ("tensor<2x3xf32>", "tensor<f32>"),
    ],
)
def test_a_replacement_keeps_what_the_old_node_knew(given, result):
    _, rewriter, _, a, y = parse(f"""
      %x = ge.Data() -> {given}
      %a = ge.Neg(%x) -> {given if "x" in result else result}
      %y = ge.Relu(%a) -> {result}""")
    before, step = y.output_desc(0), rewriter.add(ge.Abs, [a], at=y)
    assert step.output_desc(0) == a.output_desc(0)
    rewriter.replace(y, new := rewriter.add(ge.Abs, [step], at=y))
    assert new.output_desc(0) == before


def test_an_attribute_may_be_set_after_the_node_is_added():
    _, rewriter, x, y = parse("""
      %x = ge.Data() -> tensor<2x3xf32>
      %y = ge.Op<Sum>(%x) -> tensor<2x1xf32>""")
    new = rewriter.add(ge.ReduceSum, [x, rewriter.constant(np.int64([1]), at=y)], at=y)
    new.set("keep_dims", True)
    rewriter.replace(y, new)
    assert new.output_desc(0).shape == (2, 1)


def test_an_absorbed_op_without_a_class_goes_unless_others_use_it():
    _, rewriter, x, a, y = parse("""
      %x = ge.Data() -> tensor<2xf32>
      %a = ge.Op<Mine>(%x) -> tensor<2xf32>
      %y = ge.Neg(%a) -> tensor<2xf32>""")
    other = rewriter.add(ge.Abs, [a], at=y)
    assert "has other users" in rewriter.why_not_absorb(a, y)
    rewriter.erase(other)
    assert rewriter.why_not_absorb(a, y) is None
    rewriter.replace(y, rewriter.add("Fused", [x], at=y), absorbed=[a])
    assert [n.op_type for n in x.graph.nodes] == ["Data", "Fused", "NetOutput"]


def test_an_op_or_a_kernel_of_the_dialect_cannot_be_replaced():
    with pytest.raises(ValueError, match="the op Relu is defined already"):
        type("Relu", (ge.Unary,), {"__module__": __name__})
    for op in ge.Relu, ge.Neg:
        with pytest.raises(ValueError, match=r"the kernel of .* is defined already"):
            kernel_api.elementwise(op, kernel_api.ANY)(lambda x: x)
    assert ge.NODE_CLASSES["Relu"] is ge.Relu


@pytest.mark.parametrize("name", ["canonicalize", "remove-identities"])
@pytest.mark.parametrize(
    ("source", "label", "left"),
    [("%a", "", None), ("%a", '_stream_label = "s"', "Cast"), ("%x", "", "Identity")],
)
def test_an_idle_cast_has_one_fate(name, source, label, left):
    module, _, x, *_ = parse(f"""
      %x = ge.Data() -> tensor<2xf32>
      %a = ge.Abs(%x) -> tensor<2xf32>
      %y = ge.Cast({source}) {{{label}}} -> tensor<2xf32>""")
    api.run_pipeline(module, name)
    types = {node.op_type for node in x.graph.nodes}
    assert types & {"Cast", "Identity"} == {left} - {None}


@pytest.mark.parametrize(("given", "stem"), [("", "a"), ("x", "x"), ("mine", "mine")])
def test_a_replacement_that_is_read_already_gets_a_name_of_its_own(given, stem):
    """Only a node that nothing reads yet inherits the old node's name."""
    module, rewriter, x, a, b, _ = parse("""
      %x = ge.Data() -> tensor<2xf32>
      %a = ge.Abs(%x) -> tensor<2xf32>
      %b = ge.Neg(%x) -> tensor<2xf32>
      %y = ge.Add(%a, %b) -> tensor<2xf32>""")
    new = ge.Relu(given, [x.y], x.output_descs)
    b.operands = [new.y]
    rewriter.replace(a, new)
    module.verify()
    assert new.node_name.split("_")[0] == stem
