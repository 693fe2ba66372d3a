"""If, Loop, Scan and functions."""

import pytest
from onnx_models import assert_runs_as_in_onnxruntime, convert, nodes_of, parse

from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.formats.onnx.converters.control import Subgraph
from xdsl_ge.tools import api

NESTED = """(bool[1] c, bool d, float[N] x) => (float[] y, float[] z) <float w = {2}> {
    y, z = If(c) <
        then_branch = t () => (float[] a, float[] same) <float own = {10}> {
            same = Identity(x)
            a = If(d) <
                then_branch = tt () => (float[] b) { b = Mul(x, own) },
                else_branch = te () => (float[] b) { b = Mul(x, w) }
            >
        },
        else_branch = e () => (float[] a, float[] own) <float[2, 1] own = {3, 4}> {
            a = Add(x, own)
        }
    >
}"""


@pytest.mark.parametrize(("c", "d"), [(True, True), (True, False), (False, True)])
def test_branches_see_outer_names_and_their_own_weights(c, d):
    assert_runs_as_in_onnxruntime(NESTED, c=[c], d=d)


def test_a_branch_that_cannot_run_on_these_shapes_is_only_a_warning():
    text = """(bool c, float[2, 3] x) => (float[] y) <int64[1] first = {0}> {
        y = If(c) <
            then_branch = t () => (float[] b) {
                a = Squeeze(x, first)  b = Transpose(a)
            },
            else_branch = e () => (float[] b) { b = Neg(x) }
        >
    }"""
    said = []
    with handle_diagnostics(said.append):
        module = convert(parse(text))
    assert [(d.severity, "fails if it runs" in d.message) for d in said] == [
        ("warning", True)
    ]
    assert api.run(module, {"c": False, "x": [[1] * 3] * 2}).outputs["y"][0, 0] == -1


LOOP = """(int64 n, bool c, float[2] x) => (float[] sum, float[] grown, float[] all) {
    sum, grown, all = Loop(%s, x, x) <
        body = b (int64 i, bool go, float[2] s, float[N] g)
        => (bool again, float[2] t, float[M] h, float[2] seen) <float most = {40}> {
        f = Cast <to = 1> (i)
        step = Mul(x, f)
        t = Add(s, step)
        h = Concat <axis = 0> (g, t)
        seen = Identity(s)
        top = ReduceMax <keepdims = 0> (t)
        again = Less(top, most)
    }>
}"""


@pytest.mark.parametrize(
    ("limits", "n", "c"),
    [
        ("n, c", 3, True),
        ("n, c", 99, True),
        ("n, c", 3, False),
        ("n, c", 0, True),
        ('n, ""', 99, True),
        ('"", c', 0, True),
    ],
)
def test_a_loop_ends_by_its_count_or_its_condition(limits, n, c):
    module = assert_runs_as_in_onnxruntime(LOOP % limits, n=n, c=c, x=[1, 2])
    results = nodes_of(module)["NetOutput"]
    assert [results.input_desc(i).shape for i in range(3)] == [(2,), (-1,), (-1, 2)]


def test_the_first_value_of_a_loop_variable_is_no_constant_in_the_body():
    assert_runs_as_in_onnxruntime(
        """(float[2, 3] x) => (int64[1] last, int64[] shapes)
        <int64 n = {2}, bool c = {1}, int64[1] first = {0}, int64[1] one = {1}> {
            last, shapes = Loop(n, c, first) <
                body = b (int64[1] i, bool go, int64[1] axis)
                => (bool go_on, int64[1] next, int64[3] shape) {
                go_on = Identity(go)
                next = Add(axis, one)
                wider = Unsqueeze(x, axis)
                shape = Shape(wider)
            }>
        }"""
    )


def loop_around(nodes, first="x", result="y", number=0):
    """`nodes` compute `r0` from `a0`, or likewise with another number."""
    return f"""{result} = Loop(n, "", {first}) <body = b
        (int64 i{number}, bool c{number}, float[] a{number})
        => (bool d{number}, float[] r{number})
        {{ d{number} = Identity(c{number})  {nodes} }}>"""


