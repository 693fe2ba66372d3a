"""One rule of the model in each case: which node is blamed, for what, and the cure."""

import pytest
from edited_graphs import Edited
from memory_graphs import EMPTY, FRESH, IN_PLACE, JOIN, ROW, SOURCES, SPLIT, call, loop

from xdsl_ge.analysis.memory.conflicts import find_conflicts, may_have_faults

SIDES = "%no, %yes = ge.Switch(%a, %p) -> (F, F)\n"
ENTER = '%enter = ge.Enter(%a) {frame_name = "f"} -> F\n'
RETURNING = "%d = arg(0) -> F\nge.NetOutput(%d)"
BOTH_ROWS = "{continuous_input = true, continuous_output = true}"
OVER = [f"F {{reuse_input = true, reuse_input_index = {port}}}" for port in (0, 1)]
TOUCH = "%go = ge.Op<GoOn>(%v) {_input_mutable = true} -> B"

FINDINGS = {
    "a copy reads its input": (
        f"%c = ge.Identity(%a) -> F\n%n = ge.Neg(%a) -> {IN_PLACE}",
        "overwritten at n: resolve",
    ),
    "a merge's input lives from its producer, though only one side is taken": (
        SIDES + "%off, %on = ge.Switch(%b, %p) -> (F, F)\n%m = ge.Merge(%no, %on) -> F",
        "overwritten at a: merge; overwritten at b: merge",
    ),
    "a node on both sides of one predicate never runs": (
        SIDES
        + """%never, %again = ge.Switch(%yes, %p) -> (F, F)
        %n = ge.Identity(%never) -> F
        %m = ge.Merge(%n, %again) -> F""",
        "",
    ),
    "a write is reported once, however many graphs it harms": (
        "%y = "
        + call(
            "%a",
            f"""%d = arg(0) -> F
            %n = ge.Neg(%d) -> {IN_PLACE}
            ge.Op<Log>(%d)""",
            "-> F",
        )
        + "ge.Op<Log>(%a)",
        "overwritten at n: resolve",
    ),
    "an argument is there from the start, whatever it waits for": (
        call(
            "%a, %a",
            """%d = arg(0) -> F
            %n, %done = ge.Neg(%d) -> (F {reuse_input = true}, !ge.control)
            %late = ge.Data() after(%done) {_parent_node_index = 1} -> F
            ge.Op<Log>(%late)""",
        ),
        "overwritten at n: resolve",
    ),
    "only an output that names a variable may write it": (
        """%v = ge.Variable() -> F
        %t = ge.Op<Touch>(%a) {_input_mutable = true} -> F
        %m = ge.Merge(%t, %v) -> F""",
        "read-only at t: merge; ambiguous at m",
    ),
    "an output that names a RefData lies in that input": (
        """%cache = ge.RefData() -> F
        %set = ge.Assign(%cache, %x) -> (F {ref_var_src_var_name = "cache"})""",
        "",
    ),
    "and so cannot be the caller's output too": (
        """%cache = ge.RefData() -> F
        %set = ge.Neg(%x) -> (F {ref_var_src_var_name = "cache"})
        ge.NetOutput(%set)""",
        "two homes at NetOutput: resolve",
    ),
    "its write must be ordered with the readers of the RefData": (
        """%cache = ge.RefData() -> F
        %set = ge.Neg(%x) -> (F {ref_var_src_var_name = "cache"})
        %read = ge.Abs(%cache) -> F""",
        "ambiguous at set",
    ),
    "as must one through a second RefData of that name": (
        """%cache = ge.RefData() -> F
        %same = ge.RefData() {ref_var_src_var_name = "cache"} -> F
        %set = ge.Assign(%same, %x) -> F
        %read = ge.Abs(%cache) -> F""",
        "ambiguous at set",
    ),
    "a plain input is no variable, whatever its name": (
        """%set = ge.Neg(%a) -> (F {ref_var_src_var_name = "x"})
        %m = ge.Merge(%x, %set) -> F""",
        "two homes at x: merge; read-only at set; ambiguous at m",
    ),
    "two outputs may be two variables": (
        """%u, %w = ge.Op<Two>(%x)
          -> (F {ref_var_src_var_name = "u"}, F {ref_var_src_var_name = "w"})""",
        "",
    ),
    "a subgraph's result reads a variable at a moment of its own": (
        "%y = "
        + call(
            "",
            f"""%v = ge.Variable() -> F
            %n = ge.Neg(%v) -> {IN_PLACE}
            ge.NetOutput(%v)""",
            "-> F",
        ),
        "ambiguous at n",
    ),
    "a variable that is a slice cannot be assigned through the whole": (
        f"""%v = ge.Variable() -> F
        %j = ge.Op<Join>(%v) {JOIN} -> F
        %set = ge.Assign(%j, %x) -> F""",
        "placement at j: resolve; read-only at set",
    ),
    "a node's other output is in no slice": (
        f"%u, %w = ge.Op<Two>(%a) -> (F, F)\n%j = ge.Op<Join>(%w, %a) {JOIN} -> F",
        "",
    ),
    "a part that is the caller's input is found without a merge or a mark": (
        f"%u, %w = ge.Op<Parts>(%x) {SPLIT} -> (F, F)",
        "placement at u: resolve; placement at u: resolve",
    ),
    "an empty tensor lies anywhere": (
        f"%e = ge.Data() -> {EMPTY}\nge.Op<Gather>(%e, %a) {ROW}",
        "",
    ),
    "a dynamic tensor with no elements is empty": (
        "%e = ge.Data() -> tensor<?x0xf32>\nge.NetOutput(%e)",
        "",
    ),
    "a node's inputs and its outputs are two rows": (
        f"%u, %w = ge.Op<Swap>(%a, %b) {BOTH_ROWS} -> ({OVER[1]}, {OVER[0]})",
        "placement at u: resolve; placement at u: resolve",
    ),
    "which may be the same row": (
        f"%u, %w = ge.Op<Sum>(%a, %b) {BOTH_ROWS} -> ({OVER[0]}, {OVER[1]})",
        "",
    ),
    "a view has no task, and so asks for no row": (
        f"%view = ge.Squeeze(%x) {ROW} -> F",
        "",
    ),
    "an atomic node may list no output": (
        "%n = ge.Neg(%x) {is_atomic_node = true} -> F",
        "",
    ),
    "an unknown shape elsewhere leaves a loop checked": (
        f"%e = ge.Op<Draw>() -> tensor<?xf32>\n%w = {loop('%x', FRESH, 'F')}",
        "read-only at new: resolve",
    ),
    "one in its body does not": (
        "%w = " + loop("%x", f"%e = ge.Op<Draw>() -> tensor<?xf32>\n{FRESH}", "F"),
        "unchecked at loop",
    ),
    "a loop's condition may write a variable": (
        "%u = ge.Variable() -> F\n%w = "
        + loop("%u", RETURNING, "F", f"%v = arg(0) -> F\n{TOUCH}"),
        "",
    ),
    "or an empty tensor's buffer": (
        f"%e = ge.Op<Draw>() -> {EMPTY}\n%w = "
        + loop("%e", RETURNING, "F", f"%v = arg(0) -> F\n{TOUCH}"),
        "",
    ),
    "what comes before a loop does not come between its iterations": (
        f"""%s, %done = ge.Sin(%a) -> (F, !ge.control)
        %enter = ge.Enter(%s) {{frame_name = "f"}} -> F
        %m = ge.Merge(%enter, %next) after(%done) -> F
        %n = ge.Neg(%m) -> {IN_PLACE}
        %next = ge.NextIteration(%n) -> F""",
        "",
    ),
    "a loop's condition is its predicate under another name": (
        SIDES
        + """%q = ge.LoopCond(%p) -> B
        %off, %on = ge.Switch(%a, %q) -> (F, F)
        %m = ge.Merge(%no, %on) -> F""",
        "",
    ),
    "a copy of a variable is one reading of it": (
        """%v = ge.Variable() -> B
        %q = ge.Identity(%v) -> B
        %no, %yes = ge.Switch(%a, %q) -> (F, F)
        %off, %on = ge.Switch(%a, %q) -> (F, F)
        %m = ge.Merge(%no, %on) -> F""",
        "",
    ),
    "so two copies are two predicates": (
        """%v = ge.Variable() -> B
        %q = ge.Identity(%v) -> B
        %r = ge.Identity(%v) -> B
        %no, %yes = ge.Switch(%a, %q) -> (F, F)
        %off, %on = ge.Switch(%a, %r) -> (F, F)
        %m = ge.Merge(%no, %on) -> F""",
        "ambiguous at m",
    ),
    "a copy reads a variable, unless nothing reads the copy": (
        """%v = ge.Variable() -> F
        %set = ge.Assign(%v, %x) -> F
        %c = ge.Identity(%v) -> F
        ge.NetOutput(%c)""",
        "ambiguous at set",
    ),
    "which counts as read where any value may be a result": (
        """%v = ge.Variable() -> F
        %set = ge.Assign(%v, %x) -> F
        %c = ge.Identity(%v) -> F""",
        "ambiguous at set",
    ),
    "a write in place reads the variable that it hands on": (
        """%v = ge.Variable() -> F
        %set = ge.Assign(%v, %x) -> F
        %n = ge.Assign(%v, %a) -> F""",
        "ambiguous at set; ambiguous at n",
    ),
    "a constant is there from the start, whatever it waits for": (
        """%n, %done = ge.Neg(%x) -> (F, !ge.control)
        %no, %yes = ge.Switch(%n, %p) -> (F, F)
        %c = const(1.0) after(%done) -> F
        %off, %on = ge.Switch(%c, %p) -> (F, F)
        %m = ge.Merge(%no, %on) -> F""",
        "read-only at n: merge; overwritten at n: merge",
    ),
    "constants of one name in two graphs are two homes": (
        """%y = ge.If(%p) -> F {
          ge.graph "then" {%c = const(1.0) -> F\nge.NetOutput(%c)}
          ge.graph "else" {%c = const(2.0) -> F\nge.NetOutput(%c)}
        }""",
        "two homes at c: subgraph",
    ),
    "plain inputs are two, whatever variable they name": (
        """%y = ge.Data() {ref_var_src_var_name = "x"} -> F
        %m = ge.Merge(%x, %y) -> F""",
        "two homes at y: merge; ambiguous at m",
    ),
    "a whole of plain values is no reading of the variable that it meets": (
        f"""%y = ge.If(%p) -> F {{
          ge.graph "then" {{%v = ge.Variable() -> F\nge.NetOutput(%v)}}
          ge.graph "else" {{
            %part = ge.Op<Draw>() -> F
            %j = ge.Op<Join>(%part) {JOIN} -> F
            %new = ge.Op<Draw>() -> F
            %set = ge.Assign(%j, %new) -> F
            ge.NetOutput(%set)
          }}
        }}""",
        "read-only at part: resolve; placement at j: resolve",
    ),
    "two RefData of one name are one, in whatever graph": (
        "%cache = ge.RefData() -> F\n" + call("", "%cache = ge.RefData() -> F"),
        "",
    ),
    "an empty argument lies anywhere too": (
        f"%e = ge.Op<Draw>() -> {EMPTY}\n"
        + call("%e", f"%d = arg(0) -> {EMPTY}\nge.Op<Gather>(%d) {ROW}"),
        "",
    ),
    "a new value may overwrite another in the same slice": (
        SIDES
        + f"""%n = ge.Neg(%yes) -> F
        %m = ge.Merge(%no, %n) -> F
        %j = ge.Op<Join>(%m, %b) {JOIN} -> F""",
        "overwritten at n: merge",
    ),
    "a write to a whole is no write to the variable in it": (
        f"""%v = ge.Variable() -> F
        %j = ge.Op<Join>(%v) {JOIN} -> F
        ge.Op<Log>(%v)
        %set = ge.Assign(%j, %x) -> F""",
        "placement at j: resolve; read-only at set",
    ),
    "a variable does not read the input that GE ties it to": (
        f"%v = ge.Variable(%a) -> F\n%n = ge.Neg(%a) -> {IN_PLACE}",
        "",
    ),
    "a reader on the way out of a loop does not hold back the Exit": (
        ENTER
        + f"""%m = ge.Merge(%enter, %next) -> F
        %go = ge.Op<GoOn>(%m) -> B
        %no, %yes = ge.Switch(%m, %go) -> (F, F)
        %next = ge.NextIteration(%yes) -> F
        ge.Op<Log>(%no)
        %exit = ge.Exit(%no) -> F
        %n = ge.Neg(%exit) -> {IN_PLACE}""",
        "overwritten at n: resolve",
    ),
    "a merge may have back edges only": (
        ENTER + "%m = ge.Merge(%next) -> F\n%next = ge.NextIteration(%m) -> F",
        "",
    ),
    "two back edges that are live together are ambiguous, and no more": (
        ENTER
        + f"""%m = ge.Merge(%enter, %next, %also) -> F
        %next = ge.NextIteration(%m) -> F
        %n = ge.Neg(%m) -> {IN_PLACE}
        %also = ge.NextIteration(%n) -> F""",
        "ambiguous at m",
    ),
    "without one Enter, what a loop's merge waits for may come at any time": (
        """%s, %done = ge.Sin(%a) -> (F, !ge.control)
        %m = ge.Merge(%s, %next) after(%done) -> F
        %n = ge.Neg(%m) -> (F {reuse_input = true})
        %next = ge.NextIteration(%n) -> F""",
        "overwritten at s: merge",
    ),
    "nor with two": (
        """%s, %done = ge.Sin(%a) -> (F, !ge.control)
        %no, %yes = ge.Switch(%s, %p) -> (F, F)
        %one = ge.Enter(%no) {frame_name = "f"} -> F
        %two = ge.Enter(%yes) {frame_name = "f"} -> F
        %m = ge.Merge(%one, %two, %next) after(%done) -> F
        %n = ge.Neg(%m) -> (F {reuse_input = true})
        %next = ge.NextIteration(%n) -> F""",
        "overwritten at s: resolve",
    ),
    # Which pass is named.
    "subgraph copies a result that has neighbours": (
        "%y = "
        + call(
            "",
            """%u, %w = ge.Op<Two>() {continuous_output = true} -> (F, F)
            ge.NetOutput(%u)""",
            "-> F",
        ),
        "placement at u: subgraph",
    ),
    "but not an argument that such an output replaces": (
        call(
            "%a",
            f"""%d = arg(0) -> F
            %n = ge.Neg(%d) {{continuous_output = true}} -> {IN_PLACE}""",
        ),
        "placement at n: resolve",
    ),
    "nor a view that only the loop reads": (
        f"ge.Op<Log>(%a)\n%v = ge.Squeeze(%a) -> F\n%w = {loop('%v', FRESH, 'F')}",
        "overwritten at new: resolve",
    ),
    "a pass is named only for a copy behind the value that is lost": (
        f"""%m = ge.Merge(%a) -> F
        ge.Op<Log>(%m)
        %n = ge.Neg(%a) -> {IN_PLACE}""",
        "overwritten at n: resolve",
    ),
    "either of two homes may be the one that gets the copy": (
        "%v = ge.Variable() -> F\n%c = const(1.0) -> F\n"
        + "%enter = ge.Enter(%v) -> F\n%m = ge.Merge(%enter, %c) -> F",
        "two homes at c: merge; ambiguous at m",
    ),
    "memcpy-addr-async copies only the caller's input for a stream merge": (
        "%n = ge.Neg(%a) -> F\n%m = ge.StreamMerge(%a, %n) -> F",
        "overwritten at n: resolve; ambiguous at m",
    ),
    "and not any argument": (
        call(
            "%a",
            """%d = arg(0) -> F
            %n = ge.Neg(%d) -> F
            %m = ge.StreamMerge(%d, %n) -> F""",
        ),
        "overwritten at n: resolve; ambiguous at m",
    ),
    "subgraph copies a loop's input that has another reader": (
        f"ge.Op<Log>(%a)\n%w = {loop('%a', FRESH, 'F')}",
        "overwritten at new: subgraph",
    ),
    "unless it is a variable": (
        f"%v = ge.Variable() -> F\n%w:2 = {loop('%v, %v', FRESH, '(F, F)')}",
        "read-only at new: resolve",
    ),
    "subgraph leaves the rows of the root alone": (
        f"ge.Op<Gather>(%x, %a) {ROW}",
        "placement at Gather: resolve",
    ),
    "and a body that has its copy of the results": (
        "%w = "
        + loop(
            "%a",
            """%d = arg(0) -> F
            ge.Op<Log>(%d)
            %new = ge.Op<Draw>() -> F
            %c = ge.Identity(%new) -> F
            ge.NetOutput(%c)""",
            "F",
        ),
        "overwritten at c: resolve",
    ),
    "and what a call computes from its argument": (
        "%y = "
        + call(
            "%x",
            f"""%d = arg(0) -> F
            %n = ge.Neg(%d) -> {IN_PLACE}
            ge.NetOutput(%n)""",
            "-> F",
        )
        + "ge.NetOutput(%y)",
        "read-only at n: resolve; two homes at NetOutput: resolve",
    ),
    "and an argument that a loop hands on": (
        "%w = " + loop("%x", RETURNING, "F") + "ge.NetOutput(%w)",
        "two homes at NetOutput: resolve",
    ),
    "merge-input-memcpy leaves the edges of a loop alone": (
        ENTER
        + """%m = ge.Merge(%enter, %next) -> F
        %n = ge.Neg(%m) -> F
        %next = ge.NextIteration(%n) -> F""",
        "overwritten at n: resolve",
    ),
    "but parts any other two homes": (
        "%c = const(1.0) -> F\n%m = ge.Merge(%x, %c) -> F",
        "two homes at c: merge; ambiguous at m",
    ),
}


