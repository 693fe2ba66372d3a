"""Reshaping edges, conditions, writes that are no assignments, and a run's options."""

import weakref

import numpy as np
import pytest
from small_graphs import graph, outputs

from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.tools import api

WIDE, TALL, ANY = "tensor<2x3xf32>", "tensor<3x2xf32>", "tensor<?x?xf32>"


def identity(name, type):
    return f'ge.graph "{name}" {{ %a = arg(0) -> {type}  ge.NetOutput(%a) }}'


@pytest.mark.parametrize(
    "node",
    [
        f"%c = ge.Identity(%x) : ({WIDE} as {TALL}) -> {ANY}",
        f"%c = ge.Merge(%x) : ({WIDE} as {TALL}) -> {ANY}",
        f"%no, %c = ge.Switch(%x, %p) : ({WIDE} as {TALL}, B) -> ({ANY}, {ANY})",
        f"%c = ge.PartitionedCall(%x) : ({WIDE} as {TALL}) -> {ANY}"
        f"{{ {identity('f', ANY)} }}",
        f"%c = ge.PartitionedCall(%x) -> {ANY} {{ {identity('f', TALL)} }}",
    ],
)
def test_a_node_that_only_hands_a_value_on_reshapes_it_too(node):
    module = graph(f"""%x = ge.Data() -> {WIDE}
      %p = const(true) -> B
      {node}
      ge.NetOutput(%c)""")
    assert outputs(module, {"x": [[1, 2, 3], [4, 5, 6]]}) == [[[1, 2], [3, 4], [5, 6]]]


def test_a_result_must_fit_its_output():
    module = graph("%x = ge.Data() -> F  %y = ge.Neg(%x) -> tensor<7x7xf32>")
    with pytest.raises(GeError, match="output 0: 2xf32 cannot be read as 7x7xf32"):
        outputs(module, {"x": [1, 2]})


@pytest.mark.parametrize(("condition", "expected"), [([0], -2), ([0, 0], -2), ([], 4)])
def test_a_condition_that_is_no_scalar_holds_unless_it_is_empty(condition, expected):
    module = graph("""%p = ge.Data() -> tensor<?xi1>  %x = ge.Data() -> I
      %y = ge.If(%p, %x) -> I {
        ge.graph "t" { %a = arg(1) -> I  %r = ge.Neg(%a) -> I  ge.NetOutput(%r) }
        ge.graph "e" { %a = arg(1) -> I  %r = ge.Square(%a) -> I  ge.NetOutput(%r) }
      }
      ge.NetOutput(%y)""")
    assert outputs(module, {"p": np.array(condition, bool), "x": 2}) == [expected]


@pytest.mark.parametrize("memory", ["values", "device"])
@pytest.mark.parametrize(
    "nodes",
    [
        "%v = ge.RefData() -> F  %set = ge.Assign(%v, %x) -> F",
        """%v = ge.Variable() -> F
        %set = ge.Abs(%x) -> (F {ref_var_src_var_name = "v"})""",
        """%v = ge.Variable() -> F
        %m = ge.Merge(%v) -> F  %set = ge.Assign(%m, %x) -> F""",
        """%v = ge.Variable() -> F
        %axis = const(0) -> I
        %view = ge.ExpandDims(%v, %axis) -> tensor<1x2xf32>
        %row = ge.ExpandDims(%x, %axis) -> tensor<1x2xf32>
        %set = ge.Assign(%view, %row) -> tensor<1x2xf32>""",
    ],
)
def test_each_way_to_write_a_variable(nodes, memory):
    module = graph(f"""%x = ge.AippData() -> F
      {nodes}
      %y = ge.Neg(%x) -> F
      ge.NetOutput(%y)""")
    run = api.run(module, {"x": [1, 2], "v": [0, 0]}, memory=memory, runs=2)
    assert run.faults == []
    assert run.variables["v"].tolist() == [1, 2]


