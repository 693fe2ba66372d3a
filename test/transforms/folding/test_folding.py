"""What lit cannot show: sizes, memory, imports, and the pass among others."""

import subprocess
import sys
import tracemalloc
from importlib import import_module

import numpy as np
import pytest
from small_graphs import graph

from xdsl_ge.dialects.diagnostics import UsageError
from xdsl_ge.dialects.ge.arrays import to_array
from xdsl_ge.tools import api
from xdsl_ge.tools.api import GraphBuilder, ge
from xdsl_ge.transforms import aicpu_constant_folding
from xdsl_ge.transforms.rewriting.folding_edits import MAX_SHARED_WAITS

FOLD = "aicpu-constant-folding"

STRIPPED = """
ge.graph "main" {
  %w = ge.Const() -> tensor<2xf32>
  %a = ge.Neg(%w) -> tensor<2xf32>
  %b = ge.Abs(%w) -> tensor<2xf32>
  ge.NetOutput(%a, %b)
}
"""


def test_stripped_weights_get_a_remark_each_and_one_warning():
    found = api.run_pipeline(api.parse(STRIPPED), FOLD)
    assert [d.severity for d in found] == ["remark", "remark", "warning"]
    assert 'the weights of "w" were stripped' in found[0].message
    assert "2 nodes; set DUMP_GE_GRAPH=1" in found[2].message