def summary(conflict):
    cure = f": {conflict.cure.partition('-')[0]}" if conflict.cure else ""
    return f"{conflict.kind} at {conflict.node.node_name}{cure}"


@pytest.mark.parametrize(("nodes", "expected"), FINDINGS.values(), ids=list(FINDINGS))
def test_what_is_found(nodes, expected):
    found = find_conflicts(root := Edited(SOURCES + nodes).root)
    assert "; ".join(map(summary, found)) == expected
    assert may_have_faults(root) or all(conflict.is_warning for conflict in found)


def test_a_condition_must_not_write_a_value_even_if_it_returns_that():
    cond = f"""%v = arg(0) -> F
        %n = ge.Neg(%v) -> {IN_PLACE}
        ge.NetOutput(%n) : (F as F {{_parent_node_index = 0}}) -> ()"""
    g = Edited(f"{SOURCES}%w = {loop('%a', RETURNING, 'F', cond)}")
    assert [(c.kind, c.node) for c in find_conflicts(g.root)] == [("overwritten", g.n)]


def test_a_plain_network_is_cleared_without_the_model():
    nodes = "%v = ge.Squeeze(%a) -> F\n%n = ge.Add(%v, %x) -> F\nge.NetOutput(%n, %v)"
    assert not may_have_faults(Edited(SOURCES + nodes).root)


