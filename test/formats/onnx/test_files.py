"""Names, side files, defaults, and what is refused."""

import numpy as np
import onnx
import pytest
from onnx_models import assert_runs_as_in_onnxruntime, convert, nodes_of, parse

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.formats import conversion
from xdsl_ge.formats.onnx import functions
from xdsl_ge.tools import api

SCALED = """(float[N, 2] x) => (float[] y) <float[2] w = {2, 3}, int64[1] s = {-1}>
    { a = Mul(x, w)  y = Reshape(a, s) }"""


def saved(model, tmp_path, **options):
    for tensor in model.graph.initializer:
        # Only raw data goes to a side file.
        array = onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
    onnx.save(model, path := tmp_path / "model.onnx", **options)
    return path


@pytest.mark.parametrize("suffix", [".air", ".mlir", ".txt"])
def test_names_and_order_last_through_each_format(suffix, tmp_path):
    model = parse(
        """(float[2] z, float[2] unused, float[2] a)
        => (float[] y, float[] b, float[] z)
        { [y] b = Sub(z, a)  [second] y = Neg(b) }"""
    )
    model.graph.output[0].name = model.graph.node[1].output[0] = "scope/ÿ:0"
    api.save(convert(model), path := tmp_path / f"model{suffix}")
    module = api.load(path)
    nodes = nodes_of(module)
    assert [nodes[name].index for name in ("z", "unused", "a")] == [0, 1, 2]
    assert (nodes["y"].op_type, nodes["second"].op_type) == ("Sub", "Neg")
    outputs = api.run(module, {"z": [5, 6], "a": [1, 1], "unused": [0, 0]}).outputs
    found = [(name, array[0]) for name, array in outputs.items()]
    assert found == [("scope/ÿ:0", -4), ("b", 4), ("z", 5)]


def test_a_node_keeps_its_name_against_weights_and_added_nodes():
    nodes = nodes_of(
        convert(
            parse(
                """(float[2] x) => (float[] y) <float[2] w = {1, 2}>
                { [m] a = Mean(x, w)  ["m/Add"] b = Neg(a)  [w] y = Exp(b) }"""
            )
        )
    )
    types = [nodes[name].op_type for name in ("m", "m/Add", "w")]
    assert types == ["RealDiv", "Neg", "Exp"]


def test_nodes_may_come_in_any_order():
    assert_runs_as_in_onnxruntime(
        "(float[2] x) => (float[] y) { y = Neg(a) a = Exp(x) }"
    )


def test_dynamic_inputs_stay_dynamic_and_the_rest_is_inferred():
    nodes = nodes_of(convert(parse(SCALED)))
    assert [nodes[name].output_desc(0).shape for name in "xay"] == [
        (-1, 2),
        (-1, 2),
        (-1,),
    ]


DEFAULTED = (
    "(float[2] x, float[2] w) => (float[] y) <float[2] w = {2, 3}> { y = Mul(x, w) }"
)


def test_an_initializer_that_is_an_input_is_a_default():
    module = convert(parse(DEFAULTED))
    api.run_pipeline(module, "ge-pipeline")
    assert api.run(module, {"x": [1, 1]}).outputs["y"].tolist() == [2, 3]
    assert api.run(module, {"x": [1, 1], "w": [7, 8]}).outputs["y"].tolist() == [7, 8]


def test_it_is_a_constant_before_ir_version_4_or_on_request():
    old = convert(parse(DEFAULTED, opset=8, ir_version=3))
    frozen = convert(parse(DEFAULTED), freeze_defaults=True)
    assert type(nodes_of(old)["w"]) is type(nodes_of(frozen)["w"]) is ge.Const


