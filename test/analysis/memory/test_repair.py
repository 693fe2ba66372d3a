"""
Rare shapes of conflict: what is reported, the pass that is named as the cure, and that
the repair leaves a device run with the graph's results.
"""

import numpy as np
import pytest
from edited_graphs import Edited, sources, waits
from memory_graphs import JOIN, call, loop
from small_graphs import outputs

from xdsl_ge.analysis.memory.coalescing import reasons_to_keep
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.dialects import ge
from xdsl_ge.tools import api

START = """
%x = ge.Data() -> F
%p = ge.Data() -> B
%a = ge.Abs(%x) -> F
"""
INPUTS = {"x": np.float32([1, -2]), "p": np.array(True)}
REPAIR = "resolve-memory-conflicts"
CYCLE = "%round = ge.Neg(%round) -> F\n"


def copies(g):
    return [sources(node) for node in g.root.all_nodes() if isinstance(node, ge.Copy)]


SAVED = {
    "through a view": """
        %view = ge.Squeeze(%a) -> F
        %set = ge.Assign(%view, %x) -> F
    """,
    "through a switch": """
        %no, %yes = ge.Switch(%a, %p) -> (F, F)
        %set = ge.Assign(%yes, %x) -> F
    """,
    "through a call": "%set = "
    + call(
        "%a, %x",
        """
        %target = arg(0) -> F
        %new = arg(1) -> F
        %assigned = ge.Assign(%target, %new) -> F
        %result = ge.Neg(%assigned) -> F
        ge.NetOutput(%result)
        """,
        "-> F",
    ),
}


@pytest.mark.parametrize("nodes", SAVED.values(), ids=SAVED)
def test_a_plain_value_is_saved_from_an_assignment_further_on(nodes):
    g = Edited(f"{START}{nodes}%y = ge.Sub(%a, %set) -> F\nge.NetOutput(%y)")
    expected = outputs(g.module, INPUTS)
    assert [conflict.kind for conflict in find_conflicts(g.root)] == ["overwritten"]
    api.run_pipeline(g.module, REPAIR)
    assert (copies(g), find_conflicts(g.root)) == (["a"], [])
    assert outputs(g.module, INPUTS, memory="device") == expected


GATHER = "ge.Op<Gather>(%r) {continuous_input = true}"
NEGATING = """
%d = arg(0) -> F
%s = ge.Sin(%d) -> F
%n = ge.Neg(%s) -> F
ge.NetOutput(%n)
"""
CURES = {
    "a variable in a call of known shapes": (
        """ge.PartitionedCall(%x) {_is_unknown_shape = false} {ge.graph "f" {
          %v = ge.Data() {_parent_node_index = 0, ref_var_src_var_name = "w"} -> F
          ge.StreamSwitchN(%v)
        }}""",
        REPAIR,
    ),
    "a view of an input": ("%v = ge.Squeeze(%x) -> F\nge.StreamSwitchN(%v)", REPAIR),
    "a constant in a file as an output": (
        "%c = ge.Op<FileConstant>() -> F\nge.NetOutput(%c)",
        "memcpy-addr-async",
    ),
    "a constant in a file as a loop value": (
        f"%c = ge.Op<FileConstant>() -> F\n%w = {loop('%c', NEGATING, 'F')}",
        "subgraph",
    ),
    "a constant from outside as a loop value": (
        "%c = const(1.0) -> F\n"
        + call("%c", f"%outer = arg(0) -> F\n%w = {loop('%outer', NEGATING, 'F')}"),
        "subgraph",
    ),
    "a view of an argument among neighbours": (
        call("%a", f"%d = arg(0) -> F\n%r = ge.Squeeze(%d) -> F\n{GATHER}"),
        REPAIR,
    ),
    "a result among neighbours": (
        "%y = "
        + call("", f"%r = ge.Op<Draw>() -> F\n{GATHER}\nge.NetOutput(%r)", "-> F"),
        REPAIR,
    ),
    "an argument as a result": (
        "%y = "
        + call("%x", "%d = arg(0) -> F\nge.NetOutput(%d)", "-> F")
        + "ge.NetOutput(%y)",
        "subgraph",
    ),
    "the start of a loop of switches": (
        """%z = ge.Data() -> F
        %enter = ge.Enter(%z) {frame_name = "f"} -> F
        %m = ge.Merge(%enter, %next) -> F
        %s = ge.Sin(%m) -> F
        %n = ge.Neg(%s) -> F
        %next = ge.NextIteration(%n) -> F""",
        REPAIR,
    ),
    "an input of a stream merge": (
        "%m = ge.StreamMerge(%x) -> F\nge.NetOutput(%m)",
        "memcpy-addr-async",
    ),
}


