"""Where ONNX's ops and GE's differ, or one opset differs from another."""

import pytest
from onnx.helper import make_node
from onnx_models import assert_runs_as_in_onnxruntime, convert, parse

from xdsl_ge.tools import api

LOWEST, HIGHEST = -(2**63), 2**63 - 1
LARGE = 2**53 + 1


def case(name, text, opset=21, **given):
    return pytest.param(text, opset, given, id=name)


def slice_case(name, start, end, step):
    text = """(float[N, 5] x, int64[1] s, int64[1] e, int64[1] k)
        => (float[] y, float[] z)
        <int64[1] a = {-1}, int64[1] cs = {%d}, int64[1] ce = {%d}, int64[1] ck = {%d}>
        { y = Slice(x, s, e, a, k)  z = Slice(x, cs, ce, a, ck) }"""
    return case(name, text % (start, end, step), s=[start], e=[end], k=[step])


CASES = [
    slice_case("slice to the highest end", 1, HIGHEST, 2),
    slice_case("slice back to the lowest end", -1, LOWEST, -1),
    slice_case("slice back from beyond the end", HIGHEST, 0, -2),
    slice_case("slice back from before the start", -9, LOWEST, -1),
    slice_case("slice of nothing", 3, 1, 1),
    case(
        "attributes that became inputs",
        """(float[2, 1, 4] x)
        => (float[] a, float[] b, float[] c, float[] d, float[] e) {
            s = Slice <starts = [1], ends = [9], axes = [2]> (x)
            p = Pad <pads = [0, 0, 1, 1, 0, 0], value = 2.5> (s)
            q = Squeeze <axes = [1]> (p)
            u = Unsqueeze <axes = [0]> (q)
            a, b = Split <axis = 2, split = [1, 3]> (u)
            c = Clip <min = -1.0, max = 3.0> (x)
            d = ReduceSum <axes = [0, 2], keepdims = 0> (x)
            e, unused = TopK <k = 2> (x)
        }""",
        opset=9,
    ),
    case(
        "reductions with empty axes",
        """(float[2, 3] x, int64[N] none)
        => (float[] a, float[] b, float[] c, float[] d) {
            a = ReduceSum(x, none)
            b = ReduceSum <noop_with_empty_axes = 1> (x, none)
            c = ReduceMax <keepdims = 0> (x)
            d = ReduceL1 <keepdims = 0> (x, none)
        }""",
        none=[],
    ),
    case(
        "float16 sums in float32",
        """(float16[N] x) => (float16[] a, float16[] b, float16[] c) {
            a = ReduceMean(x)  b = ReduceL2(x)  c = ReduceLogSumExp(x)
        }""",
        x=[300] * 3000,
    ),
    case(
        "a zero in a shape",
        """(float[N, M] x, int64[2] s) => (float[] a, float[] b, float[] c)
        <int64[3] k = {0, -1, 1}, int64[1] z = {0}, int64[2] e = {7, 0}> {
            a = Reshape(x, s)  b = Reshape(x, k)
            none = Slice(x, z, z)  c = Reshape <allowzero = 1> (none, e)
        }""",
        s=[-1, 0],
    ),
    case(
        "int64 stays whole",
        """(int64[3] x, int64[3] y) => (int64[] a, int64[] b, int64[] c, int64[] d) {
            a = Div(x, y)  b = Mod(x, y)  c = Max(x, y)
            zero = Constant <value_int = 0> ()  d = CumSum(x, zero)
        }""",
        x=[LARGE, -LARGE, 7],
        y=[1, 2, -2],
    ),
    case(
        "omitted and crossing bounds",
        """(float[6] x, float low, float high) => (float[] a, float[] b, float[] c) {
            a = Clip(x, "", high)  b = Clip(x, low)  c = Clip(x, low, high)
        }""",
        low=4,
        high=1,
    ),
    *(
        case(
            f"{mode} padding that also cuts",
            f"""(float[3, 5] x) => (float[] y) <int64[4] p = {{1, -1, 0, 2}}>
            {{ y = Pad <mode = "{mode}"> (x, p) }}""",
        )
        for mode in ("constant", "edge", "reflect")
    ),
    case(
        "padding of some axes",
        """(float[2, 3] x, int64[2] p, int64[1] a) => (float[] y)
        { y = Pad(x, p, "", a) }""",
        p=[1, 2],
        a=[-1],
    ),
    case(
        "a range that leads away from its limit",
        """(int64 a, int64 b, int64 c) => (int64[] x, int64[] y) <int64 one = {1}>
        { x = Range(a, b, one)  y = Range(b, a, c) }""",
        a=5,
        b=2,
        c=-1,
    ),
    case(
        "uneven parts of a dynamic size",
        """(float[N] x) => (float[] a, float[] b, float[] c)
        { a, b, c = Split <num_outputs = 3> (x) }""",
        x=range(8),
    ),
    case(
        "negative indices",
        """(float[N, 4] x, int64[2, 1] i, float[2, 4] u)
        => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
            a = Gather <axis = -1> (x, i)
            b = GatherND(x, i)
            c = GatherND <batch_dims = 1> (u, i)
            d = GatherElements(x, i)
            e = ScatterND(x, i, u)
            f = ScatterND <reduction = "mul"> (x, i, u)
        }""",
        i=[[-1], [0]],
    ),
    case(
        "ties",
        """(float[5] x) => (int64[] a, int64[] b, float[] c, int64[] d)
        <int64[1] k = {3}> {
            a = ArgMax(x)  b = ArgMin <select_last_index = 1> (x)  c, d = TopK(x, k)
        }""",
        x=[1, 3, 1, 3, 2],
    ),
    case(
        "products with vectors and biases",
        """(float[3] v, float[N, 3, 3] m, float[3, 3] w, float[3, 1] column)
        => (float[] a, float[] b, float[] c, float[] d, float[] e) {
            a = MatMul(v, m)  b = MatMul(m, v)  c = MatMul(v, v)
            d = Gemm <transB = 1, beta = 0.5> (w, w, v)
            e = Gemm <transA = 1, alpha = 2.0> (w, w, column)
        }""",
    ),
    case(
        "powers of mixed types",
        """(int64[2] n, float[2] x) => (int64[] a, float[] b)
        { a = Pow(n, x)  b = Pow(x, n) }""",
        n=[9, 3],
        x=[0.5, 2],
    ),
    case(
        "quantizing rounds to even before it adds the zero point",
        """(float[2, 3] x) => (int8[] q, float[] y)
        <float[2] s = {2, 0.5}, int8[2] z = {1, -3}> {
            q = QuantizeLinear <axis = 0> (x, s, z)
            y = DequantizeLinear <axis = 0> (q, s, z)
        }""",
        x=[[1, 3, 5], [-0.25, 900, -900]],
    ),
    case(
        "quantizing zeros dynamically",
        """(float[2] x) => (uint8[] y, float[] s, uint8[] z)
        { y, s, z = DynamicQuantizeLinear(x) }""",
        x=[0, 0],
    ),
    case(
        "an integer product with a zero point for each column",
        """(uint8[N, 3] a, uint8[3, 2] b, uint8 az, uint8[2] bz) => (int32[] y)
        { y = MatMulInteger(a, b, az, bz) }""",
    ),
    case(
        "unique elements",
        """(int64[2, 3] x) => (int64[] y, int64[] i, int64[] j, int64[] n)
        { y, i, j, n = Unique(x) }""",
        x=[[4, 1, 4], [0, 1, 4]],
    ),
    case(
        "masks of a dynamic size",
        """(float[B, N, 4] x, int64 k) => (float[] a, float[] b) {
            a = Trilu(x, k)  b = Trilu <upper = 0> (x)
        }""",
        k=1,
    ),
]


@pytest.mark.parametrize(("text", "opset", "given"), CASES)
def test_the_result_is_that_of_onnxruntime(text, opset, given):
    assert_runs_as_in_onnxruntime(text, opset, **given)


@pytest.mark.parametrize(
    ("op_type", "given"),
    [
        ("Elu", {}),
        ("MaxPool", {"kernel_shape": (1,)}),
        ("RandomUniformLike", {}),
        ("Resize", {}),
    ],
)
def test_an_attribute_that_a_later_opset_adds_is_not_ignored(
    op_type, given, monkeypatch
):
    monkeypatch.setattr(
        "xdsl_ge.formats.onnx.nodes.check_against_schema", lambda *_: None
    )
    model = parse("(float[1, 1, 2] x) => (float[] y) { y = Neg(x) }")
    model.graph.node[0].CopyFrom(make_node(op_type, ["x"], ["y"], novel=1, **given))
    with pytest.raises(api.GeError, match="the attribute novel is not supported"):
        convert(model)
