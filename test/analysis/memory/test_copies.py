"""One rule in each case: just which copies the repair adds, and which are elided."""

import pytest
from edited_graphs import Edited, sources, waits
from memory_graphs import EMPTY, FRESH, IN_PLACE, JOIN, ROW, SOURCES, SPLIT, call, loop

from xdsl_ge.analysis.memory.coalescing import reasons_to_keep
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.analysis.memory.groups import Groups
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.memory.needs import Screening
from xdsl_ge.dialects import ge
from xdsl_ge.tools import api

REPAIR = "resolve-memory-conflicts"
SUM = f"%sum = ge.Op<AllReduce>(%a, %b) {ROW} -> {IN_PLACE}\n"
SIDE = "%side = ge.StreamSwitchN(%a) -> !ge.control\n"
FIRST = "%first = ge.NoOp() -> !ge.control\n"


def joining(port):
    """A subgraph that returns a whole of two parts, both of which are this argument."""
    return f"""%d = arg({port}) -> F
        %j = ge.Op<Join>(%d, %d) {JOIN} -> F
        ge.NetOutput(%j)"""


def copies(g):
    return [node for node in g.root.all_nodes() if isinstance(node, ge.Copy)]


def place(copy):
    awaited = f" after {waits(copy)}" if copy.control_inputs else ""
    return copy.node_name.removesuffix("_Memcpy") + awaited


def errors(g):
    return [found.kind for found in find_conflicts(g.root) if not found.is_warning]