@pytest.mark.parametrize(("nodes", "cure"), CURES.values(), ids=CURES)
def test_a_pass_of_ge_is_named_as_the_cure_only_if_it_is_one(nodes, cure):
    g = Edited(START + nodes)
    assert {conflict.cure for conflict in find_conflicts(g.root)} == {cure}
    if cure == REPAIR:
        for name in ("ge-pipeline{repair=false}", "ge-pipeline"):
            api.run_pipeline((other := Edited(START + nodes)).module, name)
            assert bool(find_conflicts(other.root)) == ("repair" in name)
    api.run_pipeline(g.module, cure)
    assert not find_conflicts(g.root)


def test_without_zero_copy_no_address_is_looked_up():
    g = Edited(START + "ge.NetOutput(%x)")
    assert [c.cure for c in find_conflicts(g.root, zero_copy=False)] == [REPAIR]
    api.run_pipeline(g.module, REPAIR + "{zero-copy=false}")
    assert isinstance(g.NetOutput.input(0).op, ge.Identity)


KINDS = {
    "a stream merge is reported for the input that moves": (
        """%z = ge.Data() -> F
        %no, %yes = ge.Switch(%z, %p) -> (F, F)
        %s = ge.Sin(%no) -> F
        %n = ge.Neg(%s) -> F
        %m = ge.StreamMerge(%n, %yes) -> F""",
        "read-only, stale address",
    ),
    "a merge in an unchecked graph does not hide the next": (
        """ge.PartitionedCall() {ge.graph "f" attributes {_graph_unknown_flag = true} {
          %d = ge.Op<Draw>() -> F
          %inner = ge.Merge(%d, %d) -> F
        }}
        %m = ge.Merge(%a, %a) -> F""",
        "unchecked, ambiguous",
    ),
    "a cycle leaves merges and variables unjudged": (
        f"""{CYCLE}%v = ge.Variable() -> F
        ge.Assign(%v, %x)
        %r = ge.Neg(%v) -> F
        %m = ge.Merge(%a, %a) -> F""",
        "unchecked",
    ),
    "one node may fill two slices": (
        f"""%u, %w = ge.Op<Two>(%x) -> (F, F)
        %j = ge.Op<Join>(%u, %w) {JOIN} -> tensor<4xf32>""",
        "",
    ),
    "three results in one buffer are one conflict": (
        """%u, %w, %z = ge.Op<Three>(%x) -> (F, F, F)
        %m = ge.Merge(%u, %w, %z) -> F""",
        "overwritten, ambiguous",
    ),
    "an empty tensor leaves the rest of its buffer checked": (
        """%e = ge.Op<Draw>() -> tensor<0xf32>
        %z = ge.Data() -> F
        %m = ge.Merge(%e, %z) -> F
        %n = ge.Neg(%m) -> (F {reuse_input = true})""",
        "ambiguous, read-only",
    ),
    "an empty tensor is no neighbour": (
        """%e = ge.Op<Draw>() -> tensor<0xf32>
        %b = ge.Neg(%x) -> F
        ge.Op<Gather>(%a, %e, %b) {continuous_input = true}
        ge.Op<Scatter>(%a, %b) {continuous_input = true}""",
        "",
    ),
    "outputs have neighbours of their own": (
        """%u, %w = ge.Op<Two>(%x) {continuous_output = true} -> (F, F)
        ge.Op<Gather>(%w, %u) {continuous_input = true}""",
        "placement, placement",
    ),
    "an atomic output needs its mark": (
        "%y = "
        + call(
            "",
            """%r = ge.Op<Sum>()
              {is_atomic_node = false, atomic_output_index = [0]} -> F
            ge.NetOutput(%r)""",
            "-> F",
        ),
        "",
    ),
    "a model's output reads a variable after every write": (
        "%v = ge.Variable() -> F\nge.Assign(%v, %x)\nge.NetOutput(%v)",
        "",
    ),
    "an output is read even after what waits for it": (
        """%out = ge.NetOutput(%a) -> !ge.control
        %n = ge.Neg(%a) after(%out) -> (F {reuse_input = true})""",
        "overwritten",
    ),
    "a stream op that reads no input does not hide the next": (
        """%z = ge.Data() -> F
        ge.StreamSwitchN(%a)
        ge.StreamSwitchN(%z)
        %v = ge.Variable() -> F
        ge.StreamSwitchN(%v)
        ge.Op<Gather>(%v) {continuous_input = true}""",
        "stale address, placement",
    ),
    "a cycle in a subgraph leaves the outer graph checked": (
        call("", f"{CYCLE}%w = ge.Neg(%round) -> (F {{reuse_input = true}})")
        + "%n = ge.Neg(%a) -> (F {reuse_input = true})\n%r = ge.Sin(%a) -> F",
        "unchecked, overwritten",
    ),
    "a dynamic partition is unchecked, and a static one is not": (
        """ge.PartitionedCall() {
          ge.graph "f" attributes {_dynamic_shape_partitioned = true} {
            ge.PartitionedCall "dynamic"() {ge.graph "g" {
              %c = const(1.0) -> F
              %n = ge.Neg(%c) -> (F {reuse_input = true})
            }}
            ge.PartitionedCall "static"() {_is_unknown_shape = false} {ge.graph "h" {
              %d = const(1.0) -> F
              %w = ge.Neg(%d) -> (F {reuse_input = true})
            }}
          }
        }""",
        "unchecked, read-only",
    ),
    "a merge reads a variable, which must be ordered with its writes": (
        "%v = ge.Variable() -> F\nge.Assign(%v, %x)\n%m = ge.Merge(%v) -> F",
        "ambiguous",
    ),
    "switches without a predicate have nothing in common": (
        """%no, %yes = ge.FrameworkOp(%a) {original_type = "Switch"} -> (F, F)
        %off, %on = ge.FrameworkOp(%a) {original_type = "Switch"} -> (F, F)
        %m = ge.Merge(%no, %on) -> F""",
        "ambiguous",
    ),
    "what a merge waits for does not make it live": (
        """%no, %yes = ge.Switch(%a, %p) -> (F, F)
        %n = ge.NoOp() -> !ge.control
        %inner = ge.Merge(%no) after(%n) -> F
        %m = ge.Merge(%inner, %yes) -> F""",
        "",
    ),
}


