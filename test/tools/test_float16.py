"""`ge-inspect compare` and `ge-inspect precision`, on models with known faults."""

import io
import json
from pathlib import Path

import numpy as np
import onnx
import onnx_models
import pytest
from float16_faults import FAULTS, Faulty, X, constants

from xdsl_ge.interpreters.accuracy.deviation import measure
from xdsl_ge.interpreters.accuracy.trace import Recording
from xdsl_ge.tools import api
from xdsl_ge.tools.ge_inspect import main
from xdsl_ge.tools.inspection.sufficient_subset import pruned, sufficient_prefix


@pytest.fixture
def inspect(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)

    def run(line):
        inputs = [] if "--random-inputs" in line else ["--input", "x.npy"]
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *inputs])
        out, err = capfd.readouterr()
        return stopped.value.code, json.loads(out) if "--json" in line else out + err

    return run


def compile_model(options="", target="b.air"):
    module = api.load("a.onnx")
    api.run_pipeline(module, f"ascend-pipeline{{{options}}}")
    api.save(module, target)
    return module


def save(text, path="a.onnx"):
    onnx.save(onnx_models.parse(text), path)


def save_body(body, path="a.onnx"):
    Faulty(body, "", "", set()).save(path)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_and_cured(inspect, fault):
    fault.save("a.onnx")
    compile_model("spare-sizes=false")
    status, found = inspect("compare a.onnx b.air --json")
    assert status == 1
    assert [(c["node"], c["cause"]) for c in found["causes"]] == [fault[1:3]]

    status, found = inspect("precision a.onnx -o keep.cfg --json")
    assert status == 0
    assert {kept["node"] for kept in found["keep"]} == fault.keep
    tried = [kept for kept in found["keep"] if kept["cause"] != "size"]
    assert all(float(kept["error_without"]) > 0.02 for kept in tried)
    (expected,) = onnx_models.expected_outputs(onnx.load("a.onnx"), {"x": X})
    cured = api.run(compile_model("keep-dtype=keep.cfg"), {"x": X}).outputs["y"]
    assert np.abs(cured - expected).max() < 0.02 * np.abs(expected).max()


def test_an_overflow_is_found_on_a_chip_that_saturates(inspect):
    FAULTS["overflow"].save("a.onnx")
    compile_model(target="b.mlir")
    status, out = inspect("compare a.onnx b.mlir --overflow saturate")
    assert status == 1
    assert 'goes wrong is Mul "square"\n    its result reaches 7.91e+05' in out


def test_a_harmless_overflow_is_marked_and_is_no_cause(inspect):
    save_body(f"""{constants(lowest=-3e38, half=0.5)} hidden = Greater(x, half)
        masked = Where(hidden, lowest, h) v = Softmax(masked)""")
    compile_model()
    status, found = inspect("compare a.onnx b.air --json")
    assert (status, found["first_wrong"]) == (0, None)
    assert [row["node"] for row in found["values"] if row["overflow"]] == ["masked"]
    assert "does no harm" in inspect("compare a.onnx b.air")[1]
    assert inspect("precision a.onnx -o keep.cfg")[0] == 0
    with open("keep.cfg") as file:
        assert not file.read()


def test_values_are_matched_through_formats_and_fusions(inspect):
    save("""(float[1,2,4,4] x) => (float[1,2,4,4] y)
        <float[2,2,1,1] w = {1, 2, -3, 4}, float[2] a = {2, 3}, float[2] b = {1, 5}> {
        conv = Conv(x, w) norm = BatchNormalization(conv, a, b, a, b) y = Relu(norm)
    }""")
    assert "NC1HWC0" in api.to_text(compile_model())
    status, found = inspect("compare a.onnx b.air --random-inputs 0 --json")
    pairs = [(row["node"], row["counterpart"]) for row in found["values"]]
    assert (status, pairs) == (0, [("x", "x"), ("conv", "norm"), ("y", "y")])
    assert all(0 < row["error"] < 2e-3 for row in found["values"][1:])


def test_a_parameter_that_stays_in_float32_is_not_blamed(inspect):
    save("""(float[1,2,2,2] x) => (float[1,2,2,2] y)
        <float[2] a = {1, 1}, float[2] b = {0, 0}, float[2] v = {1e6, 4e6}> {
        y = BatchNormalization(x, a, b, b, v)
    }""")
    found = inspect("precision a.onnx --random-inputs 0 --tolerance 1e-5 --json")[1]
    assert [(kept["node"], kept["cause"]) for kept in found["keep"]] == [
        ("y", "rounding")
    ]