@pytest.mark.parametrize("memory", ["values", "device"])
def test_an_output_that_is_a_variable_may_be_computed_from_it(memory):
    module = graph("""%v = ge.Variable() -> F
      %y = ge.Neg(%v) -> (F {ref_var_src_var_name = "v"})
      ge.NetOutput(%y)""")
    run = api.run(module, {"v": [1, 2]}, memory=memory, runs=3)
    assert run.faults == []
    assert run.variables["v"].tolist() == [-1, -2]


@pytest.mark.parametrize("memory", ["values", "device"])
def test_the_node_that_ge_puts_after_a_write_to_a_cache_is_no_input(memory):
    module = graph("""%x = ge.Data() -> F
      %cache = ge.RefData() -> F
      %add = ge.AssignAdd(%cache, %x) -> F
      %again = ge.Op<RefData>(%add) {ref_var_src_var_name = "cache"} -> F
      %y = ge.Neg(%again) -> F
      ge.NetOutput(%y)""")
    assert api.run_pipeline(module, "check-ops,check-memory,infer-shapes") == []
    run = api.run(module, {"x": [1, 2], "cache": [10, 20]}, memory=memory, runs=2)
    assert run.faults == []
    assert run.outputs["output_0"].tolist() == [-12, -24]


def test_a_constant_that_is_kept_in_another_file_is_named():
    with pytest.raises(GeError, match=r'1 constant \("w"\), which are kept outside'):
        outputs(graph("%w = ge.FileConstant() -> F"))


def test_outputs_have_their_names_only_in_a_graph_that_is_marked():
    name = 'F {{_origin_output_tensor_name = "{}"}}'.format
    module = graph(f"""%x = ge.Data() -> F
      ge.NetOutput(%x, %x, %x, %x)
        : ({name("z")}, {name("a")}, F, {name("z")}) -> ()""")
    names = list(api.run(module, {"x": [1, 2]}).outputs)
    assert names == [f"output_{position}" for position in range(4)]
    (root,) = api.ge.root_graphs(module)
    root.attributes["_has_named_outputs"] = api.ge.to_attribute(True)
    names = list(api.run(module, {"x": [1, 2]}).outputs)
    assert names == ["z", "a", "output_2", "output_3"]


def test_a_graph_without_shapes_runs_and_stays_as_it_was():
    module = graph("%x = ge.Data() -> F  %y = ge.Neg(%x) -> tensor<f32>")
    before = api.to_text(module)
    assert outputs(module, {"x": [1, 2]}) == [[-1, -2]]
    assert api.to_text(module) == before


def test_a_session_takes_another_shape_each_time():
    session = api.Session(graph(f"%x = ge.Data() -> {ANY}  %y = ge.Neg(%x) -> {ANY}"))
    for shape in (1, 2), (3, 1):
        run = session.run({"x": np.ones(shape, np.float32)})
        assert run.outputs["output_0"].shape == shape


def test_saturation():
    half = "tensor<3xf16>"
    module = graph(f"""%x = ge.Data() -> {half}  %a = ge.Square(%x) -> {half}
      %y = ge.RealDiv(%a, %x) -> {half}  ge.NetOutput(%a, %y)""")
    inputs = {"x": [1024, 0, 2]}
    assert str(outputs(module, inputs)) == "[[inf, 0.0, 4.0], [inf, nan, 2.0]]"
    found = outputs(module, inputs, overflow="saturate")
    assert found == [[65504, 0, 4], [63.96875, 0, 2]]


def test_an_observer_sees_each_value_and_dead_ones_are_freed():
    module = graph("""%x = ge.Data() -> F  %a = ge.Neg(%x) -> F  %b = ge.Abs(%a) -> F
      %c = ge.Square(%b) -> F""")
    seen, arrays = {}, {}

    def observe(node, results):
        live = [name for name, array in arrays.items() if array() is not None]
        seen[node.node_name] = results[0].tolist(), live
        arrays[node.node_name] = weakref.ref(results[0])

    api.run(module, {"x": [1, 2]}, observer=observe)
    assert seen["a"] == ([-1, -2], ["x"])
    assert seen["c"] == ([1, 4], ["x", "b"])