@pytest.mark.parametrize(("nodes", "kinds"), KINDS.values(), ids=KINDS)
def test_what_is_reported(nodes, kinds):
    found = find_conflicts(Edited(START + nodes).root)
    assert ", ".join(conflict.kind for conflict in found) == kinds


PAIR = """
%b = ge.Neg(%x) -> F
%c, %d = ge.Identity(%a, %b) -> (F, F)
%y = ge.Add(%c, %d) -> F
%n = ge.Neg(%y) -> (F {reuse_input = true})
"""
KEPT = {
    "the model's own": "%c = ge.TensorMove(%a) -> F",
    "an absent input": "%c, %d = ge.Identity(%a, none) -> (F, F)",
    "reads its input as another": "%c = ge.Identity(%a) : (F as tensor<1x2xf32>) -> F",
    "already share a buffer": "%c = ge.Identity(%a) -> F\n"
    "%view = ge.Squeeze(%c) -> F\n%m = ge.Merge(%a, %view) -> F",
    "cut in slices": f"%c = ge.Identity(%a) -> F\n%j = ge.Op<Join>(%c) {JOIN} -> F",
    "assigned at run time": """
        %d = ge.PartitionedCall() -> F {
          ge.graph "f" attributes {_graph_unknown_flag = true} {
            %r = ge.Op<Draw>() -> F
            ge.NetOutput(%r)
          }
        }
        %c = ge.Identity(%d) -> F""",
    "already has a conflict": PAIR + "%r = ge.Abs(%y) -> F",
    "orders other nodes": PAIR + CYCLE,
}