REPAIRS = {
    "what is computed in place in a row cannot be the caller's output": (
        f"{SUM}ge.NetOutput(%sum)",
        "sum_output_0",
    ),
    "nor in another row": (
        f"{SUM}%c = ge.Abs(%x) -> F\nge.Op<Gather>(%c, %sum) {ROW}",
        "Gather_input_1",
    ),
    "a row in and a row out are set apart each": (
        """%u, %w = ge.Op<Swap>(%x, %a)
          {continuous_input = true, continuous_output = true} -> (F, F)
        ge.NetOutput(%w)""",
        "u_input_0, u_output_1",
    ),
    "a value twice in a row gets one copy": (
        f"ge.Op<Gather>(%a, %a) {ROW}",
        "Gather_input_1",
    ),
    "a whole is set apart once, however many parts it has": (
        f"%j = ge.Op<Join>(%x, %a) {JOIN} -> F\nge.Op<Log>(%j)",
        "j_input_0, j_output_0",
    ),
    "but not from an assignment to it": (
        f"%j = ge.Op<Join>(%a, %a) {JOIN} -> F\nge.Assign(%j, %x)",
        "j_input_0, j_input_1",
    ),
    "an atomic output is set apart alone": (
        "%y = "
        + call(
            "%a",
            """%d = arg(0) -> F
            %u, %w = ge.Op<Sums>(%d) {is_atomic_node = true, atomic_output_index = [0]}
              -> (F, F)
            ge.NetOutput(%u)""",
            "-> F",
        ),
        "u_output_0",
    ),
    "a loop value that nothing reads is not saved": (
        "%w = " + loop("%x", f"%unread = arg(0) -> F\n{FRESH}", "F"),
        "loop_input_0",
    ),
    "nor is it for a call after the loop": (
        f"%w = {loop('%x', FRESH, 'F')}"
        + call("%w", "%d = arg(0) -> F\nge.Op<Log>(%d)"),
        "loop_input_0",
    ),
    "the merge of a loop may have no reader either": (
        """%enter = ge.Enter(%x) {frame_name = "f"} -> F
        %m = ge.Merge(%enter, %next) -> F
        %n = ge.Neg(%enter) -> F
        %next = ge.NextIteration(%n) -> F""",
        "enter_0_input_0, next_input_0 after m",
    ),
    "an op that is no assignment gets the copy itself": (
        f"ge.Op<Log>(%a)\n%n = ge.Neg(%a) -> {IN_PLACE}",
        "n_input_0",
    ),
    "an output is saved from an assignment that does not feed the outputs": (
        "%w = "
        + loop(
            "%a",
            """%d = arg(0) -> F
            %sum = ge.AssignAdd(%d, %d) -> F
            ge.NetOutput(%sum)""",
            "F",
        )
        + "ge.NetOutput(%a)",
        "a_output_0",
    ),
    "a view is saved from an assignment with the other readers": (
        """%view = ge.Squeeze(%a) -> F
        %set = ge.Assign(%a, %x) -> F
        %y = ge.Add(%view, %set) -> F""",
        "a_output_0",
    ),
    "what is computed in place is a new value, and its input no target": (
        f"""%no, %yes = ge.Switch(%x, %p) -> (F, F)
        %n = ge.Neg(%yes) -> F
        %m = ge.Merge(%no, %n) -> F
        %w = ge.Neg(%m) -> {IN_PLACE}
        ge.Assign(%w, %a)""",
        "m_input_0",
    ),
    "an op that is no assignment needs no copy for the other readers": (
        """ge.Op<Touch>(%a) {_input_mutable = true}
        ge.NetOutput(%a)""",
        "Touch_input_0",
    ),
    "the readers of a value that is assigned later are kept apart": (
        "%u, %w = " + loop("%a, %a", FRESH, "(F, F)") + "ge.Assign(%a, %u)",
        "loop_input_0",
    ),
    "a loop whose result is a whole of its argument copies that": (
        "%w = " + loop("%a", joining(0), "F"),
        "j_input_0, j_input_1, j_output_0",
    ),
    "and starts from a copy of a variable, which it no longer is": (
        "%v = ge.Variable() -> F\n%w = "
        + loop("%v", joining(0), "F")
        + f"%n = ge.Neg(%w) -> {IN_PLACE}",
        "j_input_0, j_input_1, j_output_0, loop_input_0",
    ),
    "a stream op may keep the address of the caller's output": (
        f"ge.StreamSwitchN(%a)\n%n = ge.Neg(%a) -> {IN_PLACE}\nge.NetOutput(%a)",
        "n_input_0",
    ),
    "or that of a variable, which may also be an output": (
        """%v = ge.Variable() -> F
        ge.StreamSwitchN(%v)
        %m = ge.Merge(%a, %v) -> F
        ge.NetOutput(%v)""",
        "m_input_1",
    ),
    "a merge's first input is spared its copy": (
        "%m = ge.Merge(%x, %a, %x) -> F",
        "m_input_0, m_input_2",
    ),
    "also if a view of it is handed on unread": (
        "%m = ge.Merge(%a, %x, %x) -> F\n%view = ge.Squeeze(%a) -> F",
        "m_input_1, m_input_2",
    ),
    "a value may be several of the caller's outputs": (
        "%m = ge.Merge(%a, %b) -> F\nge.NetOutput(%m, %a, %m)",
        "m_input_0",
    ),
    "a stream merge is copied only from the caller's input": (
        f"""%m = ge.StreamMerge(%a, %a) -> F
        %n = ge.Neg(%a) -> {IN_PLACE}
        ge.NetOutput(%a)""",
        "n_input_0",
    ),
    "a whole that a loop returns is a new content of its buffer": (
        "%u, %w = " + loop("%a, %a", joining(1), "(F, F)"),
        "j_input_0, j_input_1, j_output_0, loop_input_0",
    ),
    "two stream ops are no row": (
        """%m = ge.StreamMerge(%x) -> F
        %n = ge.StreamMerge(%m) -> F""",
        "m_input_0",
    ),
    "a copy in a lowered branch waits for that side": (
        f"{SIDE}%n = ge.Neg(%x) after(%side) -> {IN_PLACE}",
        "n_input_0 after side",
    ),
    "but not for an output, which outlives a dead side": (
        f"{SIDE}ge.NetOutput(%x) after(%side)",
        "NetOutput_input_0",
    ),
    "and not for other nodes": (
        f"{FIRST}%n = ge.Neg(%x) after(%first) -> {IN_PLACE}",
        "n_input_0",
    ),
}


@pytest.mark.parametrize(("nodes", "expected"), REPAIRS.values(), ids=list(REPAIRS))
def test_where_the_repair_copies(nodes, expected):
    g = Edited(SOURCES + nodes)
    api.run_pipeline(g.module, REPAIR)
    assert (", ".join(sorted(map(place, copies(g)))), errors(g)) == (expected, [])


@pytest.mark.parametrize(
    ("reader", "label"),
    [
        ('after(%side) {_stream_label = "reader"}', "reader"),
        ("after(%side)", "source"),
        ('{_stream_label = "reader"}', "source"),
    ],
)
def test_a_copy_takes_its_readers_stream_only_in_a_lowered_branch(reader, label):
    g = Edited(f"""{SOURCES}{SIDE}
        %y = ge.Data() {{_stream_label = "source"}} -> F
        %n = ge.Neg(%y) {reader} -> {IN_PLACE}
    """)
    api.run_pipeline(g.module, REPAIR)
    assert [copy.get("_stream_label") for copy in copies(g)] == [label]