@pytest.mark.parametrize(("body", "runs"), [("x", 4), ("same", 5)])
def test_a_model_that_is_simple_already_is_compiled_in_one_form(inspect, body, runs):
    step = "same = Identity(x)" if body == "same" else ""
    save(f"(float[4] x) => (float[4] y) {{ {step} y = Relu({body}) }}")
    assert inspect("precision a.onnx --random-inputs 0 --json")[1]["runs"] == runs


def test_one_name_keeps_all_that_an_onnx_node_became(inspect):
    save_body(f"""{constants(k=900)} axes = Constant<value_ints = [-1]>()
        big = Mul(h, k) total = ReduceSumSquare(big, axes) root = Sqrt(total)
        v = Div(big, root)""")
    found = inspect("precision a.onnx --json")[1]
    assert [kept["node"] for kept in found["keep"]] == ["total", "root"]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("v = Mul(h, k)", "first model is Add"),
        ("j = Neg(k) v = Add(h, j)", "is off by"),
    ],
)
def test_a_changed_model_is_not_blamed_on_float16(inspect, other, reason):
    save_body(f"{constants(k=2)} v = Add(h, k)")
    save_body(f"{constants(k=2)} {other}", "b.onnx")
    cause = inspect("compare a.onnx b.onnx --json")[1]["first_wrong"]
    assert (cause["node"], cause["cause"]) == ("v", "differs")
    assert reason in cause["explanation"]


def test_a_long_table_is_cut_to_what_matters(inspect):
    chain = " ".join(f"n{i + 1} = Sin(n{i})" for i in range(60))
    save_body(f"""{constants(k=300)} n0 = Sin(h) {chain} big = Mul(x, k)
        square = Mul(big, big) v = Add(n60, square)""")
    compile_model()
    short, whole = (inspect(f"compare a.onnx b.air {f}")[1] for f in ("", "--all"))
    assert short.count("\n") < 30 < 60 < whole.count("\n")
    (row,) = (line.split() for line in short.splitlines() if line.startswith(">"))
    assert row[-3:] == ["overflow", "Mul", "square"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("(float[4,8] z) => (float[4,8] y) {y = Neg(z)}", 'second has the input "z"'),
        ("(float[4,9] x) => (float[4,9] y) {y = Neg(x)}", "4x9xf32 in the second"),
        ("(float[4,8] x) => (bool[4,8] y) {y = IsNaN(x)}", 'output "y" is 4x8xf32'),
        (
            "(float[4,8] x) => (float[4,8] y, float[4,8] z) {y = Neg(x) z = Abs(x)}",
            "the first has 1 output and the second 2",
        ),
    ],
)
def test_models_with_other_inputs_or_outputs_are_refused(inspect, other, message):
    save("(float[4,8] x) => (float[4,8] y) {y = Neg(x)}")
    save(other, "b.onnx")
    status, out = inspect("compare a.onnx b.onnx")
    assert status == 2
    assert message in out


def test_random_inputs_take_the_shape_that_either_model_fixes(inspect):
    save("(float[N,8] x) => (float[N,8] y) {y = Neg(x)}")
    save("(float[3,8] x) => (float[3,8] y) {y = Neg(x)}", "b.onnx")
    status, found = inspect("compare a.onnx b.onnx --random-inputs 1 --json")
    assert (status, found["outputs"][0]["elements"]) == (0, 24)


def test_no_file_is_written_where_no_set_reaches_the_tolerance(inspect, tmp_path):
    # Folding the scale into the weights rounds otherwise, whatever is kept.
    weights = ", ".join(str(1 / (i + 3)) for i in range(16))
    save(f"""(float[4,8] x) => (float[4,2] y)
        <float[8,2] w = {{{weights}}}, float k = {{0.7}}>
        {{product = MatMul(x, w) y = Mul(product, k)}}""")
    status, out = inspect("precision a.onnx --tolerance 0 -o keep.cfg")
    assert status == 1
    assert "no set of nodes reaches" in out
    assert not (tmp_path / "keep.cfg").exists()


