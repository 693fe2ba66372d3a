"""`ge-inspect atc`, whose verdicts follow atc's public source."""

import json
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx_models
import pytest
import tensorflow_graphs as tf
from google.protobuf import text_format

from xdsl_ge.formats.tensorflow import schema
from xdsl_ge.tools import api, ge_inspect
from xdsl_ge.tools.atc_check.onnx_nodes import parsed_types
from xdsl_ge.tools.ge_opt import GeOptMain

USUAL = "--model=a.onnx --framework=5 --output=a --soc_version=Ascend310P3"
SHAPE = "--input_shape=x:1,3,8,8"
# Pooling and doubling gives the old size back only if that is even.
NETWORK = """(float[n, 3, h, w] x) => (float[n, 3, h, w] y)
    <float[4] twice = {1, 1, 2, 2}> {
    [pool] small = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x)
    large = Resize(small, , twice)
    [sum] y = Add(x, large)
}"""


def save(text, opset=18):
    model = onnx_models.parse(text, opset)
    if "custom." not in text:
        del model.opset_import[1]
    onnx.save(model, "a.onnx")


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(NETWORK)
    Path("aipp.cfg").touch()

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            ge_inspect.main(shlex.split(line))
        return stopped.value.code, "".join(capfd.readouterr())

    return run


@pytest.fixture
def check(run):
    def check(flags, usual=USUAL):
        status, text = run(f"atc {usual} {flags} --json")
        answer = json.loads(text)
        assert status == (not answer["passes"])
        for severity in "error", "warning":
            found = (x for x in answer["findings"] if x["severity"] == severity)
            answer[severity] = [f"{x['cause']} => {x['cure']}" for x in found]
        return answer

    return check


@pytest.mark.parametrize(
    "flags",
    [
        "--input_shape x:1,3,8,8 --log info --input_format NCHW",
        "-input_shape=x:1,3,8,8 --soc=Ascend310 --op-select-implmode=high_precision",
        "--input-shape='x:1, 3, 8, 8' --auto_tune_mode=RL,GA --out_nodes=",
        f"{SHAPE} --out_nodes='pool:0;Resize_0:0' --output_type=pool:0:FP16",
        f"{SHAPE} --out_nodes='small;y' --is_output_adjust_hw_layout=true,false",
        f"{SHAPE} --input_fp16_nodes=x --is_input_adjust_hw_layout=true",
        f"{SHAPE} --insert_op_conf=aipp.cfg --enable_small_channel=1 --new_flag",
        f"{SHAPE} --precision_mode=force_fp32 --soc_version=Ascend710",
        f"{SHAPE} --precision_mode=allow_mix_precision --mode=3 --output=",
        "--input_shape=x:1~8,3,-1,-1",
        "--input_shape -1,3,8,8",
        "--input_shape_range=x:[1~8,3,8,8]",
        "--input_shape=x:-1,3,8,8 --dynamic_batch_size=4,1,",
        "--input_shape=x:1,3,-1,-1 --dynamic_image_size='8, 8; 4, 6;'",
        "--input_shape=x:-1,3,8,-1 --dynamic_dims='1,8;2,4' --input_format=ND",
    ],
)
def test_what_atc_takes_passes(check, flags):
    assert check(flags)["findings"] == []


BATCH, IMAGE = "--input_shape=x:-1,3,8,8", "--input_shape=x:1,3,-1,-1"