def test_the_repair_tells_of_a_twin():
    g = Edited(f"""{SOURCES}
        %enter = ge.Enter(%x) {{frame_name = "f"}} -> F
        %m = ge.Merge(%enter, %next) -> F
        %n = ge.Add(%m, %enter) -> F
        %next = ge.NextIteration(%n) -> F
    """)
    said = [found.message for found in api.run_pipeline(g.module, REPAIR)]
    assert 'node "enter_0": added, so that Merge "m" has one to itself' in said


def test_an_assignment_to_an_input_is_left_with_the_advice():
    g = Edited(f"{SOURCES}%set = ge.Assign(%x, %a) -> F\n%y = ge.Sub(%set, %x) -> F")
    *_, left = api.run_pipeline(g.module, REPAIR)
    assert left.message.endswith("as a RefData to allow it")


def test_its_result_is_still_copied_out_to_the_caller():
    g = Edited(f"{SOURCES}%set = ge.Assign(%x, %a) -> F\nge.NetOutput(%set)")
    api.run_pipeline(g.module, REPAIR)
    assert errors(g) == ["read-only"]


def test_and_so_is_its_old_value_where_a_call_returns_both():
    body = '%d = arg(0) -> F\n%e = arg(1) -> F\nge.NetOutput "end"(%d, %e)'
    g = Edited(
        f"{SOURCES}%u, %w = {call('%x, %x', body, '-> (F, F)')}ge.Assign(%u, %a)"
    )
    api.run_pipeline(g.module, REPAIR)
    assert list(map(place, copies(g))) == ["end_input_1"]


def test_the_repair_does_not_name_itself_as_the_cure_for_what_it_leaves():
    g = Edited(
        f"%v = ge.Variable() -> F\n%n = ge.Op<AllReduce>(%v) {ROW} -> {IN_PLACE}"
    )
    [left] = api.run_pipeline(g.module, REPAIR)
    assert left.message.endswith('but is variable "v"')


def test_a_variable_that_is_updated_in_a_row_is_read_on_as_itself():
    g = Edited(f"""{SOURCES}
        %v = ge.Variable() -> F
        %sum = ge.Op<AllReduce>(%v, %a) {ROW} -> {IN_PLACE}
        %y = ge.Neg(%sum) -> F
    """)
    api.run_pipeline(g.module, REPAIR)
    assert sources(g.y) == "sum"


def test_a_stream_merge_keeps_a_ref_data_that_is_assigned_behind_it():
    g = Edited(f"""{SOURCES}
        %cache = ge.RefData() -> F
        %m = ge.StreamMerge(%cache) -> F
        ge.Assign(%m, %x)
    """)
    api.run_pipeline(g.module, REPAIR)
    assert not copies(g)


@pytest.mark.parametrize(
    "nodes",
    [
        """%enter = ge.Enter(%x) {frame_name = "f", is_constant = true} -> F
        %view = ge.Squeeze(%enter) -> F
        ge.Op<Touch>(%enter) {_input_mutable = true}""",
        """%m = ge.StreamMerge(%x, none) {_next_iteration_node = "next"} -> F
        %next = ge.NextIteration(%m) {_next_iteration_node = "m"} -> F
        ge.Op<Log>(%next, %next)""",
    ],
)
def test_only_an_edge_into_a_merge_calls_for_a_twin(nodes):
    said = api.run_pipeline(Edited(SOURCES + nodes).module, REPAIR)
    assert said
    assert not any("to itself" in found.message for found in said)


@pytest.mark.parametrize(
    "nodes",
    [
        "%next = ge.NextIteration(%round) -> F\n%m = ge.Merge(%x, %a, %next) -> F",
        call(
            "%round",
            """%d = arg(0) -> F
            ge.Op<Log>(%d)
            ge.Assign(%d, %d)
            %r = ge.Squeeze(%d) -> F""",
        )
        + "%m = ge.Merge(%a, %round) -> F",
    ],
)
def test_the_repair_does_not_follow_a_view_of_itself_for_ever(nodes):
    g = Edited(f"{SOURCES}%round = ge.Squeeze(%round) -> F\n{nodes}")
    api.run_pipeline(g.module, REPAIR)
    assert "unchecked" in [found.kind for found in find_conflicts(g.root)]