@pytest.mark.parametrize("target", ["a.onnx", "x.npy", "weights.data", "no/keep.cfg"])
def test_precision_overwrites_nothing_but_a_list(inspect, tmp_path, target):
    FAULTS["overflow"].save("a.onnx")
    (tmp_path / "weights.data").write_bytes(X.tobytes())
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert inspect(f"precision a.onnx -o {target}")[0] == 2
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_the_search_is_exact_while_it_has_tests_and_safe_after():
    needed, tests = {3, 40, 41, 200}, []

    def suffices(items):
        tests.append(items)
        return needed <= set(items)

    enough = sufficient_prefix(range(500), 1, suffices)
    assert set(pruned(enough, lambda _: 0, suffices, lambda: len(tests) < 57)) == needed
    tests.clear()
    assert needed < set(pruned(enough, lambda _: 0, suffices, lambda: len(tests) < 5))
    assert len(tests) == 5
    assert sufficient_prefix(range(100), 1, suffices) is None


def test_a_value_on_disk_comes_back_as_it_was():
    builder = api.GraphBuilder()
    node = builder.data(api.ge.Descriptor.plain(api.ge.DataType.FLOAT, [8, 4]))
    recording = Recording(spill := io.BytesIO(), budget=X.nbytes)
    for time in range(3):
        recording(node, [X.T + time])
    assert sum(isinstance(x, int) for x in recording.values[node.results[0]]) == 2
    assert len(spill.getvalue()) >= 2 * X.nbytes
    for time in (2, 0, 1):
        assert (recording.get(node.results[0], time) == X.T + time).all()


@pytest.mark.parametrize(
    ("expected", "found", "metric", "error"),
    [
        ([1.0, -4.0], [1.5, -4.0], "max", 0.125),
        ([1.0, -4.0], [1.5, -4.0], "mean", 0.0625),
        ([np.nan, np.inf, 2.0], [np.nan, np.inf, 1.0], "max", 0.5),
        ([np.nan, 2.0], [0.0, 2.0], "max", np.inf),
        ([0.0], [0.25], "max", 0.25),
        ([500], [501], "max", 1),
        ([], [], "mean", 0),
    ],
)
def test_the_error_of_an_array(expected, found, metric, error):
    assert measure(np.array(expected), np.array(found), metric).error == error


def test_stats_names_an_output_as_the_model_did(inspect, capfd):
    FAULTS["overflow"].save("a.onnx")
    compile_model()
    with pytest.raises(SystemExit):
        main(["stats", "b.air", "--json"])
    (model,) = json.loads(capfd.readouterr().out)["models"]
    assert [output["name"] for output in model["outputs"]] == ["y"]


def test_the_cause_is_given_when_the_second_model_stops(inspect):
    save_body(f"""{constants(step=4e4)} wide = Abs(h) big = Mul(wide, step)
        twice = Add(big, big) place = Div(twice, step) index = Cast<to = 7>(place)
        v = GatherElements(h, index)""")
    compile_model()
    status, found = inspect("compare a.onnx b.air --json")
    assert (status, found["first_wrong"]["node"]) == (1, "twice")
    assert 'node "v"' in found["stopped"]


@pytest.mark.parametrize("command", ["compare a.onnx", "precision"])
def test_nan_in_the_original_is_warned_of(inspect, command):
    save_body("v = Log(h)")
    assert "holds NaN even in the original" in inspect(f"{command} a.onnx")[1]


def test_models_in_the_wrong_order_still_lead_to_the_node(inspect):
    FAULTS["overflow"].save("a.onnx")
    compile_model()
    cause = inspect("compare b.air a.onnx --json")[1]["first_wrong"]
    assert cause["node"] == "square"
    assert "infinity in the first model" in cause["explanation"]


def test_random_numbers_are_no_fault_of_float16(inspect):
    save(
        """(float[2, 2] x) => (float[] y) <bool c = {1}> {
            r = RandomNormalLike(x)
            noise = If(c) <
                then_branch = t () => (float[] r2) { [r] r2 = RandomNormalLike(x) },
                else_branch = e () => (float[] r3) { [r] r3 = RandomNormalLike(x) }
            >
            y = Sum(x, r, noise)
        }"""
    )
    compile_model()
    assert inspect("compare a.onnx b.air --random-inputs 0")[0] == 0
    status, found = inspect("precision a.onnx --random-inputs 0 --json")
    assert (status, found["keep"]) == (0, [])


DETECTOR = """(float[4,8] x) => (float[4,16] y) {{
    size = Constant<value_float = {size}>()  bias = Constant<value_float = {bias}>()
    unit = Sigmoid(x)  boxes = Mul(unit, size)
    shifted = Add(x, bias)  scores = Sigmoid(shifted)
    y = Concat<axis = 1>(boxes, scores)
}}"""