@pytest.fixture
def with_side_files(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    model = parse(SCALED.replace("N", "3"))
    options = {"all_tensors_to_one_file": False, "size_threshold": 0}
    return saved(model, folder, save_as_external_data=True, **options)


def edit_side_files(path, **entries):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        kept = {entry.key: entry.value for entry in tensor.external_data} | entries
        del tensor.external_data[:]
        for key, value in kept.items():
            if value is not None:
                tensor.external_data.add(key=key, value=value)
    path.write_bytes(model.SerializeToString())


def test_a_side_file_needs_no_length_and_may_hold_a_shape(with_side_files):
    edit_side_files(with_side_files, length=None, offset=None)
    module = api.load(with_side_files)
    assert nodes_of(module)["y"].output_desc(0).shape == (6,)
    assert api.run(module, {"x": np.ones((3, 2), "f")}).outputs["y"][-1] == 3


@pytest.mark.parametrize(
    ("location", "cause"),
    [("missing", "no such file"), ("../outside", "outside"), ("cut", "is cut")],
)
def test_a_bad_side_file_is_named(with_side_files, location, cause):
    folder = with_side_files.parent
    (folder.parent / "outside").write_bytes((folder / "w").read_bytes())
    (folder / "cut").write_bytes(b"1234")
    edit_side_files(with_side_files, location=location)
    with pytest.raises(api.GeError, match=f'"w" from .* "{location}": .*{cause}'):
        api.load(with_side_files)


def test_a_model_and_its_side_files_may_be_links_into_one_folder(with_side_files):
    snapshot = with_side_files.parent
    (blobs := snapshot.parent / "blobs").mkdir()
    for number, path in enumerate(list(snapshot.iterdir())):
        path.symlink_to(path.rename(blobs / str(number)))
    module = api.load(with_side_files)
    assert api.run(module, {"x": np.ones((3, 2), "f")}).outputs["y"][-1] == 3


def test_a_link_to_anywhere_else_is_not_followed(with_side_files):
    weights = with_side_files.with_name("w")
    weights.symlink_to(weights.rename(weights.parent.parent / "private"))
    with pytest.raises(api.GeError, match="outside the model's folder"):
        api.load(with_side_files)


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    model = parse(SCALED)
    del model.opset_import[1:]
    data, path = model.SerializeToString(), tmp_path / "cut.onnx"
    for length in range(1, len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(api.GeError, match="cut or damaged"):
            api.load(path)


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html>", "not an ONNX model"),
        (b"IMOD" + bytes(300), "-f om"),
        (b"", "empty"),
        (parse(SCALED).SerializeToString().replace(b"Mul", b"M\xfcl"), "not UTF-8"),
    ],
)
def test_a_foreign_file_is_recognised(data, advice, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(api.GeError, match=advice):
        api.load(path)


SCAN = """y = Scan <num_scan_inputs = 1, LIST = [1, 1],
    body = b (float item) => (float next) { next = Neg(item) }> (x)"""


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Add(x, y)  y = Neg(a)", 'a cycle: "a" -> "y" -> "a"'),
        ("a = Neg(y)  b = Neg(a)  y = Neg(b)", 'a cycle: "a" -> "b" -> "y" -> "a"'),
        ("y = com.microsoft.QuickGelu(x, x)", "cannot have 2 inputs"),
        ("y = com.microsoft.FusedMatMul(x)", "cannot have 1 input"),
        ('y = com.microsoft.BiasGelu("", x)', "an input is omitted"),
        ("y = com.microsoft.FusedMatMul <transC = 1> (x, x)", "attribute transC"),
        (SCAN.replace("LIST", "scan_input_axes"), "does not fit its scan inputs"),
        (SCAN.replace("LIST", "scan_output_axes"), "does not fit its scan outputs"),
        ("y = Add(x, lost)", 'node "y": nothing gives the tensor "lost"'),
        ("a = Neg(x)", 'nothing gives the tensor "y"'),
        ("y = Neg(x)  y = Exp(x)", 'tensor "y" is given twice'),
        ("x = Constant <value_int = 1> ()  y = Neg(x)", 'tensor "x" is given twice'),
        ("y = Add(x)", "cannot have 1 input"),
        ('y = Add("", x)', "needs its input A"),
        ("y = Neg <fast = 1> (x)", 'no attribute "fast"'),
        ("y = Flatten <axis = 1.0> (x)", "axis must be of type INT"),
        ("y = Concat(x)", "axis is missing"),
        ("y = Gemm(x, x)", r'rank 2.*\("y"\)'),
        ("y = Swish(x)", "no such op in opset 21"),
    ],
)
def test_a_broken_graph_gets_a_clear_error(nodes, message):
    with pytest.raises(api.GeError, match=message):
        convert(parse(f"(float[2] x) => (float[] y) {{ {nodes} }}"))


def test_a_function_that_calls_itself_is_refused():
    text = """(float[2] x) => (float[] y) { y = custom.Again(x) }
        <domain: "custom", opset_import: ["custom" : 1]>
        Again (x) => (y) { y = custom.Again(x) }"""
    with pytest.raises(api.GeError, match="calls itself"):
        convert(parse(text))