ELISIONS = {
    "without the copy, its input must outlast what the copy waited for": (
        """%no, %yes = ge.Switch(%x, %p) -> (F, F)
        %early, %done = ge.Neg(%x) -> (F, !ge.control)
        %off, %on = ge.Switch(%early, %p) -> (F, F)
        %n = ge.Neg(%yes) -> F
        %view = ge.Squeeze(%n) after(%done) -> F
        %c = ge.Identity(%view) -> F
        %copied = ge.Squeeze(%c) -> F
        %m = ge.Merge(%off, %copied) -> F""",
        "view",
    ),
    "a copy of values from inside and outside a loop stays whole": (
        """%enter = ge.Enter(%a) {frame_name = "f"} -> F
        %c, %d = ge.Identity(%enter, %b) -> (F, F)""",
        "enter b",
    ),
    "an empty copy goes, and takes no write with it": (
        f"""%e = ge.Data() -> {EMPTY}
        %c = ge.Identity(%e) -> {EMPTY}
        %n = ge.Neg(%c) -> (F {{reuse_input = true}})
        ge.Op<Log>(%c)""",
        "",
    ),
    "a copy in a row stays for an argument's sake, and not in the root": (
        f"%c = ge.Identity(%a) -> F\nge.Op<Gather>(%c, %b) {ROW}\n"
        + call("%a", "%d = arg(0) -> F\nge.Op<Log>(%d)"),
        "",
    ),
    "nor does it take the write of another node": (
        f"""%e = ge.Squeeze(%x) -> {EMPTY}
        %c = ge.Identity(%e) -> {EMPTY}
        %view = ge.Squeeze(%c) -> F
        %m = ge.Merge(%view, %a) -> F""",
        "e",
    ),
    "a copy that a stream op's input needs stays as well": (
        """%d = ge.Identity(%c) -> F
        %c = ge.Identity(%x) -> F
        %view = ge.Squeeze(%c) -> F
        ge.StreamSwitchN(%view)""",
        "x",
    ),
    "slices that are in order do not keep a copy of several values whole": (
        f"""%u, %w = ge.Op<Parts>(%a) {SPLIT} -> (F, F)
        ge.Op<Touch>(%w) {{_input_mutable = true}}
        %c, %d = ge.Identity(%b, %u) -> (F, F)""",
        "u",
    ),
    "a graph with a cycle has no order to weaken": (
        "%round = ge.Neg(%round) -> F\n%c, %d = ge.Identity(%a, %b) -> (F, F)",
        "a b",
    ),
    "a trial that fails in a subgraph forgets nothing of the graph around it": (
        f"""%c = ge.Identity(%a) -> F
        %n = ge.Neg(%c) -> {IN_PLACE}
        ge.Op<Log>(%a)
        """
        + call(
            "",
            f"""%d = ge.Op<Draw>() -> F
            %s = ge.Sin(%d) -> F
            %z = ge.Op<Draw>() -> F
            %u, %w = ge.Identity(%s, %z) -> (F, F)
            %sum = ge.Add(%d, %w) -> {IN_PLACE}
            ge.NetOutput()""",
        ),
        "a, s z",
    ),
}


@pytest.mark.parametrize(("nodes", "expected"), ELISIONS.values(), ids=list(ELISIONS))
def test_which_copies_stay(nodes, expected):
    g = Edited(f"{SOURCES}{nodes}\nge.NetOutput()")
    api.run_pipeline(g.module, "elide-copies")
    assert (", ".join(map(sources, copies(g))), errors(g)) == (expected, [])


def test_a_copy_is_kept_for_a_stream_op_that_reads_its_source():
    g = Edited(
        f"{SOURCES}ge.StreamSwitchN(%x)\n%c = ge.Identity(%x) -> F\nge.NetOutput()"
    )
    assert "first run's address" in reasons_to_keep(g.root)[g.c.outputs[0]]


def test_a_size_that_is_unknown_is_not_told():
    g = Edited("""
        %a = ge.Op<Draw>() -> tensor<?xf32>
        %c = ge.Identity(%a) -> tensor<?xf32>
        ge.NetOutput(%c)
    """)
    removal, total = api.run_pipeline(g.module, "elide-copies")
    assert removal.message == 'node "c": removed'
    assert total.message.endswith("saving at least 0 bytes")