@pytest.mark.parametrize(
    ("nodes", "ending"),
    [
        ("%m = ge.Merge(%a, %a) -> F", "may be live together"),
        ("ge.Assign(%x, %a)", "declare the input as a RefData to allow it"),
        ("%c = const(1.0) -> F\nge.Assign(%c, %a)", "target is never copied"),
    ],
)
def test_what_is_said_in_place_of_a_cure(nodes, ending):
    [found] = find_conflicts(Edited(SOURCES + nodes).root)
    assert found.message.endswith(ending)


def test_two_homes_are_known_by_the_one_that_is_not_the_callers_output():
    nodes = "%c = const(1.0) -> F\n%m = ge.Merge(%x, %c) -> F\nge.NetOutput(%m)"
    found = find_conflicts(Edited(SOURCES + nodes).root)
    keys = [conflict.key[1] for conflict in found if conflict.kind == "two homes"]
    assert keys == ['node "c"', 'node "x"']


def views(start, count):
    names = [start, *(f"{start}{number}" for number in range(count))]
    steps = zip(names[1:], names, strict=False)
    return "".join(f"%{y} = ge.Squeeze(%{x}) -> F\n" for y, x in steps)


def test_a_write_far_along_a_large_buffer_is_told_by_the_ends_of_its_chain():
    nodes = f"{views('a', 80)}ge.Op<Log>(%a)\n%n = ge.Neg(%a79) -> {IN_PLACE}"
    [found] = find_conflicts(Edited(SOURCES + nodes).root)
    assert found.message.count("passes") == 6
    assert 'because Squeeze "a0" passes "a" on' in found.message