def doubling(depth):
    """Each function calls the next twice, and the last adds the caller's attribute."""
    header = '<domain: "custom", opset_import: ["" : 21, "custom" : 1]>'
    text = """(float[1] x) => (float[] y) { y = custom.F0 <w = float[1] {1}> (x) }"""
    for level in range(depth):
        call = f"custom.F{level + 1} <w: tensor = @w>"
        text += f"{header} F{level} <w> (a) => (c) {{ b = {call} (a)  c = {call} (b) }}"
    last = "w = Constant <value: tensor = @w> ()  c = Add(a, w)"
    return parse(f"{text} {header} F{depth} <w> (a) => (c) {{ {last} }}")


def test_functions_that_expand_too_far_are_refused_before_any_is(monkeypatch):
    assert api.run(convert(doubling(3)), {"x": [0]}).outputs["y"] == 8
    monkeypatch.delattr(functions.Functions, "spend")
    with pytest.raises(api.GeError, match="over the limit of 500000 nodes"):
        convert(doubling(40))


def test_a_tensor_that_is_handed_to_a_function_counts_each_time(monkeypatch):
    monkeypatch.setattr(conversion, "MAX_EXPANDED_NODES", 100)
    convert(model := doubling(3))
    large = onnx.numpy_helper.from_array(np.ones(10_000, "f"))
    model.graph.node[0].attribute[0].t.CopyFrom(large)
    with pytest.raises(api.GeError, match="over the limit of 100 nodes"):
        convert(model)


@pytest.mark.parametrize("opset", [6, 999])
def test_an_opset_that_is_too_old_or_too_new_is_refused(opset):
    with pytest.raises(api.GeError, match=f"opset.* {opset}"):
        convert(parse(SCALED, opset))


def test_one_error_lists_all_that_is_unsupported_and_nothing_else():
    model = parse(
        """(float[1, 4, 1] x, string[1] text, bool c) => (float[] y)
        <int64[2] p = {1, 1}> {
            [one] a = DFT(x)
            [fine] b = Transpose(a)
            [two] d = DFT(b)
            [apart] f = Flatten <axis = 9> (x)
            y = If(c) <
                then_branch = t () => (float[] e) {
                    [three] e = Pad <mode = "odd"> (d, p)
                },
                else_branch = e () => (float[] e) { e = Neg(d) }
            >
        }"""
    )
    with pytest.raises(api.GeError) as caught:
        convert(model)
    assert str(caught.value) == (
        "cannot convert 5 parts of the model: "
        'input: the element type STRING is not supported ("text"); '
        'DFT: the op is not supported ("one", "two"); '
        'Flatten: axis 9 is out of range for rank 3 ("apart"); '
        "Pad: the mode 'odd' is not supported (\"three\")"
    )


def test_a_custom_op_is_carried_and_never_taken_for_one_of_ge():
    model = parse(
        """(float[2] x) => (float[] y) <int32[5] a> {
            a = custom.Fancy <levels = [1, 2], name = "n"> (x)
            b = custom.Relu(a)
            y = Cast <to = 1> (b)
        }"""
    )
    said = []
    with handle_diagnostics(said.append):
        module = convert(model)
    assert [each.severity for each in said] == ["warning"] * 2
    a, b = (nodes_of(module)[name] for name in "ab")
    assert (a.op_type, a.get("levels"), str(a.output_desc(0))) == (
        "Fancy",
        (1, 2),
        "5xi32",
    )
    assert (type(b), b.op_type) == (ge.Op, "custom::Relu")
    with pytest.raises(api.GeError, match="Fancy"):
        api.run(module, {"x": [1, 2]})


def test_outputs_that_are_one_tensor_or_a_weight_all_come_out():
    model = parse(
        """(float[2] x) => (float[] y, float[] w, float[] y) <float[1] w = {7}>
        { y = Neg(x) }"""
    )
    outputs = api.run(convert(model), {"x": [1, 2]}).outputs
    assert [array[0] for array in outputs.values()] == [-1, 7, -1]


@pytest.mark.parametrize("extension", ["mlir", "txt", "air"])
def test_outputs_keep_their_names_through_passes_and_files(extension, tmp_path):
    module = convert(parse("(float[2] x) => (float[2] scores) { scores = Neg(x) }"))
    api.run_pipeline(module, "ascend-pipeline")
    api.save(module, path := tmp_path / f"net.{extension}")
    assert list(api.run(api.load(path), {"x": [1, 2]}).outputs) == ["scores"]
