"""The marks, names and nodes that an edit carries along, and those that it leaves."""

import pytest
from edited_graphs import Edited, sources, waits
from xdsl.dialects.test import TestOp as ForeignOp
from xdsl.rewriter import InsertPoint

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.marks import INNER_STEP, KEEP_DTYPE, SPECIALIZED_SHAPE
from xdsl_ge.transforms.rewriting.rewriter import (
    GraphRewriter,
    current_rewriter,
    running,
)

STEPS = """
%x = ge.Data() -> F
%step = ge.Abs(%x) {_inner_step = true, _keep_dtype = 1} -> F
%other = ge.Sin(%step) {_inner_step = true} -> F
%last = ge.Neg(%other) -> F
ge.NetOutput(%last)
"""


def test_a_part_of_a_nodes_work_has_its_marks():
    g = Edited(STEPS)
    part = g.rewriter.add(ge.Cos, [g.x], at=g.step)
    assert {INNER_STEP, KEEP_DTYPE} <= part.attributes.keys()


def test_an_inner_step_stays_one_until_its_value_leaves_the_op():
    g = Edited(STEPS)
    g.rewriter.replace(g.other, g.step.outputs[0])
    assert g.step.is_marked(INNER_STEP)
    g.rewriter.replace(g.last, g.step.outputs[0])
    assert not g.step.is_marked(INNER_STEP)


def test_the_sizes_that_a_rewrite_relies_on_are_recorded():
    g = Edited(STEPS)
    g.rewriter.rely_on_sizes(g.root)
    assert g.x.get(SPECIALIZED_SHAPE) == (2,)


def test_a_new_node_has_as_many_outputs_as_its_op_or_its_caller_says():
    g = Edited("%x = ge.Data() -> F\n%a, %b, %c = ge.Op<Three>(%x) -> (F, F, F)")
    added = (
        g.rewriter.add(ge.Identity, [g.x, g.x], at=g.x),
        g.rewriter.add("Vendor", [g.x], 2, at=g.a),
        g.rewriter.add("Vendor", [g.x], at=g.a),
        g.rewriter.add(ge.Merge, [g.x], at=g.a),
    )
    assert [node.output_count for node in added] == [2, 2, 3, 2]


def test_a_node_whose_inputs_do_not_fit_is_taken_out_again():
    g = Edited("%x = ge.Data() -> F\n%y = ge.Data() -> tensor<3xf32>")
    with pytest.raises(GeError, match="the new Add"):
        g.rewriter.add(ge.Add, [g.x, g.y], at=g.y)
    assert g.names() == "x y"


def test_but_not_while_an_attribute_could_make_them_fit():
    g = Edited("%x = ge.Data() -> tensor<2x3xf32>")
    g.rewriter.add(ge.MatMul, [g.x, g.x], at=g.x, name="product")
    assert g.names() == "product x"


@pytest.mark.parametrize(
    ("inner", "left"),
    [
        ("ge.Op<Vendor>(%a)", "x y out"),
        ('ge.FrameworkOp(%a) {original_type = "Vendor"}', "x y out"),
        ("ge.Op<Vendor>(%a) {_cannot_be_deleted = true}", "x a inner y out"),
        ("ge.Identity(%a)", "x a inner y out"),
    ],
)
def test_an_absorbed_node_goes_with_its_producers_unless_it_has_a_purpose(inner, left):
    g = Edited(f"""
        %x = ge.Data() -> F
        %a = ge.Abs(%x) -> F
        %inner = {inner} -> F
        %y = ge.Neg(%inner) -> F
        ge.NetOutput "out"(%y)
    """)
    g.rewriter.replace(g.y, g.rewriter.add(ge.Sin, [g.x], at=g.y), absorbed=[g.inner])
    assert g.names() == left


def test_nor_does_it_go_while_another_node_reads_it():
    g = Edited("""
        %x = ge.Data() -> F
        %inner = ge.Op<Vendor>(%x) -> F
        %y = ge.Neg(%inner) -> F
        ge.NetOutput "out"(%y, %inner)
    """)
    g.rewriter.replace(g.y, g.rewriter.add(ge.Sin, [g.x], at=g.y), absorbed=[g.inner])
    assert g.names() == "x inner y out"