@pytest.mark.parametrize(
    ("flags", "finding"),
    [
        ("", "has no shape => give atc --input_shape=x:1,3,1,1 "),
        ("--input_shape=X:1,3,8,8", 'no input "X" => name one of "x"'),
        ("--input_shape=x:3,8,8", "has 4 dimensions, not 3"),
        ("--input_shape=x:0,3,8,8", "a size of 0"),
        ("--input_shape=1,3,8,8", "expected NAME:SIZES"),
        ("--input_shape='x:1,3,8,8;'", f"too many => give atc {SHAPE}"),
        ("--input_shape=x:1,3,8,7", '"sum"'),
        (f"{SHAPE} 8", '"8" is no flag'),
        (f"{SHAPE} --soc_version=", "--soc_version is missing"),
        (f"{SHAPE} --framework=3", "give atc --framework=5"),
        (f"{SHAPE} --framework=onnx", "any of 0 1 3 5"),
        (f"{SHAPE} --model=b.onnx", 'no file "b.onnx"'),
        (f"{SHAPE} --input_format=NHWC", "any of NCHW ND NCDHW"),
        (f"{SHAPE} --precision_mode=fp16", "force_fp16"),
        (f"{SHAPE} --precision_mode=force_fp16 --precision_mode_v2=fp16", "exclude"),
        (f"{SHAPE} --weight=a.onnx", "--weight does nothing"),
        (f"{SHAPE} --is_output_adjust_hw_layout=true", "without --out_nodes"),
        (f"{SHAPE} --out_nodes=poll:0", 'did you mean "pool:0"'),
        (f"{SHAPE} --out_nodes=pool:1", 'no output "pool:1"'),
        (f"{SHAPE} --out_nodes=large:0", 'no output "large:0"'),
        (f"{SHAPE} --out_nodes=pool", 'no tensor "pool"'),
        (f"{SHAPE} --out_nodes='pool:0;y'", 'write "sum:0"'),
        (f"{SHAPE} --output_type=fp16", "any of FP32 FP16"),
        (f"{SHAPE} --output_type=y:FP16", "give atc --output_type=FP16"),
        (f"{SHAPE} --output_type=y:0:FP16", 'write "sum:0"'),
        (f"{SHAPE} --output_type=pool:0:FP16", "--out_nodes='sum:0;pool:0'"),
        (f"{SHAPE} --output=", "give atc --output=a"),
        (f"{SHAPE} --framework=", "give atc --framework=5"),
        (f"{SHAPE} --input_fp16_nodes=pool", 'no input "pool"'),
        (f"{SHAPE} --dynamic_dims='1;2'", "does not suit"),
        (f"{IMAGE} --dynamic_batch_size=1,2", "does not suit"),
        (f"{BATCH} --dynamic_image_size='8,8;4,4'", "does not suit"),
        (f"{IMAGE} --dynamic_image_size='8,8;4,4' --input_format=ND", "does not suit"),
        (f"{BATCH} --dynamic_batch_size='1;2'", "--dynamic_batch_size=32,64 "),
        (f"{BATCH} --dynamic_batch_size=4", "two or more"),
        (f"{BATCH} --dynamic_batch_size=1,2,1", "all different"),
        (f"{IMAGE} --dynamic_dims='8;4'", "needs 2 numbers"),
        (f"{BATCH} --dynamic_dims='1;2' --insert_op_conf=aipp.cfg", "exclude"),
    ],
)
def test_each_fault_is_one_error(check, flags, finding):
    answer = check(flags)
    (error,) = answer["error"]
    assert finding in error
    assert not answer["warning"]


def test_each_gear_that_does_not_fit_is_named_with_its_node(check):
    first, second = check(f"{IMAGE} --dynamic_image_size='5,4;8,8;4,7'")["error"]
    assert "x:1,3,5,4" in first
    assert "x:1,3,4,7" in second
    assert '"sum"' in second


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ("--input_shape=x:3,3,8,7", "--input_shape=x:3,3,8,8"),
        (f"{IMAGE} --dynamic_image_size='5,4;8,8'", "--dynamic_image_size='6,4;8,8'"),
    ],
)
def test_the_cure_for_a_misfit_has_sizes_that_fit(check, flags, cure):
    assert check(flags)["error"][0].endswith(f"=> give atc {cure}")
    assert check(f"{flags} {cure}")["passes"]


def test_the_printed_types_are_those_that_the_flags_ask_for(check):
    (gear,) = check(f"{SHAPE} --input_fp16_nodes=x --output_type=UINT8")["gears"]
    assert (gear["inputs"], gear["outputs"]) == (
        {"x": "1x3x8x8xf16"},
        {"y": "1x3x8x8xui8 NCHW"},
    )
    (gear,) = check(f"{SHAPE} --out_nodes='small;y' --output_type=sum:0:FP16")["gears"]
    assert gear["outputs"] == {"small": "1x3x4x4xf32 NCHW", "y": "1x3x8x8xf16 NCHW"}


