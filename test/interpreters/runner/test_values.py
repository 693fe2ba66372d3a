"""What a run by value computes."""

import numpy as np
import pytest
from small_graphs import graph, outputs
from xdsl.dialects.builtin import DictionaryAttr

from xdsl_ge.dialects.diagnostics import GeError, handle_diagnostics
from xdsl_ge.interpreters.runner import RunOptions
from xdsl_ge.tools import api

X = {"x": [1, -2]}


def branch(name, op):
    return f"""ge.graph "{name}" {{
      %a = arg(1) -> F
      %r = ge.{op}(%a) -> F
      ge.NetOutput(%r)
    }}"""


@pytest.mark.parametrize("op", ["If", "StatelessIf", "_If"])
@pytest.mark.parametrize(("flag", "expected"), [(True, [-1, 2]), (False, [1, 0])])
def test_if(op, flag, expected):
    module = graph(f"""
      %p = ge.Data() -> B
      %x = ge.Data() -> F
      %y = ge.{op}(%p, %x) -> F {{ {branch("t", "Neg")} {branch("e", "Relu")} }}
      ge.NetOutput(%y)""")
    assert outputs(module, {"p": flag, **X}) == [expected]


@pytest.mark.parametrize(
    ("index", "expected"),
    [(0, [-1, 2]), (1, [1, 0]), (2, [1, 4]), (3, [1, 4]), (-3, [1, 4])],
)
def test_case_takes_its_last_branch_when_out_of_range(index, expected):
    module = graph(f"""
      %i = ge.Data() -> I
      %x = ge.Data() -> F
      %y = ge.Case(%i, %x) -> F {{
        {branch("a", "Neg")} {branch("b", "Relu")} {branch("c", "Square")}
      }}
      ge.NetOutput(%y)""")
    assert outputs(module, {"i": index, **X}) == [expected]


def test_a_call_binds_by_index_and_not_by_position():
    module = graph("""
      %x = ge.Data() -> F
      %c = const(10.0) -> F
      %y, %z = ge.PartitionedCall(%x, %c) -> (F, F) {
        ge.graph "f" {
          %b = arg(1) -> F
          %a = arg(0) -> F
          %d = ge.Sub(%a, %b) -> F
          ge.NetOutput(%d, %a)
            : (F {_parent_node_index = 1}, F {_parent_node_index = 0}) -> ()
        }
      }
      ge.NetOutput(%y, %z)""")
    assert outputs(module, X) == [[1, -2], [-9, -12]]


FIBONACCI = """
  %n = ge.Data() -> I
  %zero = const(0) -> I
  %one = const(1) -> I
  %left, %f, %g = ge.While(%n, %zero, %one) -> (I, I, I) {
    ge.graph "cond" {
      %k = arg(0) -> I
      ge.NetOutput(%k)
    }
    ge.graph "body" {
      %k = arg(0) -> I
      %a = arg(1) -> I
      %b = arg(2) -> I
      %step = const(1) -> I
      %rest = ge.Sub(%k, %step) -> I
      %sum = ge.Add(%a, %b) -> I
      ge.NetOutput(%rest, %b, %sum)
    }
  }
  ge.NetOutput(%f)"""


@pytest.mark.parametrize(("n", "expected"), [(0, 0), (1, 1), (10, 55)])
def test_while(n, expected):
    assert outputs(graph(FIBONACCI), {"n": n}) == [expected]


def test_a_loop_stops_at_the_limit_and_not_before():
    module = graph(FIBONACCI)
    assert outputs(module, {"n": 10}, max_iterations=10) == [55]
    with pytest.raises(GeError, match=r'"left".* limit of 9 iter.*--max-iterations'):
        outputs(module, {"n": 10}, max_iterations=9)


SWITCH = """
  %p = ge.Data() -> B
  %x = ge.Data() -> F
  %no, %yes = ge.Switch(%x, %p) -> (F, F)
  %a, %a_done = ge.Neg(%no) -> (F, !ge.control)
  %b = ge.Relu(%yes) -> F
  %c = const(7) after(%a_done) -> I
  %y, %which = ge.MERGE(%a, %b) after(%a_done) -> (F, I)
  ge.NetOutput(%y, %which, %b, %c)"""


@pytest.mark.parametrize("merge", ["Merge", "RefMerge", "StreamMerge"])
def test_dead_values_spread_along_data_and_control_edges_up_to_a_merge(merge):
    module = graph(SWITCH.replace("MERGE", merge))
    assert outputs(module, {"p": False, **X}) == [[-1, 2], 0, None, 7]
    assert outputs(module, {"p": True, **X}) == [[1, 0], 1, [1, 0], None]


def test_a_merge_gives_its_first_live_input():
    module = graph("""
      %x = ge.Data() -> F
      %a = ge.Neg(%x) -> F
      %y, %i = ge.FrameworkOp(%a, %x) {original_type = "Merge"} -> (F, I)
      %z, %j = ge.Merge(none, %x, %a) -> (F, I)
      ge.NetOutput(%y, %i, %z, %j)""")
    assert outputs(module, X) == [[-1, 2], 0, [1, -2], 1]