def test_so_is_the_way_from_an_input_to_a_stream_op():
    nodes = f"{views('x', 20)}%m = ge.StreamMerge(%x19) -> F"
    [found] = find_conflicts(Edited(SOURCES + nodes).root)
    assert summary(found) == "stale address at m: resolve"


def test_and_that_from_an_argument_to_an_output_with_neighbours():
    row = f"%n = ge.Neg(%d19) {{continuous_output = true}} -> {IN_PLACE}"
    nodes = call("%a", f"%d = arg(0) -> F\n{views('d', 20)}{row}")
    [found] = find_conflicts(Edited(SOURCES + nodes).root)
    assert summary(found) == "placement at n: resolve"


def stream_side(name, value, bound, condition=0):
    return f"""
        %{name}_bound = {bound}
        %{name}_go = ge.StreamSwitch(%{value}, %{name}_bound)
          {{switch_condition = {condition}}} -> !ge.control
        %{name} = ge.Op<Draw>() after(%{name}_go) -> F"""


@pytest.mark.parametrize(
    ("value", "bound", "condition", "is_exclusive"),
    [
        ("i", "const(1) -> I", 0, True),
        ("cast", "const(1) -> I", 0, True),
        ("i", "const(0) -> I", 0, False),
        ("i", "const(1) -> I", 1, False),
        ("i", "const(1) -> I", 99, False),
        ("i", "ge.Abs(%i) -> I", 0, False),
        ("i", "ge.Const() -> I", 0, False),
        ("i", "const(1) -> tensor<2xi32>", 0, False),
        ("i", "const(0.5) -> tensor<f32>", 0, False),
        ("i", "const(0.5) -> tensor<bf16>", 0, False),
    ],
)
def test_two_streams_exclude_each_other_if_one_value_equals_two_integers(
    value, bound, condition, is_exclusive
):
    g = Edited(f"""
        %i = ge.Op<Draw>() -> I
        %cast = ge.Cast(%i) -> I
        {stream_side("zero", value, "const(0) -> I")}
        {stream_side("other", value, bound, condition)}
        %m = ge.StreamMerge(%zero, %other) -> F
    """)
    assert bool(find_conflicts(g.root)) != is_exclusive


