"""What a rewrite is told about one value: who shares its buffer, and when it counts."""

import pytest
from edited_graphs import Edited

from xdsl_ge.analysis.aliasing.sharing import (
    Usage,
    is_ordinary,
    passes_buffer_on,
    why_own_buffer,
)
from xdsl_ge.analysis.aliasing.timing import imposes_order
from xdsl_ge.analysis.constants import fixed_arguments
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.dialects import ge

SOURCES = "%x = ge.Op<Draw>() -> F\n%v = ge.Variable() -> F\n%p = ge.Data() -> B\n"
CALLED = '{ge.graph "f" {%inner = arg(0) -> F\nge.NetOutput(%inner)}}'
LOOPED = CALLED.replace("{", '{ge.graph "cond" {}\n', 1)
NO_TASK = "{_output_reuse_input = true, _no_padding_continuous_input = true}"


def value(node):
    return node.outputs[0]


@pytest.mark.parametrize(
    ("node", "ordinary", "overwritten"),
    [
        ("ge.Neg(%x) -> F", True, False),
        ("ge.Identity(%x) -> F", True, False),
        ("ge.Op<Vendor>(%x) -> F", True, False),
        ('ge.FrameworkOp(%x) {original_type = "Vendor"} -> F', True, False),
        ("ge.Squeeze(%x) -> F", False, False),
        ("ge.Neg(%x) {is_atomic_node = true} -> F", False, False),
        ("ge.Neg(%x) {continuous_output = true} -> F", False, False),
        ("ge.Neg(%x) -> (F {reuse_input = true})", False, True),
        (f"ge.Op<Join>(%x) {NO_TASK} -> F", False, True),
        (f"ge.Op<Vendor>(%x) -> F {CALLED}", False, True),
        ("ge.Merge(%x) -> F", False, True),
    ],
)
def test_what_the_producer_says_of_a_buffer(node, ordinary, overwritten):
    g = Edited(f"{SOURCES}%y = {node}")
    assert is_ordinary(value(g.y)) == ordinary
    assert g.rewriter.sharing.may_be_overwritten(value(g.y)) == overwritten


@pytest.mark.parametrize(
    ("readers", "usage"),
    [
        ("ge.StreamSwitch(%x)", Usage.PLACED),
        ("ge.StreamSwitchN(%x)", Usage.PLACED),
        ("ge.Op<Gather>(%x) {continuous_input = true}", Usage.PLACED),
        (
            "%y = ge.Op<Parts>(%x) "
            "{_output_reuse_input = true, _no_padding_continuous_output = true} -> F",
            Usage.PLACED,
        ),
        (f"%y = ge.While(%x) -> F {LOOPED}", Usage.REUSED),
        ("%y = ge.Merge(%x) -> F\nge.NetOutput(%y)", Usage.REUSED),
        ("%y = ge.Merge(%x) -> F\nge.Assign(%y, %v)", Usage.REUSED | Usage.WRITTEN),
    ],
)
def test_what_the_consumers_say(readers, usage):
    g = Edited(SOURCES + readers)
    assert g.rewriter.sharing.usage(value(g.x)) == usage


@pytest.mark.parametrize(
    ("nodes", "name", "origin"),
    [
        ("%y = ge.Squeeze(%x) -> F\n%z = ge.Squeeze(%y) -> F", "z", "x"),
        ("%y = ge.Merge(%x) -> F", "y", "y"),
        (f"%y = ge.PartitionedCall(%x) -> F {CALLED}", "inner", "x"),
        (f"%y = ge.While(%x) -> F {LOOPED}", "inner", "inner"),
    ],
)
def test_an_origin_lies_behind_views_and_calls_only(nodes, name, origin):
    g = Edited(SOURCES + nodes)
    assert g.rewriter.sharing.origin(value(getattr(g, name))).op.node_name == origin


