import random

import pytest
from edited_graphs import Edited
from memory_graphs import JOIN, SOURCES
from random_graphs import random_graph
from xdsl.dialects.builtin import DictionaryAttr

from xdsl_ge.analysis.bitsets import set_bits
from xdsl_ge.analysis.memory import interference
from xdsl_ge.analysis.memory.buffers import Buffers
from xdsl_ge.analysis.memory.coalescing import reasons_to_keep
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.analysis.memory.guards import ALWAYS, MAX_CONDITIONS
from xdsl_ge.analysis.memory.interference import (
    InterferenceQuery,
    Lifetime,
    find_overlaps,
)
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.analysis.walks import dependents
from xdsl_ge.dialects import ge
from xdsl_ge.tools import api
from xdsl_ge.tools.api import GraphBuilder

TENSOR = ge.Descriptor.plain(ge.DataType.FLOAT, (2,))
FLAG = ge.Descriptor.plain(ge.DataType.BOOL, ())


def root_of(module):
    return next(ge.root_graphs(module))


def errors(graph):
    return [conflict for conflict in find_conflicts(graph) if not conflict.is_warning]


def copies(graph):
    return [node for node in graph.all_nodes() if isinstance(node, ge.Copy)]


@pytest.mark.parametrize("writes_per_sweep", [1, 7, 4096])
def test_sweeps_agree_with_walking_the_edges(writes_per_sweep, monkeypatch):
    monkeypatch.setattr(interference, "WRITES_PER_SWEEP", writes_per_sweep)
    rng, builder = random.Random(0), GraphBuilder()
    nodes = [builder.data(TENSOR)]
    for _ in range(60):
        nodes.append(builder.add("Vendor", rng.choices(nodes[-12:], k=2)))
    schedule = Memory(builder.graph).schedule(builder.graph)
    later = {node: dependents([node]) for node in nodes}

    queries, expected = [], set()
    for number in range(3):
        writers, spans = rng.sample(nodes, 20), [rng.sample(nodes, 2) for _ in range(9)]
        lifetimes = [
            Lifetime(a.results[0], b, schedule.step[a], schedule.step[b], ALWAYS)
            for a, b in spans
        ]
        queries.append(InterferenceQuery(writers, lifetimes))
        expected |= {
            (number, index, writer)
            for index, (start, end) in enumerate(spans)
            for writer in writers
            if start not in later[writer] and writer not in later[end] - {end}
        }
    found = {
        (query, index, queries[query].writers[first + bit])
        for query, index, first, bits in find_overlaps(schedule, queries)
        for bit in set_bits(bits)
    }
    assert found == expected
    assert 0 < len(found) < 3 * 9 * 20


@pytest.mark.parametrize("seed", range(4))
def test_small_sweeps_change_no_conflict_and_no_repair(seed, monkeypatch):
    def outcome():
        module = random_graph(seed, ambiguous=True)
        keys = {conflict.key for conflict in find_conflicts(root_of(module))}
        api.run_pipeline(module, "subgraph,resolve-memory-conflicts,elide-copies")
        assert errors(root_of(module)) == []
        return keys, api.to_text(module)

    expected = outcome()
    monkeypatch.setattr(interference, "WRITES_PER_SWEEP", 2)
    assert outcome() == expected


def test_a_long_chain_is_told_by_its_ends():
    builder = GraphBuilder()
    value = builder.data(TENSOR, name="x")
    for number in range(2000):
        value = builder.add("Reshape", [value], name=f"r{number}")
    builder.output([value])
    [conflict] = find_conflicts(builder.graph)
    assert conflict.kind == "two homes"
    assert "..., " in conflict.message
    assert 'Reshape "r1999" passes "r1998" on' in conflict.message
    assert len(conflict.message) < 1000


def test_a_long_chain_of_copies_shrinks_to_the_one_that_is_needed():
    builder = GraphBuilder()
    value = builder.data(TENSOR)
    for _ in range(2000):
        value = builder.add("Identity", [value])
    builder.output([value])
    api.run_pipeline(builder.module(), "elide-copies,check-memory")
    assert len(copies(builder.graph)) == 1


@pytest.mark.parametrize(
    ("depth", "kinds"), [(MAX_CONDITIONS, []), (MAX_CONDITIONS + 2, ["ambiguous"])]
)
def test_an_else_if_chain_is_exclusive_up_to_the_limit(depth, kinds):
    builder = GraphBuilder()
    rest, branches = builder.data(TENSOR), []
    for _ in range(depth):
        switch = builder.add("Switch", [rest, builder.data(FLAG)], [TENSOR] * 2)
        rest, taken = switch.outputs
        branches.append(builder.add("Neg", [taken]))
    builder.add("Merge", branches)
    assert [conflict.kind for conflict in find_conflicts(builder.graph)] == kinds