def test_gears_go_to_the_inputs_in_the_order_of_the_flag(check):
    save("(float[n] a, float[m, k] b) => (float[n] y, float[m, k] z)"
         "{ y = Relu(a) z = Relu(b) }")  # fmt: skip
    dims = "--dynamic_dims='2,3,4;5,6,7'"
    gears = check(f"--input_shape='b:-1,-1;a:-1' {dims}")["gears"]
    assert gears[1]["outputs"] == {"y": "7xf32", "z": "5x6xf32"}
    assert '"a" is dynamic' in check(f"--input_shape=b:-1,-1 {dims}")["error"][0]
    gears = check("--input_shape=b:-1,2 --dynamic_batch_size=1,4")["gears"]
    assert gears[1]["inputs"] == {"a": "4xf32", "b": "4x2xf32"}


def test_a_clean_check_tells_what_to_expect(run, check):
    one, four = check(f"{BATCH} --dynamic_batch_size=1,4")["gears"]
    assert four["peak_bytes"] == 4 * one["peak_bytes"] > 0
    (origin,) = check(f"{SHAPE} --precision_mode_v2=origin")["gears"]
    assert one["conversions"] > origin["conversions"]
    status, text = run(f"/opt/bin/atc.bin {USUAL} {SHAPE} --log=info --soc=Ascend9")
    assert status == 0
    assert 'output "y": 1x3x8x8xf32' in text
    assert 'not modelled: --log, the chip "Ascend9"' in text


def test_a_keep_list_is_read_as_atc_reads_it(check):
    good = "# why\n pool \nResize_0\nOpType::Add\nsum_Cast\n"
    Path("keep").write_text(good + "large\nsum # why\nOpType::Conv\n")
    answer = check(f"{SHAPE} --keep_dtype=keep")
    tensor, comment, op_type = answer["error"]
    assert 'write "Resize_0"' in tensor
    assert "sum # why" in comment
    assert "OpType::Conv2D" in op_type
    assert "sum_Cast" in answer["warning"][0]
    Path("keep").write_text("pool\r\nsum\r\n", "utf-8-sig")
    (error,) = check(f"{SHAPE} --keep_dtype=keep")["error"]
    assert "byte order mark" in error


def test_the_cure_for_a_new_opset_works(check):
    save(NETWORK, opset=20)
    (finding,) = check(SHAPE)["findings"]
    assert "no parsers for opset 20" in finding["cause"]
    subprocess.run(finding["cure"], shell=True, check=True)
    assert check(f"{SHAPE} --model={finding['cure'].split()[-1]}")["findings"] == []


def test_parsers_are_looked_up_at_the_exact_opset(check):
    assert "Upsample" in parsed_types(9) & parsed_types(11) - parsed_types(10)
    save("(float[2] x) => (float[1] y) { y = ReduceL2(x) }")
    assert "ReduceL2 at opset 18" in (answer := check(""))["warning"][0]
    assert answer["passes"]


def test_what_we_cannot_convert_is_no_error(check):
    save("""(float[n] x) => (float[n] y) {
        s = SequenceConstruct(x) y = ConcatFromSequence <axis = 0> (s) }""")
    answer = check("--input_shape=x:2")
    assert answer["passes"]
    assert "cannot follow" in answer["warning"][0]
    assert "has no shape" in check("")["error"][0]
    save("(float[2] x, float[3] z) => (float[2] y) { y = Add(x, z) }")
    assert check("")["passes"]