def test_the_answers_follow_a_replacement():
    g = Edited(f"""{SOURCES}
        %read = ge.Neg(%p) -> F
        %view = ge.Merge(%read) -> F
        %plain = ge.Abs(%p) -> F
        %plain_view = ge.Merge(%plain) -> F
        %target = ge.Exp(%x) -> F
        ge.Assign(%target, %x)
        %fresh = ge.Op<Draw>() -> F
    """)
    rewriter, sharing = g.rewriter, g.rewriter.sharing
    assert not sharing.may_be_assigned(value(g.view))
    assert not sharing.usage(value(g.fresh))
    rewriter.substitute(g.read, value(g.v))
    rewriter.substitute(g.plain, value(g.x))
    rewriter.substitute(g.target, value(g.fresh))
    assert sharing.may_be_variable(value(g.view))
    assert not sharing.may_be_assigned(value(g.plain_view))
    assert sharing.may_be_written(value(g.fresh))
    assert sharing.usage(value(g.fresh)) == Usage.WRITTEN


def test_a_value_that_is_overwritten_stays_so_for_its_new_readers():
    g = Edited(
        f"{SOURCES}ge.Assign(%x, %v)\n%y = ge.Neg(%v) -> F\n%m = ge.Merge(%y) -> F"
    )
    assert not g.rewriter.sharing.may_be_assigned(value(g.m))
    g.rewriter.substitute(g.y, value(g.x))
    assert g.rewriter.sharing.may_be_assigned(value(g.m))


def test_a_node_added_later_is_known_by_its_producers():
    g = Edited(f"""{SOURCES}
        ge.Assign "set"(%v, %x)
        %no, %yes = ge.SwitchN "s"(%x, %p) -> (F, F)
    """)
    rewriter, timing = g.rewriter, g.rewriter.timing
    assert rewriter.sharing.changes(value(g.v))
    assert timing.may_be_dead(g.s)
    assert rewriter.sharing.changes(
        value(rewriter.add(ge.Squeeze, g.v.outputs, [g.v.output_desc(0)], at=g.set))
    )
    assert timing.may_be_dead(rewriter.add(ge.Neg, [value(g.s)], at=g.x))


def test_a_variable_changes_only_if_something_writes_it():
    g = Edited(f"""{SOURCES}
        %w = ge.Variable() {{ref_var_src_var_name = ""}} -> F
        %other = ge.Variable() {{ref_var_src_var_name = ""}} -> F
        ge.Assign(%other, %x)
        %y = ge.Neg(%x) -> (F {{ref_var_src_var_name = "v"}})
        %view = ge.Merge(%y) -> F
    """)
    is_assigned = g.rewriter.sharing.is_assigned_variable
    assert is_assigned(value(g.view))
    assert not is_assigned(value(g.w))


def test_a_loop_body_returns_a_variable_as_such_and_a_call_its_value():
    for node, expected in (
        (f"While(%v) -> F {LOOPED}", True),
        (f"PartitionedCall(%v) -> F {CALLED}", False),
    ):
        g = Edited(f"{SOURCES}%y = ge.{node}")
        edge = ge.InputPort(g.NetOutput, 0)
        assert g.rewriter.sharing.passes_reference(edge) == expected


def test_a_control_edge_makes_order_matter():
    g = Edited("""
        %g = ge.NoOp() -> !ge.control
        %c = const(1) after(%g) -> I
        %d = const(2) -> I
    """)
    assert g.rewriter.order_matters(g.root)
    assert (imposes_order(g.c), imposes_order(g.d)) == (True, False)


@pytest.mark.parametrize(
    ("viewed", "source", "is_needed"),
    [("x", "x", False), ("v", "v", True), ("x", "z", True)],
)
def test_a_view_needs_no_buffer_unless_it_reads_a_variable(viewed, source, is_needed):
    g = Edited(f"""{SOURCES}
        %z = ge.Abs(%x) -> F
        %y = ge.Squeeze(%{viewed}) -> F
        %m = ge.Merge(%y) -> F
    """)
    reason = why_own_buffer(g.rewriter.sharing, g.y, value(getattr(g, source)))
    assert bool(reason) == is_needed


def test_loop_values_that_swap_are_not_fixed():
    g = Edited(f"""{SOURCES}
        %w:3 = ge.While(%x, %x, %x) -> (F, F, F) {{
          ge.graph "cond" {{}}
          ge.graph "body" {{
            %a = arg(0) -> F
            %b = arg(1) -> F
            %c = arg(2) -> F
            ge.NetOutput(%b, %a, %c)
          }}
        }}
    """)
    assert list(fixed_arguments(g.c.graph)) == [value(g.c)]