def test_numpy_is_not_loaded_while_nothing_can_be_folded():
    script = (
        "import sys; from xdsl_ge.tools import api;"
        f"api.run_pipeline(api.parse({STRIPPED!r}), {FOLD!r});"
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_negative_size_is_bad_usage():
    with pytest.raises(UsageError, match="cannot be negative"):
        api.run_pipeline(api.parse(STRIPPED), FOLD + "{max-bytes=-1}")


def test_the_copies_that_subgraph_inserts_stay():
    body = GraphBuilder("body", is_subgraph=True)
    body.output([body.const(np.int32(1))])
    outer = GraphBuilder()
    desc = ge.Descriptor.plain(ge.DataType.INT32, ())
    outer.output([outer.add("PartitionedCall", [], [desc], subgraphs=[body])])
    module = outer.module()
    api.run_pipeline(module, "subgraph")
    with_copy = api.to_text(module)
    api.run_pipeline(module, FOLD)
    assert "ge.Identity" in with_copy
    assert api.to_text(module) == with_copy


def test_dead_values_are_released_along_a_chain():
    builder = GraphBuilder()
    weight = np.arange(2**18, dtype=np.int32)
    one, last = builder.const(np.int32(1)), builder.const(weight)
    for _ in range(50):
        last = builder.add("Add", [last, one])
    builder.output([last])
    module = builder.module()
    import_module("xdsl_ge.interpreters.kernels")  # Or it would be counted.
    tracemalloc.start()
    try:
        api.run_pipeline(module, FOLD)
        assert tracemalloc.get_traced_memory()[1] < 4 * weight.nbytes
    finally:
        tracemalloc.stop()
    constant, _ = builder.graph.nodes
    assert (to_array(constant.weights) == weight + 50).all()


def waits(node):
    """The gates before a node, whatever stands in between."""
    found, pending = set(), node.control_inputs
    while pending:
        found.add(source := pending.pop())
        pending += source.control_inputs
    return {source for source in found if source.node_name.startswith("gate")}


@pytest.mark.parametrize("every_link_is_read", [False, True])
def test_waits_along_a_chain_are_kept_and_do_not_pile_up(every_link_is_read):
    builder, length = GraphBuilder(), 400
    gates = [builder.add("NoOp", name="gate") for _ in range(length)]
    links = [builder.const(np.int32(1))]
    for gate in gates:
        links.append(builder.add("Neg", [links[-1]], after=[gate]))
    output = builder.output(links[1:] if every_link_is_read else links[-1:])
    api.run_pipeline(builder.module(), FOLD)

    constants = [ge.producer(value) for value in output.inputs]
    for count, constant in enumerate(constants, length - len(constants) + 1):
        assert waits(constant) == set(gates[:count])
    edges = sum(len(node.control_inputs) for node in builder.graph.nodes)
    assert edges <= (40 * length if every_link_is_read else length)


@pytest.mark.parametrize(
    ("value", "stored", "read", "max_bytes", "remark"),
    [
        ("1", "4xi32", "8xi16", 16, ": folded"),
        ("1", "5xi32", "10xi16", 16, "too large to be read as"),
        ("1", "5xi32", "5xf32", 20, ": folded"),
        ("1", "5xi32", "5xf32", 19, "its inputs are too large"),
        ("[1, 2, 3, 4, 5]", "5xi32", "10xi16", 16, ": folded"),
    ],
)
def test_only_a_splat_over_the_limit_is_too_large_an_input(
    monkeypatch, value, stored, read, max_bytes, remark
):
    monkeypatch.setattr(aicpu_constant_folding, "DEFAULT_MAX_BYTES", 16)
    module = graph(f"""
        %c = const({value}) -> tensor<{stored}>
        %y = ge.Neg(%c) : (tensor<{stored}> as tensor<{read}>) -> tensor<{read}>
        ge.NetOutput(%y)
    """)
    [found] = api.run_pipeline(module, f"{FOLD}{{max-bytes={max_bytes}}}")
    assert remark in str(found)


def test_a_constant_of_strings_is_not_read():
    builder, desc = GraphBuilder(), ge.Descriptor.plain(ge.DataType.STRING, (1,))
    value = ge.Weights.from_bytes(desc, b"text")
    text = builder.add("Const", [], [desc], value=value)
    builder.output([builder.add("Neg", [text], [desc])])
    [found] = api.run_pipeline(builder.module(), FOLD)
    assert "no kernel for a tensor of" in found.message


@pytest.mark.parametrize("over_the_limit", [0, 1])
def test_constants_wait_through_one_node_only_if_the_waits_are_many(over_the_limit):
    builder, count = GraphBuilder(), MAX_SHARED_WAITS + over_the_limit
    gates = [builder.add("NoOp", name="gate") for _ in range(count)]
    first = builder.add("Neg", [builder.const(np.int32(1))], after=gates)
    second = builder.add("Neg", [first])
    output = builder.output([second, builder.add("Neg", [second])])
    api.run_pipeline(builder.module(), FOLD)
    for constant in map(ge.producer, output.inputs):
        assert len(constant.control_inputs) == (1 if over_the_limit else count)
        assert waits(constant) == set(gates)


def test_the_steps_on_the_device_are_printed_only_on_request(capsys):
    nodes = "%c = const(1) -> I\n%y = ge.Neg(%c) -> I\nge.NetOutput(%y)"
    api.run_pipeline(graph(nodes), FOLD)
    assert not capsys.readouterr().err
    api.run_pipeline(graph(nodes), FOLD + "{trace=true}")
    assert capsys.readouterr().err.startswith("aicpu: ")


@pytest.mark.parametrize(
    ("reader", "is_folded"), [("ge.Squeeze", False), ("ge.Merge", True)]
)
def test_a_write_behind_a_merge_stops_no_fold_since_a_copy_will_come(reader, is_folded):
    module = graph(f"""
        %c = const(1.0) -> F
        %y = ge.Neg(%c) -> F
        %handed = {reader}(%y) -> F
        %w = ge.Abs(%handed) -> (F {{reuse_input = true}})
        ge.NetOutput(%w)
    """)
    api.run_pipeline(module, FOLD)
    assert ("y_folded" in api.to_text(module)) == is_folded


@pytest.mark.parametrize(
    ("reader", "is_copied"),
    [
        ("ge.StreamSwitchN(%y)", False),
        ("%no, %yes = ge.Switch(%y, %p) -> (F, F)\n%m = ge.Merge(%no) -> F", True),
        ("%no, %yes = ge.Switch(%y, %p) -> (F, F)\n%m = ge.Abs(%no) -> F", False),
    ],
)
def test_a_new_constant_is_copied_only_for_a_reader_that_needs_a_buffer(
    reader, is_copied
):
    start = "%p = ge.Data() -> B\n%c = const(1.0) -> F\n%y = ge.Neg(%c) -> F\n"
    module = graph(f"{start}{reader}\nge.NetOutput()")
    api.run_pipeline(module, FOLD + "{keep-buffers=true}")
    assert api.to_text(module).count("ge.Identity") == is_copied


@pytest.mark.parametrize("option", ["true", "false"])
def test_a_step_of_a_quantized_op_is_kept_only_on_request(option):
    module = graph("""
        %c = const(1.0) -> F
        %y = ge.Neg(%c) {_datadump_original_op_types = ["DequantizeLinear"]} -> F
        ge.NetOutput(%y)
    """)
    [found] = api.run_pipeline(module, f"{FOLD}{{keep-quantized={option}}}")
    assert ("a step of a quantized op" in found.message) == (option == "true")
