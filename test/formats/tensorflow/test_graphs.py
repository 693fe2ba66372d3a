"""TensorFlow's graphs give TensorFlow's results, and bad files a clear error."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from round_trips import check_ge_formats, check_mlir_forms, read
from tensorflow_graphs import (
    ARRAY_LOOP,
    BOOL,
    FLOAT,
    INT,
    LIST_LOOP,
    const,
    func,
    function,
    graph,
    node,
    placeholder,
    shape,
    tensor,
)

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.formats.tensorflow import ops
from xdsl_ge.formats.tensorflow.schema import GraphDef
from xdsl_ge.tools import api
from xdsl_ge.tools.ge_inspect import main as ge_inspect
from xdsl_ge.tools.ge_opt import GeOptMain

X = placeholder("x", 2)
ROWS = np.float32([[1, 2], [3, 4], [5, 6]])


@pytest.fixture
def load(tmp_path):
    def load(data, name="g.pbtxt", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return api.load(tmp_path / name, **options)

    return load


def binary(text):
    return text_format.Parse(text, GraphDef()).SerializeToString()


def results(module, **inputs):
    return [y.tolist() for y in api.run(module, inputs).outputs.values()]


def nodes(module):
    return {n.node_name: n for n in module.ops.first.all_nodes()}


def test_every_listed_op_has_a_class():
    assert set(ops.GE_TYPES.values()) <= ge.NODE_CLASSES.keys()


@pytest.mark.parametrize("text", [ARRAY_LOOP, LIST_LOOP], ids=["array", "list"])
@pytest.mark.parametrize("passes", ["ge-simplify", "ascend-pipeline", "ge-pipeline"])
def test_a_loop_over_a_list_keeps_its_shapes_and_results(load, text, passes):
    module = load(text, out_nodes="y")
    assert nodes(module)["y"].output_desc(0).shape == (3, 2)
    assert not api.run_pipeline(module, "check-ops")
    api.run_pipeline(module, passes)
    check_ge_formats(module)
    memory = "device" if passes == "ge-pipeline" else "values"
    run = api.run(module, {"x": ROWS}, memory=memory)
    assert not run.faults
    assert run.outputs["y:0"].tolist() == ROWS.cumsum(0).tolist()


@pytest.mark.parametrize("text", [ARRAY_LOOP, LIST_LOOP], ids=["array", "list"])
def test_the_tools_that_watch_a_run_look_past_lists(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.pbtxt").write_text(text)
    checked = "g.pbtxt --check-passes -p ge-simplify,ge-pipeline -o g.air"
    assert not GeOptMain(checked.split()).run_all()
    for line in ("compare g.pbtxt g.air", "precision g.pbtxt"):
        with pytest.raises(SystemExit) as raised:
            ge_inspect([*line.split(), "--random-inputs", "0"])
        assert not raised.value.code


def test_a_list_is_no_result_of_a_run(load):
    with pytest.raises(api.GeError, match=r'a list or a handle.*"w".*--out-nodes'):
        results(load(LIST_LOOP, out_nodes="w:3"), x=ROWS)


def test_binary_and_text_are_told_by_their_contents(load):
    unread = 'node { experimental_type { args { type_id: TFT_ARRAY } s: "}" }'
    text = "#a comment\n" + LIST_LOOP.replace("node {", unread)
    forms = load(text), load(text, "g.pb"), load(binary(LIST_LOOP), "g.pb")
    assert len(set(map(api.to_text, forms))) == 1


def test_ge_proto_text_still_opens_as_pbtxt(load, tmp_path):
    api.save(load(graph(X, node("y", "Neg", "x"))), tmp_path / "ge.pbtxt")
    assert results(api.load(tmp_path / "ge.pbtxt"), x=[1, 2]) == [[-1, -2]]


def test_the_results_are_the_sinks_and_defaults_are_tensorflows(load):
    module = load(
        graph(
            node("m", "Merge", "s", "r"),
            node("r", "LeakyRelu", "s:1"),
            node("s", "Switch", "x", "p"),
            placeholder("p", dtype=BOOL),
            X,
        )
    )
    assert results(module, x=[-5, 1], p=True) == [[-1, 1], 1]
    assert [nodes(module)[name].index for name in "px"] == [0, 1]


@pytest.mark.parametrize(
    ("dtype", "sizes", "fields", "expected"),
    [
        ("FLOAT", [4], "float_val: [1, 2]", [1, 2, 2, 2]),
        ("INT64", [2], "", [0, 0]),
        ("INT8", [2], "int_val: -3", [-3, -3]),
        ("HALF", [], "half_val: 15872", 1.5),
        ("BFLOAT16", [1], "half_val: 16320", [1.5]),
        ("COMPLEX64", [1], "scomplex_val: [1, 2]", [1 + 2j]),
        ("UINT16", [2], r'tensor_content: "\1\0\0\1"', [1, 256]),
        ("BOOL", [0], "", []),
    ],
)
def test_constants(load, dtype, sizes, fields, expected):
    module = load(node("c", "Const", value=tensor(dtype, sizes, fields)))
    assert results(module) == [expected]


def test_a_string_is_stored_as_in_ge(load):
    module = load(node("c", "Const", value=tensor("STRING", [], 'string_val: "hi"')))
    head = np.int64([16, 2]).tobytes()
    assert nodes(module)["c"].weights.to_bytes() == head + b"hi\0"


def test_layers_have_formats_and_pads(load):
    window = {"strides": [1, 2, 2, 1], "padding": "SAME"}
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 2, 0, 0]}
    module = load(
        graph(
            placeholder("x", 1, 4, 4, 1),
            const("w", np.ones((5, 5, 1, 1))),
            node("conv", "Conv2D", "x", "w", **window),
            node("pool", "MaxPool", "x", ksize=[1, 3, 3, 1], **window | explicit),
        )
    )
    conv = nodes(module)["conv"]
    assert conv.pads == (1, 2, 1, 2)
    assert [conv.input_desc(i).format.name for i in (0, 1)] == ["NHWC", "HWCN"]
    found = results(module, x=np.arange(16.0).reshape(1, 4, 4, 1).tolist())
    assert np.squeeze(found).tolist() == [[[120, 96], [114, 90]], [[6, 7], [14, 15]]]


def test_functions(load):
    top = node("top", "TopKV2", "a", "k:output:0")
    sloped = node("r", "LeakyRelu", "a", alpha='placeholder: "slope"')
    module = load(
        graph(
            X,
            placeholder("i", dtype=INT),
            node("case", "Case", "i", "x", branches=[func("neg"), func("same")]),
            node(
                "if", "If", "i", "x", then_branch=func("neg"), else_branch=func("same")
            ),
            node("call", "PartitionedCall", "x", f=func("top")),
            node("direct", "sloped", "case", slope=0.5),
            functions=[
                function("neg", "a", ["n:y:0"], node("n", "Neg", "a")),
                function("same", "a", ["a"]),
                function("top", "a", ["top:indices:0"], const("k", 1), top),
                function("sloped", "a", ["r:activations:0"], sloped),
            ],
        )
    )
    assert results(module, x=[2, 4], i=0) == [[2, 4], [1], [-1, -2]]
    assert results(module, x=[2, 4], i=7) == [[-2, -4], [1], [2, 4]]


def test_an_assert_in_a_function_still_stops_the_run(load):
    text = node("text", "Const", value=tensor("STRING", [], 'string_val: "no"'))
    check = node("check", "Assert", "a", "text:output:0")
    awaited = 'control_ret { key: "check" value: "check" }'
    checked = function("f", "a", ["a"], text, check, more=awaited)
    call = node("y", "f", "p")
    module = load(graph(placeholder("p", dtype=BOOL), call, functions=[checked]))
    assert results(module, p=True) == [True]
    with pytest.raises(api.GeError, match="assertion fails"):
        results(module, p=False)


def test_an_unknown_op_is_carried_and_not_taken_for_ges(load):
    text = graph(X, node("m", "Mish", "x", k=3), node("y", "Neg", "m:1", T=INT))
    with handle_diagnostics((warnings := []).append):
        found = nodes(load(text))
    assert "is carried as an open op" in warnings[0].message
    assert (found["m"].op_type, found["m"].get("k")) == ("tensorflow::Mish", 3)
    assert found["y"].output_desc(0).dtype is ge.DataType.INT32


TRAINING = graph(
    node("v", "VariableV2", dtype=FLOAT),
    node("positive", "Greater", "v", "v", T=FLOAT),
    const("two", 2.0),
    node("scale", "PlaceholderWithDefault", "two", dtype=FLOAT, shape=shape()),
    node("cast", "Cast", "positive", DstT=FLOAT),
    node("y", "Mul", "cast", "scale"),
    node("save", "SaveV2", "v"),
)


def test_an_inner_node_becomes_an_input(load):
    module = load(TRAINING, input_shapes="positive:2", out_nodes="y:0")
    assert results(module, positive=[True, False]) == [[2, 0]]
    module = load(TRAINING, input_shapes="cast:1;scale:", out_nodes="y:0")
    assert results(module, cast=[3], scale=5) == [[15]]
    with pytest.raises(api.GeError, match="needs 0 dimensions, not 1"):
        load(TRAINING, input_shapes="cast:1;scale:1", out_nodes="y:0")
    with pytest.raises(api.GeError, match='no node "cost"; did you mean "cast"'):
        load(TRAINING, input_shapes="cost:1")


def test_an_old_placeholder_without_dimensions_takes_any_shape(load):
    module = load(placeholder("x") + node("y", "Neg", "x"))
    assert results(module, x=[[1]]) == [[[-1]]]


def doubling(depth):
    def level(i):
        calls = (node(name, f"f{i + 1}", "a") for name in "pq" if i < depth)
        return function(f"f{i}", "a", ["a"], *calls)

    return graph(X, node("y", "f0", "x"), functions=map(level, range(depth + 1)))


def constant(*arguments):
    return node("c", "Const", value=tensor(*arguments))


REFUSED = {
    "it has 1 variable, such as .v.*freeze it": TRAINING,
    "this is a SavedModel.*freeze it": b"\x08\x01\x12\x00",
    "TorchAir's .pbtxt": node("out", "NetOutput"),
    "cut or damaged": binary(LIST_LOOP)[:99],
    "it may be cut": LIST_LOOP[:99],
    'g.pb:2:.*no field named "inputs"': X + 'node { inputs: "x" }',
    "two nodes have the name": X + X,
    'node "y" reads "z", but there is no such node': node("y", "Neg", "z"),
    "it has 1 output, and so no output 1": X + node("y", "Neg", "x:1"),
    "a cycle without": node("a", "Neg", "b") + node("b", "Neg", "a"),
    '"a" -> "b" -> "c"': "".join(node(y, "Neg", x) for x, y in ("ca", "ab", "bc")),
    "Neg takes 1 input": X + node("y", "Neg", "x", "x"),
    "the attribute mode is not supported": X + node("y", "Neg", "x", mode=1),
    "do not broadcast": X + placeholder("z", 3) + node("y", "Add", "x", "z"),
    "cannot have 3 values": constant("FLOAT", [2], "float_val: [1, 2, 3]"),
    "cannot have 1 byte": constant("FLOAT", [2], 'tensor_content: "a"'),
    "fill more than the limit": constant("FLOAT", [2**40], "float_val: [1, 2]"),
    "cannot have 1000000000 outputs": X + node("y", "Unpack", "x", num=10**9),
    'lacks the function "f"': X + node("y", "PartitionedCall", "x", f=func("f")),
    "expand to over the limit": doubling(30),
    "a function calls itself": graph(
        X,
        node("y", "f", "x"),
        functions=[function("f", "a", ["a"], node("again", "f", "a"))],
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal(load, message):
    with pytest.raises(api.GeError, match=message):
        load(REFUSED[message], "g.pb")


def test_the_folder_of_a_saved_model(tmp_path):
    Path(tmp_path, "saved_model.pb").touch()
    with pytest.raises(api.GeError, match=r"SavedModel.*freeze it"):
        api.load(tmp_path)


def test_a_changed_word_gives_an_error_or_a_sound_graph():
    rng, accepted = random.Random(0), 0
    for text in [ARRAY_LOOP, LIST_LOOP] * 40:
        words = re.split(r'("[^"]*")', text)
        words[rng.randrange(1, len(words), 2)] = rng.choice(words[1::2])
        try:
            with handle_diagnostics(lambda _: None):
                module = read("".join(words), "tensorflow")
        except api.GeError:
            continue
        check_mlir_forms(module)
        accepted += 1
    assert accepted