def test_switch_n():
    module = graph("""
      %i = ge.Data() -> I
      %x = ge.Data() -> F
      %a, %b, %c = ge.SwitchN(%x, %i) -> (F, F, F)
      ge.NetOutput(%a, %b, %c)""")
    assert outputs(module, {"i": 1, **X}) == [None, [1, -2], None]


# for i in range(n): for j in range(i): total += i
NESTED_LOOPS = """
  %n = ge.Data() -> I
  %zero = const(0) -> I
  %n1 = ge.Enter(%n) {frame_name = "outer", is_constant = true} -> I
  %i0 = ge.Enter(%zero) {frame_name = "outer"} -> I
  %t0 = ge.Enter(%zero) {frame_name = "outer"} -> I
  %i = ge.Merge(%i0, %i_next) -> I
  %t = ge.Merge(%t0, %t_next) -> I
  %more = ge.Less(%i, %n1) -> B
  %go = ge.LoopCond(%more) -> B
  %i_end, %i_in = ge.Switch(%i, %go) -> (I, I)
  %t_end, %t_in = ge.Switch(%t, %go) -> (I, I)
  %pivot, %in_body = ge.Identity(%i_in) -> (I, !ge.control)
  %one = const(1) after(%in_body) -> I
  %start = const(0) after(%in_body) -> I

  %i1 = ge.Enter(%pivot) {frame_name = "inner", is_constant = true} -> I
  %one1 = ge.Enter(%one) {frame_name = "inner", is_constant = true} -> I
  %j0 = ge.Enter(%start) {frame_name = "inner"} -> I
  %u0 = ge.Enter(%t_in) {frame_name = "inner"} -> I
  %j = ge.Merge(%j0, %j_next) -> I
  %u = ge.Merge(%u0, %u_next) -> I
  %again = ge.Less(%j, %i1) -> B
  %j_end, %j_in = ge.Switch(%j, %again) -> (I, I)
  %u_end, %u_in = ge.Switch(%u, %again) -> (I, I)
  %j_new = ge.Add(%j_in, %one1) -> I
  %u_new = ge.Add(%u_in, %i1) -> I
  %j_next = ge.NextIteration(%j_new) -> I
  %u_next = ge.NextIteration(%u_new) -> I
  %u_out = ge.Exit(%u_end) -> I

  %i_new = ge.Add(%pivot, %one) -> I
  %i_next = ge.NextIteration(%i_new) -> I
  %t_next = ge.NextIteration(%u_out) -> I
  %total = ge.Exit(%t_end) -> I
  ge.NetOutput(%total)"""


@pytest.mark.parametrize("n", [0, 1, 2, 5])
@pytest.mark.parametrize("step", [1, -1])
def test_nested_tensorflow_1_loops_in_any_order_of_nodes(n, step):
    module = graph("\n".join(NESTED_LOOPS.splitlines()[::step]) + "\n")
    assert outputs(module, {"n": n}) == [sum(i * i for i in range(n))]


def test_nested_loops_share_the_limit():
    module = graph(NESTED_LOOPS)
    assert outputs(module, {"n": 5}, max_iterations=15) == [30]
    with pytest.raises(GeError, match="limit of 14 iterations"):
        outputs(module, {"n": 5}, max_iterations=14)


def test_a_variable_is_read_when_its_consumer_runs_and_lasts_between_runs():
    module = graph("""
      %x = ge.Data() -> F
      %v = ge.Variable() -> F
      %old, %read = ge.Identity(%v) -> (F, !ge.control)
      %sum, %added = ge.AssignAdd(%v, %x) after(%read) -> (F, !ge.control)
      %new = ge.Neg(%v) after(%added) -> F
      ge.NetOutput(%old, %new, %v)""")
    inputs = {"v": [10, 10], **X}
    assert outputs(module, inputs) == [[10, 10], [-11, -8], [11, 8]]
    assert outputs(module, inputs, runs=3) == [[12, 6], [-13, -4], [13, 4]]


def test_a_subgraph_assigns_to_the_variable_that_it_is_given():
    module = graph("""
      %x = ge.Data() -> F
      %v = ge.Variable() -> F
      %first = ge.Assign(%v, %x) -> F
      ge.PartitionedCall "call"(%first) : (F) -> () {
        ge.graph "f" {
          %ref = arg(0) -> F
          %one = const(1.0) -> F
          %less = ge.AssignSub(%ref, %one) -> F
        }
      }""")
    run = api.run(module, X)
    assert {name: x.tolist() for name, x in run.variables.items()} == {"v": [0, -3]}


def test_an_op_that_works_in_place_changes_only_a_variable():
    module = graph("""
      %x = ge.Data() -> F
      %v = ge.Variable() -> F
      %a = ge.Neg(%x) -> (F {reuse_input = true})
      %b = ge.Neg(%v) -> (F {reuse_input = true})
      ge.NetOutput(%x, %v)""")
    assert outputs(module, {"v": [3, 4], **X}) == [[1, -2], [-3, -4]]