@pytest.mark.parametrize("inner", ["const(1.0)", "ge.Identity(%x)"])
def test_a_constant_or_a_copy_may_be_absorbed_by_one_of_its_readers(inner):
    g = Edited(f"""
        %x = ge.Data() -> F
        %inner = {inner} -> F
        %y = ge.Neg(%inner) -> F
        ge.NetOutput(%y, %inner)
    """)
    assert g.rewriter.why_not_absorb(g.inner, g.y) is None


def test_a_caller_may_know_that_a_bypass_needs_no_copy():
    g = Edited('%x = ge.Data() -> F\n%c = ge.Identity(%x) -> F\nge.NetOutput "out"(%c)')
    g.rewriter.bypass(g.c, may_copy=False)
    assert sources(g.out) == "x"


def test_an_unread_output_needs_no_gate_for_the_waits_of_its_node():
    g = Edited("""
        %x = ge.Data() -> F
        %first = ge.NoOp() -> !ge.control
        %a, %b = ge.Op<Two>(%x) after(%first) -> (F, F)
        %y = ge.Neg(%a) -> F
    """)
    g.rewriter.replace(g.a, [g.x.outputs[0], None])
    assert (g.names(), waits(g.y)) == ("x first y", "first")


def test_a_clone_gives_no_name_to_a_subgraph_that_had_none():
    g = Edited('ge.Op<Vendor> "holder"() {ge.graph "" {}}')
    assert g.rewriter.clone(g.holder).subgraphs[0].graph_name == ""


def test_a_rewriter_is_current_only_while_it_runs():
    rewriter = GraphRewriter()
    with running(lambda: rewriter):
        assert current_rewriter() is rewriter
    assert current_rewriter() is not rewriter


def test_a_switch_gets_no_gate_if_nothing_waited_for_the_node_that_it_replaces():
    g = Edited("""
        %x = ge.Data() -> F
        %p = ge.Data() -> B
        %no, %yes = ge.Switch "s"(%x, %p) -> (F, F)
        %y = ge.Neg(%yes) -> F
        ge.NetOutput "out"(%y)
    """)
    g.rewriter.replace(g.y, g.s.outputs[1])
    assert g.names() == "x p s out"


def test_a_value_keeps_its_own_name_when_it_replaces_another():
    g = Edited(STEPS)
    g.step.outputs[0].name_hint = "own"
    g.rewriter.replace(g.other, g.step.outputs[0])
    assert g.step.outputs[0].name_hint == "own"


def test_a_reader_of_unknown_shape_stays_so_if_its_value_keeps_the_shape():
    g = Edited(STEPS.replace("Neg(%other)", "Neg(%other) : (F as tensor<?xf32>)"))
    g.rewriter.replace_uses(g.other.outputs[0], g.x.outputs[0])
    assert g.last.input_desc(0).shape == (-1,)


def test_a_new_node_is_not_described_as_the_old_if_its_outputs_change_places():
    g = Edited("""
        %x = ge.Data() -> F
        %a, %b = ge.Op<Two>(%x) -> (tensor<3xf32>, tensor<5xf32>)
    """)
    new = g.rewriter.add("Vendor", [g.x], 2, at=g.x)
    before = new.output_desc(0)
    g.rewriter.replace(g.a, new.outputs[::-1])
    assert new.output_desc(0) == before


def test_a_pattern_may_insert_an_op_of_another_dialect():
    g = Edited(STEPS)
    stock = GraphRewriter.over(g.rewriter.stock).stock
    stock.insert(op := ForeignOp(), InsertPoint.at_end(g.module.body.block))
    assert op.parent_op() is g.module


def test_an_analysis_is_made_once_for_each_argument():
    analysis = GraphRewriter().analysis
    assert (analysis(list, "a"), analysis(list, "b")) == (["a"], ["b"])
    assert analysis(list, "a") is analysis(list, "a")