def with_loop(nodes):
    return f"""(int64 n, float[1, 2, 3, 3] x, float s) => (float[] y)
        <float[2, 2] w = {{1, 2, 3, 4}}, int64[1] front = {{0}}> {{ {nodes} }}"""


POOL = "AveragePool <kernel_shape = [2, 2], dilations = [2, 2], pads = [1, 1, 1, 1]>"


@pytest.mark.parametrize("n", [0, 1, 3])
@pytest.mark.parametrize(
    ("first", "nodes", "shape"),
    [
        ("x", f"r0 = {POOL} (a0)", (1, 2, 3, 3)),
        ("x", f"p = {POOL} (a0)  r0 = Concat <axis = 0> (a0, p)", (-1, 2, 3, 3)),
        ("s", "r0 = Add(a0, x)", UNRANKED),
        ("w", "t = Transpose(a0)  r0 = Unsqueeze(t, front)", UNRANKED),
    ],
)
def test_a_loops_body_knows_the_sizes_that_stay_and_no_others(first, nodes, shape, n):
    text = with_loop(loop_around(nodes, first))
    module = assert_runs_as_in_onnxruntime(text, n=n)
    assert nodes_of(module)["NetOutput"].input_desc(0).shape == shape
    assert [graph.graph_name for graph in nodes_of(module)["y"].subgraphs] == [
        "y/cond",
        "y/body",
    ]


def test_nested_loops_are_not_converted_exponentially_often(
    monkeypatch,
):
    nodes, depth = "", 10
    for level in reversed(range(depth)):
        nodes += f" r{level} = Concat <axis = 0> (a{level}, x)"
        nodes = loop_around(nodes, "x", f"y{level or ''}", level)
    bodies, original = [], Subgraph.convert
    monkeypatch.setattr(
        Subgraph, "convert", lambda *given: bodies.append(1) or original(*given)
    )
    convert(parse(with_loop(nodes)))
    assert depth < len(bodies) < depth**2


def test_a_scan_has_axes_and_directions():
    assert_runs_as_in_onnxruntime(
        """(float[2] s, float[2, N] x, float[N, 2] y) => (float[] last, float[] all) {
            last, all = Scan(s, x, y) <
                num_scan_inputs = 2, scan_input_axes = [-1, 0],
                scan_input_directions = [1, 0], scan_output_axes = [1],
                scan_output_directions = [1],
                body = b (float[2] a, float[2] p, float[2] q)
                => (float[2] c, float[2] d) {
                    c = Add(a, p)  d = Mul(c, q)
                }
            >
        }"""
    )


def test_a_function_of_the_model_is_inlined_with_its_attributes():
    module = assert_runs_as_in_onnxruntime(
        """(float[2, 3] x) => (float[] y) {
            [first] a = custom.Top <along = 0> (x)
            [second] y = custom.Top(a)
        }
        <domain: "custom", opset_import: ["" : 21]>
        Top <along: int = 1> (x) => (y) {
            both = Concat <axis: int = @along> (x, x)
            y = Neg(both)
        }"""
    )
    nodes = nodes_of(module)
    assert {"first", "first/both", "second", "second/both"} <= set(nodes)
    assert original_names(nodes["second/both"]) == ("second",)


SQUEEZED = """(float[N, 2, 3] x) => (float[] y) %s { a = Squeeze(x)  y = Conv(a, a) }"""


def test_a_rank_that_cannot_be_inferred_comes_from_the_model_or_the_user():
    with pytest.raises(api.GeError, match="Conv: the rank of an input is unknown"):
        convert(parse(SQUEEZED % ""))
    declared = assert_runs_as_in_onnxruntime(SQUEEZED % "<float[N, 2, 3] a>")
    with pytest.raises(api.GeError):
        api.run(declared, {"x": [[[1] * 3] * 2]})
    given = convert(parse(SQUEEZED % ""), input_shape="x:4,2,3")
    assert nodes_of(given)["y"].output_desc(0).shape == (4, 4, 1)
