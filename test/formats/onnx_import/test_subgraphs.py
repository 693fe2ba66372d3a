"""If, Loop, Scan and functions."""

import pytest
from onnx_models import assert_runs_as_in_onnxruntime, convert, nodes_of, parse

from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.dialects.ge.origins import original_names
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


SQUEEZED = (
    """(float[N, 2, 3] x) => (float[] y) %s { a = Squeeze(x)  y = Transpose(a) }"""
)


def test_a_rank_that_cannot_be_inferred_comes_from_the_model_or_the_user():
    with pytest.raises(api.GeError, match="Transpose: the rank of an input is unknown"):
        convert(parse(SQUEEZED % ""))
    declared = assert_runs_as_in_onnxruntime(SQUEEZED % "<float[N, 2, 3] a>")
    with pytest.raises(api.GeError):
        api.run(declared, {"x": [[[1] * 3] * 2]})
    given = convert(parse(SQUEEZED % ""), input_shape="x:1,2,3")
    assert nodes_of(given)["y"].output_desc(0).shape == (3, 2)