@pytest.mark.parametrize(
    "node",
    [
        'ge.FrameworkOp(none) {original_type = "Squeeze"} -> F',
        'ge.FrameworkOp(none) {original_type = "Assign"} -> F',
        f"ge.While(none) -> F {LOOPED}",
        f"ge.PartitionedCall(none) -> F {CALLED}",
    ],
)
def test_an_absent_input_shares_no_buffer(node):
    g = Edited(f"{SOURCES}%y = {node}")
    assert not g.rewriter.sharing.may_be_assigned(value(g.y))
    assert find_conflicts(g.root) == []


def test_a_variable_is_read_where_it_becomes_a_part_of_another_buffer():
    g = Edited(f"{SOURCES}%y = ge.Op<Join>(%v, %x) {NO_TASK} -> F")
    assert not g.rewriter.sharing.passes_reference(ge.InputPort(g.y, 0))


def test_a_view_that_names_a_variable_changes_with_that_one():
    g = Edited(f"""{SOURCES}
        %w = ge.Variable() -> F
        %view = ge.Squeeze(%w) -> (F {{ref_var_src_var_name = "v"}})
        ge.Assign(%v, %x)
    """)
    assert g.rewriter.sharing.changes(value(g.view))


def test_a_view_of_a_replaced_value_has_the_new_origin():
    g = Edited(f"{SOURCES}%y = ge.Neg(%x) -> F\n%view = ge.Squeeze(%y) -> F")
    assert g.rewriter.sharing.origin(value(g.view)) is value(g.y)
    g.rewriter.substitute(g.y, value(g.x))
    assert g.rewriter.sharing.origin(value(g.view)) is value(g.x)


def test_a_ref_data_may_be_a_variable_whatever_its_caller_passes():
    called = CALLED.replace("arg(0)", "ge.RefData() {_parent_node_index = 0}")
    g = Edited(f"{SOURCES}%y = ge.PartitionedCall(%x) -> F {called}")
    assert g.rewriter.sharing.may_be_variable(value(g.inner))


def test_the_answers_follow_a_new_input_of_a_merge():
    g = Edited(f"{SOURCES}%m = ge.Merge(%x) -> F")
    assert not g.rewriter.sharing.may_be_variable(value(g.m))
    g.rewriter.add_input(g.m, value(g.v))
    assert g.rewriter.sharing.may_be_variable(value(g.m))


def test_a_write_in_place_makes_order_matter():
    g = Edited("%x = ge.Op<Draw>() -> F\n%y = ge.Neg(%x) -> (F {reuse_input = true})")
    assert g.rewriter.order_matters(g.root)


@pytest.mark.parametrize(
    ("nodes", "name", "usage"),
    [
        ("%y = ge.NextIteration(%x) -> F", "x", Usage.REUSED),
        (
            f"%y = ge.Op<Join>(%x) {NO_TASK} -> F\nge.NetOutput(%y)",
            "x",
            Usage.PLACED | Usage.MODEL_OUTPUT,
        ),
        (f"%y = ge.While(%x) -> F {LOOPED}", "y", Usage.PLACED),
    ],
)
def test_the_consumers_behind_a_slice_or_in_a_loop_count_too(nodes, name, usage):
    g = Edited(SOURCES + nodes)
    assert g.rewriter.sharing.usage(value(getattr(g, name))) == usage


def test_a_model_output_is_not_overwritten_for_being_one():
    g = Edited(f"{SOURCES}ge.NetOutput(%x)")
    assert not g.rewriter.sharing.may_be_overwritten(value(g.x))


def test_a_constant_hands_no_buffer_on():
    assert not passes_buffer_on(Edited("%c = const(1.0) -> F").c)


def test_a_variable_is_followed_over_the_edge_that_ge_has_cut():
    g = Edited(f"""{SOURCES}
        %m = ge.StreamMerge(%x, none) {{_next_iteration_node = "next"}} -> F
        %next = ge.NextIteration(%v) {{_next_iteration_node = "m"}} -> F
    """)
    assert g.rewriter.sharing.may_be_variable(value(g.m))


def test_a_ref_data_changes_with_the_variable_that_it_names():
    g = Edited(f"""{SOURCES}
        %cache = ge.RefData() {{ref_var_src_var_name = "v"}} -> F
        ge.Assign(%v, %x)
    """)
    assert g.rewriter.sharing.changes(value(g.cache))