def test_a_conflict_keeps_its_key_when_a_pass_renames_the_writer():
    module = api.parse(
        """
        ge.graph "main" {
          %x = ge.Data() -> tensor<i32>
          %w = ge.While(%x) -> tensor<i32> {
            ge.graph "cond" {
              %v = ge.Data() {_parent_node_index = 0} -> tensor<i32>
              ge.NetOutput(%v)
            }
            ge.graph "body" {
              %zero = ge.Op<Draw>() -> tensor<i32>
              ge.NetOutput(%zero)
            }
          }
        }
        """
    )
    [before] = find_conflicts(root_of(module))
    api.run_pipeline(module, "subgraph")
    [after] = find_conflicts(root_of(module))
    assert before.node is not after.node
    assert before.key == after.key


@pytest.mark.parametrize("seed", range(3))
def test_a_second_run_changes_nothing(seed):
    module = random_graph(seed)
    for name in "resolve-memory-conflicts", "elide-copies":
        api.run_pipeline(module, name)
        text = api.to_text(module)
        api.run_pipeline(module, f"{name},check-memory")
        assert api.to_text(module) == text


def test_a_listed_output_lives_to_the_end():
    module = api.parse(
        """
        ge.graph "main" {
          %x = ge.Data() -> tensor<2xf32>
          %a = ge.Abs(%x) -> tensor<2xf32>
          %b = ge.Neg(%a) -> (tensor<2xf32> {reuse_input = true})
        }
        """
    )
    graph = root_of(module)
    assert errors(graph) == []
    graph.properties["fields"] = DictionaryAttr({"output": ge.to_attribute(["a:0"])})
    assert [conflict.kind for conflict in errors(graph)] == ["overwritten"]


@pytest.mark.parametrize("width", [2, 6])
def test_a_result_stays_copied_if_only_it_holds_back_the_write_of_another(width):
    """Each odd result also reads the argument before it, which must wait for that."""
    condition = GraphBuilder("cond", is_subgraph=True)
    condition.output([condition.add("GoOn", [], [FLAG])], bind=False)
    body = GraphBuilder("body", is_subgraph=True)
    old = [body.data(TENSOR) for _ in range(width)]
    sums = [body.add("Add", [value, old[i - i % 2]]) for i, value in enumerate(old)]
    body.output([body.add("Neg", [value]) for value in sums])
    builder = GraphBuilder()
    starts = [builder.add("Draw", [], [TENSOR]) for _ in old]
    builder.add("While", starts, [TENSOR] * width, subgraphs=[condition, body])

    api.run_pipeline(builder.module(), "subgraph,elide-copies,check-memory")
    [copy] = copies(builder.graph)
    assert (copy.node_name, copy.output_count) == ("body_output_Memcpy", width)


def test_without_zero_copy_a_stream_merge_may_take_the_callers_input():
    builder = GraphBuilder()
    merge = builder.add("StreamMerge", [builder.data(TENSOR)])
    builder.output([merge])
    api.run_pipeline(builder.module(), "resolve-memory-conflicts{zero-copy=false}")
    [copy] = copies(builder.graph)
    assert copy.input(0) is merge.results[0]


def test_a_wrapped_copy_with_more_inputs_than_outputs_stays():
    module = api.parse(
        """
        ge.graph "main" {
          %a = ge.Op<Draw>() -> tensor<2xf32>
          %b = ge.Op<Draw>() -> tensor<2xf32>
          %c = ge.FrameworkOp(%a, %b) {original_type = "Identity"} -> tensor<2xf32>
          ge.NetOutput(%c)
        }
        """
    )
    before = api.to_text(module)
    api.run_pipeline(module, "elide-copies")
    assert api.to_text(module) == before


def test_a_copy_within_one_buffer_is_not_blamed_on_the_buffers_home():
    builder = GraphBuilder()
    value = builder.data(TENSOR)
    copy = builder.add("Identity", [value])
    builder.add("Merge", [value, builder.add("Reshape", [copy])])
    reasons = reasons_to_keep(builder.graph)
    assert reasons == {copy.results[0]: "its input and output already share a buffer"}


@pytest.mark.parametrize("join_slices", [True, False])
def test_an_op_without_a_task_is_one_buffer_or_else_a_writer(join_slices):
    g = Edited(f"{SOURCES}%j = ge.Op<Join>(%a, %a) {JOIN} -> F")
    buffer = Buffers(g.root, join_slices=join_slices).of[g.j.outputs[0]]
    assert len(buffer.values) == 1 + join_slices
    assert [write.node for write in buffer.writes] == [g.a if join_slices else g.j]