@pytest.mark.parametrize(
    ("attributes", "scale", "ignored"),
    [
        ("", 2, None),
        ("", 0.5, "nearest_mode"),
        ('nearest_mode = "round_prefer_ceil"', 0.5, None),
        ('nearest_mode = "floor"', 2, "nearest_mode"),
        ('nearest_mode = "floor", COORDINATES "asymmetric"', 3, None),
        ('nearest_mode = "ceil", COORDINATES "asymmetric"', 3, "nearest_mode"),
        ('mode = "linear", nearest_mode = "ceil", cubic_coeff_a = -0.5', 2, None),
        ('mode = "cubic", cubic_coeff_a = -0.5', 2, "cubic_coeff_a"),
        ('mode = "cubic", exclude_outside = 1', 2, "exclude_outside"),
        ('mode = "linear", antialias = 1', 0.5, "antialias"),
        ('mode = "linear", antialias = 1', 2, None),
        ("axes = [0, 1, 3, 2]", 2, "axes"),
    ],
)
def test_a_resize_fails_only_if_its_result_changes(check, attributes, scale, ignored):
    attributes = attributes.replace("COORDINATES", "coordinate_transformation_mode =")
    save(f"""(float[1, 1, 8, 8] x) => (float[1, 1, h, w] y)
        <float[4] s = {{1, 1, {scale}, {scale}}}>
        {{ y = Resize {attributes and f"<{attributes}>"} (x, , s) }}""")
    errors = check("")["error"]
    assert [error.split()[3] for error in errors] == [ignored] * bool(ignored)
    for error in errors:
        assert not GeOptMain(shlex.split(error.split("=> ge-opt")[1])).run_all()
        assert check("--model=a_atc.onnx")["findings"] == []
        feeds = onnx_models.feeds_for(onnx.load("a.onnx"), {})
        pair = (onnx.load(name) for name in ("a_atc.onnx", "a.onnx"))
        found, wanted = (onnx_models.expected_outputs(m, feeds)[0] for m in pair)
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_tensorflow_needs_shapes_only_for_the_inputs_that_stay(check):
    text = tf.graph(
        tf.placeholder("x", -1, 2),
        tf.node("a", "Relu", "x", T=tf.FLOAT),
        tf.node("b", "Neg", "a", T=tf.FLOAT),
        tf.placeholder("label", -1),
        tf.node("loss", "Neg", "label", T=tf.FLOAT),
    )
    Path("a.pbtxt").write_text(text)
    graph = text_format.Parse(text, schema.GraphDef())
    Path("a.pb").write_bytes(graph.SerializeToString())
    usual = f"{USUAL} --framework=3 --model=a.pb"
    assert '"label" is dynamic' in check("--input_shape=x:1,2", usual)["error"][0]
    cut = "--input_shape=a:4,2 --out_nodes=b:0"
    assert check(cut, usual)["gears"][0]["outputs"] == {"b:0": "4x2xf32"}
    assert 'no output "b"' in check(f"{cut} --out_nodes=b", usual)["error"][0]
    assert "as text" in check(f"{cut} --model=a.pbtxt", usual)["error"][0]


def test_an_air_ignores_the_flags_that_name_nodes(check):
    api.save(api.load("a.onnx"), "a.air")
    usual = f"{USUAL} --framework=1 --model=a.air"
    assert check("", usual)["findings"] == []
    assert "does nothing" in check(f"{SHAPE} --out_nodes=pool:0", usual)["error"][0]


def test_other_jobs_of_atc_are_not_judged(run):
    for flags in "--mode=1 --om=a.om --json=a.json", "--mode 1 --om a.om --json a.json":
        assert run(f"atc {flags}")[0] == 0


def test_a_damaged_model_is_trouble(run):
    Path("a.onnx").write_bytes(np.arange(9).tobytes())
    assert run(f"atc {USUAL}") == (
        2,
        "a.onnx: error: this is not an ONNX model, or it is cut or damaged\n",
    )


def test_a_models_functions_are_cured_by_writing_it_again(check):
    save("""(float[2] x) => (float[2] y) { y = custom.twice(x) }
        <domain: "custom", opset_import: ["" : 13]>
        twice (a) => (b) { b = Add(a, a) }""", opset=13)  # fmt: skip
    (finding,) = check("")["findings"]
    assert finding["severity"] == "error"
    subprocess.run(finding["cure"], shell=True, check=True)
    assert check("--model=a_atc.onnx")["findings"] == []


def test_no_peak_is_promised_where_the_data_decides_a_size(run):
    save("""(float[4] x) => (float[1, n] y) {
        at = NonZero(x)
        wide = Cast <to = 1> (at)
        y = Relu(wide)
    }""")
    status, text = run(f"atc {USUAL}")
    assert status == 0
    assert "cannot tell the peak of memory" in text