@pytest.mark.parametrize(("reason", "nodes"), KEPT.items(), ids=KEPT)
def test_why_a_copy_stays(reason, nodes):
    g = Edited(f"{START}{nodes}\nge.NetOutput()")
    assert reason in reasons_to_keep(g.root)[g.c.outputs[0]]


def test_an_output_is_saved_from_an_assignment_to_it():
    g = Edited(START + "%set = ge.Assign(%a, %x) -> F\nge.NetOutput(%a, %set)")
    expected = outputs(g.module, INPUTS)
    api.run_pipeline(g.module, REPAIR)
    assert not find_conflicts(g.root)
    assert outputs(g.module, INPUTS, memory="device") == expected


def test_a_variable_that_is_written_in_place_gets_no_copy_to_have_neighbours():
    g = Edited(
        f"""{START}
        %v = ge.Variable() -> F
        %n = ge.Op<AllReduce>(%v, %x) {{continuous_input = true}}
          -> (F {{reuse_input = true}})
    """
    )
    found = api.run_pipeline(g.module, REPAIR)
    assert (sources(g.n).split()[0], copies(g)) == ("v", ["x"])
    assert "left unresolved: placement" in found[-1].message


def test_the_repair_is_silent_about_warnings_and_survives_a_cycle():
    body = "%d = arg(0) -> F\n%n = ge.Neg(%d) -> F\n" + CYCLE + "ge.NetOutput(%n)"
    g = Edited(START + "%w = " + loop("%x", body, "F"))
    assert {d.severity for d in api.run_pipeline(g.module, REPAIR)} == {"remark"}
    assert [conflict.kind for conflict in find_conflicts(g.root)] == ["unchecked"]


@pytest.mark.parametrize(
    ("nodes", "kind"),
    [
        ("ge.NetOutput(%x)", ge.MemcpyAddrAsync),
        ("%m = ge.Merge(%x, %a) -> F", ge.MemcpyAsync),
        ("%n = ge.Neg(%x) -> (F {reuse_input = true})", ge.Identity),
    ],
)
def test_a_repair_uses_the_kind_of_copy_that_ge_would(nodes, kind):
    g = Edited(START + nodes)
    api.run_pipeline(g.module, REPAIR)
    [copy] = (node for node in g.root.nodes if isinstance(node, ge.Copy))
    assert type(copy) is kind
    assert ("no_need_constant_folding" in copy.attributes) == (kind is ge.Identity)


def test_a_copy_runs_on_the_stream_of_its_source_and_of_no_other():
    g = Edited("""
        %x = ge.Data() {_stream_label = "source"} -> F
        %y = ge.Data() -> F
        ge.NetOutput "out"(%x, %y) {_stream_label = "reader"}
    """)
    api.run_pipeline(g.module, REPAIR)
    assert [v.op.get("_stream_label") for v in g.out.inputs] == ["source", None]


def test_a_copy_for_an_output_waits_for_writes_that_no_edge_leads_from():
    g = Edited("""
        %cache = ge.RefData() -> F
        %never_written = ge.RefData() -> F
        %x = ge.Data() -> F
        %set = ge.Assign(%cache, %x) -> F
        %y = ge.Neg(%x) -> F
        ge.NetOutput "out"(%cache, %never_written, %y)
    """)
    api.run_pipeline(g.module, REPAIR)
    assert [waits(value.op) for value in g.out.inputs] == ["set y", "", ""]


def test_but_not_for_another_output_that_may_be_dead():
    g = Edited(f"""{START}
        %cache = ge.RefData() -> F
        %set = ge.Assign(%cache, %x) -> F
        %no, %yes = ge.Switch(%a, %p) -> (F, F)
        %y = ge.Neg(%no) -> F
        ge.NetOutput "out"(%cache, %y)
    """)
    api.run_pipeline(g.module, REPAIR)
    assert waits(g.out.input(0).op) == "set"