@pytest.mark.parametrize(
    ("size", "bias", "blamed"),
    [
        (640.0, -30.0, {"shifted"}),
        (704.0, 2.5, {"boxes", "shifted"}),
        (641.0, 0.5, set()),
    ],
)
def test_scores_are_judged_beside_boxes(inspect, size, bias, blamed):
    save(DETECTOR.format(size=640.0, bias=0.5))
    save(DETECTOR.format(size=size, bias=bias), "b.onnx")
    status, found = inspect("compare a.onnx b.onnx --json")
    assert (status, {cause["node"] for cause in found["causes"]}) == (
        bool(blamed),
        blamed,
    )
    (output,) = found["outputs"]
    right, got = (
        onnx_models.expected_outputs(onnx.load(f"{n}.onnx"), {"x": X})[0] for n in "ab"
    )
    assert output["largest_difference"] == pytest.approx(
        np.abs(right - got).max(), 1e-3
    )
    cosine = np.vdot(right, got) / np.linalg.norm(right) / np.linalg.norm(got)
    assert output["cosine"] == pytest.approx(cosine, abs=1e-6)


def test_a_detector_that_finds_nothing_raises_no_alarm(inspect):
    save(DETECTOR.format(size=640.0, bias=-20.0))
    status, out = inspect("compare a.onnx")
    assert (status, "cosine similarity" in out) == (0, True)


@pytest.mark.parametrize("low", ["-1e4", "-3.4e38"])
def test_logits_are_judged_beside_a_mask(inspect, low):
    for name, gain in ("a", 1.0), ("b", 1.2):
        save(
            f"""(float[4,8] x) => (float[4,8] y) {{
            low = Constant<value_float = {low}>()  k = Constant<value_float = {gain}>()
            logits = Mul(x, k)
            one = Constant<value_float = 1.0>()  over = Less(one, x)
            y = Where(over, low, logits) }}""",
            f"{name}.onnx",
        )
    assert inspect("compare a.onnx")[0] == 0
    status, found = inspect("compare a.onnx b.onnx --json")
    assert (status, found["first_wrong"]["node"]) == (1, "logits")


def test_the_small_term_of_a_sum_is_not_blamed_for_the_large_ones_error(inspect):
    for name, large, small in ("a", 100.0, 0.01), ("b", 105.0, 0.02):
        save(
            f"""(float[4,8] x) => (float[4,8] y) {{
            {constants(k=large, j=small)} big = Mul(x, k)  tiny = Mul(x, j)
            y = Add(big, tiny) }}""",
            f"{name}.onnx",
        )
    assert [
        c["node"] for c in inspect("compare a.onnx b.onnx --json")[1]["causes"]
    ] == ["big"]


def test_a_float16_model_is_judged_by_a_float32_run(inspect):
    save("""(float16[4,8] x) => (float16[4,8] y) { [square] s = Mul(x, x)
        m = ReduceMean(s)  r = Sqrt(m)  y = Div(x, r) }""")
    np.save("x.npy", (300 * X).astype(np.float16))
    status, found = inspect("compare a.onnx a.onnx --json")
    assert (status, found["first_wrong"]["node"]) == (1, "square")
    status, out = inspect("precision a.onnx -o keep.cfg")
    assert (status, 'itself has "square"' in out) == (1, True)
    assert not Path("keep.cfg").exists()


def listed(inspect, flags=""):
    assert inspect(f"precision a.onnx -o keep.cfg {flags}")[0] == 0
    return Path("keep.cfg").read_text().split()


def test_the_list_has_the_names_that_atc_gives(inspect):
    save("""(float[4,8] x) => (float[4,8] y) { c = Constant<value = bool {1}>()
        k = Constant<value_float = 900.0>()  [big] b = Mul(x, k)
        y = If(c) <else_branch = no () => (float[4,8] n) { n = Neg(b) },
            then_branch = yes () => (float[4,8] r) { s = Mul(b, b)  r = Sqrt(s) }> }""")
    assert listed(inspect) == ["Mul_4", "Sqrt_5"]
    # A file that we wrote has our names, and atc would read those.
    api.save(api.load("a.onnx"), "a.air")
    assert inspect("precision a.air -o keep.cfg")[0] == 0
    assert Path("keep.cfg").read_text().split() == ["s", "r"]