def test_an_edge_may_reshape_but_not_resize():
    text = """
      %x = ge.Data() -> F
      %y = ge.Neg(%x) : (F as tensor<SHAPExf32>) -> tensor<SHAPExf32>
      ge.NetOutput(%y)"""
    assert outputs(graph(text.replace("SHAPE", "2x1")), X) == [[[-1], [2]]]
    with pytest.raises(GeError, match=r'"y": input 0: .* sizes differ'):
        outputs(graph(text.replace("SHAPE", "3")), X)


def test_without_a_net_output_the_sinks_are_the_results():
    module = graph("""
      %x = ge.Data() -> F
      %unused = ge.Data() -> I
      %a = ge.Neg(%x) -> F
      %b = ge.Relu(%a) -> F
      %c = ge.Square(%x) -> F""")
    assert outputs(module, {"unused": 0, **X}) == [[0, 2], [1, 4]]
    root = next(api.ge.root_graphs(module))
    listed = {"output": api.ge.to_attribute(["a:0"])}
    root.properties["fields"] = DictionaryAttr(listed)
    assert outputs(module, {"unused": 0, **X}) == [[-1, 2]]


@pytest.mark.parametrize(("wait", "count"), [("after(%started)", 1), ("", 0)])
def test_it_says_when_a_result_depends_on_stream_activation(wait, count):
    module = graph(f"""
      %x = ge.Data() -> F
      %started = ge.StreamSwitch(%x, %x) -> !ge.control
      ge.NoOp "idle"() after(%started)
      %y = ge.Neg(%x) {wait} -> F
      ge.NetOutput(%y)""")
    found = []
    with handle_diagnostics(found.append):
        assert outputs(module, X) == [[-1, 2]]
    assert sum('stream activation ("started")' in d.message for d in found) == count


def test_a_long_chain_in_reverse_needs_no_recursion():
    links = [f"%v{i + 1} = ge.Neg(%v{i}) -> F" for i in reversed(range(1501))]
    module = graph("\n".join(["ge.NetOutput(%v1501)", *links, "%v0 = ge.Data() -> F"]))
    assert outputs(module, {"v0": np.float32([1, 2])}) == [[-1, -2]]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (
            "%a = ge.Add(%x, %b) -> F  %b = ge.Neg(%a) -> F  %c = ge.Neg(%b) -> F",
            '"[ab]": it is on a cycle that no NextIteration breaks',
        ),
        (
            "%m = ge.Merge(%x, %n) -> F  %n = ge.NextIteration(%m) -> F",
            '"n": it is in no loop',
        ),
        (
            "%a = ge.Enter(%x) -> F  %b = ge.Exit(%a) -> F  %c = ge.Enter(%b) -> F",
            "each loop needs a frame_name of its own",
        ),
        (
            "%a = ge.Enter(%x) -> F  %m = ge.Merge(%a, %n) -> F"
            "%n = ge.NextIteration(%m) -> F",
            "did not end within the limit of 50 iterations",
        ),
        (
            "%a, %b = ge.Switch(%x, %x) -> (F, F)",
            "it needs one element to choose by, but input 1 is 2xf32",
        ),
        (
            "%v = ge.Variable() -> F  %a = ge.Neg(%v) -> F",
            r'"v": the variable is read before it is assigned.*\(2xf32\)',
        ),
        (
            "%c = const(0) -> I\n %d = ge.Div(%c, %c) -> I",
            '"d": integer division by zero',
        ),
        (
            "%c = const(1.0) -> tensor<1000000x1000000xf32>",
            '"c": it has 4000000000000 bytes, over the limit of 1073741824',
        ),
        (
            """%a = ge.Op<Filter>(%x) -> F  %b = ge.Op<Filter>(%a) -> F
               %c = ge.Const() -> F  %d = ge.Op<Pool9>(%c) -> F""",
            r'no kernel for Filter \("a" and 1 more\), Pool9 \("d"\); '
            r'.* no weights for 1 constant \("c"\).*DUMP_GE_GRAPH=1',
        ),
    ],
)
def test_what_cannot_run_is_named(nodes, message):
    with pytest.raises(GeError, match=message):
        outputs(graph(f"%x = ge.Data() -> F\n{nodes}\n"), X, max_iterations=50)


def test_what_constants_decide_is_shared_between_runs_but_not_between_chips():
    session = api.Session(
        graph(
            """%c = const(6.0e4) -> H  %y = ge.Add(%c, %c) -> H
          ge.NetOutput(%y)""".replace("H", "tensor<f16>")
        )
    )
    first, again = (session.last_run(RunOptions()).outputs["output_0"] for _ in "12")
    assert first is again
    assert (first, first.flags.writeable) == (np.inf, False)
    assert session.run(overflow="saturate").outputs["output_0"] == 65504


def test_a_caller_may_change_a_result_that_later_runs_would_share():
    session = api.Session(
        graph(
            """%c = const(2) -> I  %k = ge.Neg(%c) -> I
          %x = ge.Data() -> I  %y = ge.Neg(%x) -> I
          ge.NetOutput(%k, %y)""".replace(" I", " tensor<i32>")
        )
    )
    for _ in range(3):
        results = session.run({"x": 5}).outputs.values()
        assert [y.item() for y in results] == [-2, -5]
        for y in results:
            y += 1