def test_what_is_left_of_a_copy_keeps_the_names_of_its_values():
    g = Edited(f"""{SOURCES}
        %gone, %kept = ge.Identity "copy"(%a, %x) -> (F, F)
        ge.NetOutput(%gone, %kept)
    """)
    api.run_pipeline(g.module, "elide-copies")
    assert [value.name_hint for value in g.copy.outputs] == ["kept"]


@pytest.mark.parametrize("reader", ["ge.Op<Log>", "ge.NetOutput"])
@pytest.mark.parametrize("position", [0, 2])
def test_a_copy_into_a_wide_merge_is_judged_without_the_sets_of_bits(reader, position):
    """Those grow with the square of the merge."""
    nodes = [f"%u{i} = ge.Op<Draw>() -> F" for i in range(2)]
    nodes.insert(
        position, f"%a = ge.Op<Draw>() -> F\n%c = ge.Identity(%a) -> F\n{reader}(%a)"
    )
    g = Edited("\n".join(nodes) + "\n%m = ge.Merge(%c, %u0, %u1) -> F")
    assert "could write over" in Screening(Memory(g.root)).reason(g.c.outputs[0])


@pytest.mark.parametrize(
    "nodes",
    [
        "%u = ge.Op<Draw>() -> F\n%w = ge.Neg(%u) -> F\n%a = ge.Neg(%w) -> F\n"
        "%c = ge.Identity(%a) -> F",
        f"%a = ge.Op<Draw>() -> {EMPTY}\n%c = ge.Identity(%a) -> F\n"
        "%u, %w = ge.Op<Two>() -> (F, F)",
        f"%a = ge.Op<Draw>() -> F\n%c = ge.Identity(%a) -> {EMPTY}\n"
        "%u, %w = ge.Op<Two>() -> (F, F)",
    ],
)
def test_but_not_for_writes_that_come_first_or_for_an_empty_tensor(nodes):
    g = Edited(f"{nodes}\nge.Op<Log>(%a)\n%m = ge.Merge(%c, %u, %w) -> F")
    assert Screening(Memory(g.root)).reason(g.c.outputs[0]) is None


@pytest.mark.parametrize(
    ("results", "kept"),
    [("%d1, %new, %count", 3), ("%d1, %d0, %count", 4), ("%d1, %one, %n", 4)],
)
def test_no_value_stays_in_a_bodys_copies_that_could_go_alone(results, kept):
    body = f"""%d0 = arg(0) -> F
        %d1 = arg(1) -> F
        %new = ge.Op<Draw>() -> F
        %d2 = arg(2) -> F
        %n = ge.Neg(%d2) -> F
        %count = ge.Neg(%n) -> F
        %one = const(1.0) -> F
        ge.NetOutput({results})"""
    start = "%a:3 = ge.Op<Draw>() -> (F, F, F)\n%w:3 = "
    g = Edited(start + loop("%a#0, %a#1, %a#2", body, "(F, F, F)"))
    api.run_pipeline(g.module, "subgraph,elide-copies,check-memory")
    assert sum(copy.output_count for copy in copies(g)) == kept


def test_a_wide_body_is_not_checked_again_for_each_of_its_results(monkeypatch):
    """Each odd result holds back the write of the one before it."""
    ports = range(32)
    body = "".join(f"%d{i} = arg({i}) -> F\n" for i in ports)
    body += "".join(f"%s{i} = ge.Add(%d{i}, %d{i - i % 2}) -> F\n" for i in ports)
    body += "".join(f"%n{i} = ge.Neg(%s{i}) -> F\n" for i in ports)
    types = f"({', '.join('F' for _ in ports)})"
    body += f"%c:32 = ge.Identity({', '.join(f'%n{i}' for i in ports)}) -> {types}\n"
    body += f"ge.NetOutput({', '.join(f'%c#{i}' for i in ports)})"
    inputs = ", ".join(f"%a#{i}" for i in ports)
    g = Edited(f"%a:32 = ge.Op<Draw>() -> {types}\n%w:32 = {loop(inputs, body, types)}")

    loads, load = [], Groups.load
    monkeypatch.setattr(Groups, "load", lambda *args: loads.append(1) or load(*args))
    assert all(reasons_to_keep(g.root).values())
    assert len(loads) < 8