def test_the_list_has_what_we_would_spare_by_ourselves(inspect):
    save(f"""(float[4,8] x) => (int64[2] y) {{ {constants(two=2)} s = Shape(x)
        f = Cast<to = 1>(s)  [half] h = Div(f, two)  [floor] w = Floor(h)
        y = Cast<to = 7>(w) }}""")
    assert listed(inspect) == ["half", "floor"]


CONVOLUTION = """(float[1,1,2,2] x) => (float[1,1,3,3] y)
    <int64[8] p = {0,0,0,0,0,0,1,1}, float[1,1,1,1] w = {60000}> {
    [pad] q = Pad(x, p)  [conv] c = Conv(q, w)  [abs] a = Abs(c)  [root] y = Sqrt(a)
}"""


def test_a_cure_that_needs_a_float32_convolution_depends_on_the_chip(inspect):
    save(CONVOLUTION)
    flags = "--random-inputs 1"
    assert listed(inspect, flags) == ["conv", "abs", "root"]
    assert "give --soc-version" in inspect(f"precision a.onnx {flags}")[1]
    assert inspect(f"precision a.onnx {flags} --soc-version Ascend310P3")[0] == 1
    # HF32 has about as many digits as float16, so only exact products would do here.
    assert inspect(f"precision a.onnx {flags} --tolerance 1e-6")[0] == 1


def test_a_devices_outputs_are_judged_beside_the_prediction(inspect):
    body = "{ [big] b = Mul(x, k) y = Div(b, k) z = Relu(x) }"
    tensor = f"float{list(X.shape)}"
    save(f"({tensor} x) => ({tensor} y, {tensor} z) <float k = {{60000}}> {body}")
    y, z = api.run(compile_model(), {"x": X}).outputs.values()

    def verdicts(flags):
        status, answer = inspect(f"compare a.onnx --json --outputs {flags}")
        return status, [output["verdict"] for output in answer["outputs"]]

    y.tofile("y.bin")
    z.astype(np.float16).tofile("z.bin")
    np.save("right.npy", X[None])
    np.save("wrong.npy", -z.ravel())
    assert verdicts("right.npy z.bin") == (0, ["within", "within"])
    assert verdicts("y.bin wrong.npy") == (1, ["float16", "unexplained"])
    assert 'Mul "big"' in inspect("compare a.onnx --outputs y.bin z.bin")[1]
    Path("keep").write_text("big\ny\n")
    assert verdicts("y.bin z.bin --keep-dtype keep") == (1, ["unexplained", "within"])

    z.ravel()[1:].tofile("short.bin")
    np.save("turned.npy", z.T)
    for files in "y.bin short.bin", "y.bin turned.npy", "y.bin":
        status, text = inspect(f"compare a.onnx --outputs {files}")
        assert status == 2
        assert '"z"' in text


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize("largest", [2, 3])
def test_a_smaller_gears_result_is_at_the_start_of_its_buffer(inspect, dtype, largest):
    save("(float[n, m] x) => (float[n, m] y) { y = Relu(x) }")
    buffer = np.full(X.size * largest, np.nan, dtype)
    for sign, status in (1, 0), (-1, 1):
        buffer[: X.size] = np.maximum(sign * X, 0).ravel()
        buffer.tofile("y.bin")
        np.save("y.npy", buffer.reshape(len(X), -1))
        for name in "y.bin", "y.npy":
            found, text = inspect(f"compare a.onnx --outputs {name}")
            assert found == status
            assert status or f"the first {X.size:,} of" in text


def test_zeros_at_a_files_start_do_not_pass_for_a_narrower_type(inspect):
    save("(float[n, m] x) => (float[n, m] y) { y = Sub(x, x) }")
    (np.arange(X.size) >= X.size / 2).astype("f4").tofile("y.bin")
    assert inspect("compare a.onnx --outputs y.bin")[0] == 1


@pytest.mark.parametrize("dtype", ["i4", "f4", "f2", "u1", "i8", "f8"])
def test_output_type_may_have_retyped_a_devices_integers(inspect, dtype):
    body = "{ i = ArgMax <axis = 1> (x) y = Cast <to = 6> (i) }"
    save(f"(float{list(X.shape)} x) => (int32[n, 1] y) {body}")
    X.argmax(1).astype(dtype).tofile("y.bin")
    assert inspect("compare a.onnx --outputs y.bin")[0] == 0