MAYBE_WRITTEN = f"""{START}
    %cache = ge.RefData() -> F
    %no, %yes = ge.Switch(%a, %p) -> (F, F)
    %set, %done = ge.Assign(%cache, %yes) -> (F, !ge.control)
"""
ENDS_OF_A_BRANCH = {
    "an output": ("ge.NetOutput(%cache)", False),
    "an output that waits for the write": ("ge.NetOutput(%cache) after(%done)", False),
    "a merge that waits for what follows the write": (
        """%n, %n_done = ge.Neg(%x) after(%done) -> (F, !ge.control)
        %m, %m_done = ge.Merge(%cache) after(%n_done) -> (F, !ge.control)
        %again = ge.Assign(%cache, %x) after(%m_done, %done) -> F
        %y = ge.Sub(%m, %again) -> F
        ge.NetOutput(%y)""",
        False,
    ),
    "an output that waits for both sides": (
        """%n = ge.Neg(%yes) after(%done) -> F
        %m, %m_done = ge.Merge(%no, %n) -> (F, !ge.control)
        ge.NetOutput(%cache) after(%m_done)""",
        True,
    ),
    "an output of the other side": (
        """%old, %unused = ge.Switch(%cache, %p) -> (F, F)
        ge.NetOutput(%x, %old)""",
        True,
    ),
}


@pytest.mark.parametrize(
    ("end", "is_cured"), ENDS_OF_A_BRANCH.values(), ids=ENDS_OF_A_BRANCH
)
def test_no_copy_reads_a_variable_before_a_write_that_may_be_dead(end, is_cured):
    g, inputs = Edited(MAYBE_WRITTEN + end), {**INPUTS, "cache": np.float32([5, 5])}
    expected = outputs(g.module, inputs)
    said = [found.message for found in api.run_pipeline(g.module, REPAIR)]
    assert outputs(g.module, inputs) == expected
    assert "ambiguous" not in [conflict.kind for conflict in find_conflicts(g.root)]
    for words in "gets no copy", "left unresolved":
        assert any(words in message for message in said) != is_cured


def test_a_write_that_lands_on_a_variable_by_mistake_holds_no_copy_back():
    g = Edited(f"""{START}
        %cache = ge.RefData() -> F
        %no, %yes = ge.Switch(%a, %p) -> (F, F)
        %n = ge.Neg(%yes) -> F
        %old, %unused = ge.Switch(%cache, %p) -> (F, F)
        %m = ge.Merge(%old, %n) -> F
        ge.NetOutput(%cache)
    """)
    api.run_pipeline(g.module, REPAIR)
    assert find_conflicts(g.root) == []


def test_a_lowered_branch_on_a_folded_predicate_is_never_dead():
    g = Edited(f"""{START}
        %cache = ge.RefData() -> F
        %flag = const(1) -> I
        %zero = const(0) -> I
        %one = const(1) -> I
        %no = ge.StreamSwitch(%flag, %zero) {{switch_condition = 0}} -> !ge.control
        %yes = ge.StreamSwitch(%flag, %one) {{switch_condition = 0}} -> !ge.control
        %sin = ge.Sin(%a) after(%no) -> F
        %cos = ge.Cos(%a) after(%yes) -> F
        %m = ge.Merge(%sin, %cos) -> F
        %set = ge.Assign(%cache, %m) -> F
        ge.NetOutput "out"(%cache)
    """)
    api.run_pipeline(g.module, REPAIR)
    assert (waits(g.out.input(0).op), find_conflicts(g.root)) == ("set", [])


def test_a_copy_of_several_values_stays_for_the_order_that_other_buffers_need():
    """Only through the copy does "n" come after "b", the other reader of "a"."""
    g = Edited(f"""{START}
        %b = ge.Sin(%a) -> F
        %z = ge.Cos(%x) -> F
        %c, %d = ge.Identity(%b, %z) -> (F, F)
        %n = ge.Add(%a, %d) -> (F {{reuse_input = true}})
        %y = ge.Add(%n, %c) -> F
        ge.NetOutput(%y)
    """)
    api.run_pipeline(g.module, "elide-copies")
    assert (copies(g), find_conflicts(g.root)) == (["b z"], [])


def test_a_ref_data_is_returned_as_an_output_that_names_it_left_it():
    g = Edited(f"""{START}
        %cache = ge.RefData() -> F
        %set = ge.Neg(%x) -> (F {{ref_var_src_var_name = "cache"}})
        ge.NetOutput(%cache)
    """)
    api.run_pipeline(g.module, REPAIR)
    inputs = {**INPUTS, "cache": np.float32([5, 5])}
    assert outputs(g.module, inputs, memory="device") == [[-1, 2]]