@pytest.mark.parametrize(
    ("node", "source", "kinds"),
    [
        ("ge.Cast", "p", []),
        ("ge.Cast", "i", ["ambiguous"]),
        ("ge.Op<Hash>", "p", ["ambiguous"]),
    ],
)
def test_only_a_cast_boolean_is_the_predicate_of_a_switch(node, source, kinds):
    g = Edited(f"""{SOURCES}
        %i = ge.Op<Draw>() -> I
        %cast = {node}(%{source}) -> I
        {stream_side("one", "cast", "const(1) -> I")}
        %no, %yes = ge.Switch(%x, %{source}) -> (F, F)
        %n = ge.Neg(%no) -> F
        %m = ge.Merge(%n, %one) -> F
    """)
    assert [c.kind for c in find_conflicts(g.root) if c.is_warning] == kinds


def test_the_netoutput_decides_over_the_outputs_that_a_graph_lists():
    nodes = f"{SOURCES}%n = ge.Neg(%a) -> {IN_PLACE}\nge.NetOutput(%n)"
    assert not find_conflicts(Edited(nodes, outputs="a").root)


def test_the_index_of_a_merge_is_told_from_its_value():
    nodes = """%m, %i = ge.Merge(%a) -> (F, I)
        ge.Op<Log>(%i)
        %n = ge.Neg(%i) -> (I {reuse_input = true})"""
    [found] = find_conflicts(Edited(SOURCES + nodes).root)
    assert 'write over "m":1 before' in found.message
