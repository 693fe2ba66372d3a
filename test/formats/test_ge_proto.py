"""ge_proto text: what real files contain, and what is refused."""

import shutil
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from round_trips import check_mlir_forms, from_text, meaning, read, write

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.formats.ge import ge_ir_pb2 as pb

DESC = 'dtype: DT_FLOAT shape { dim: 2 } layout: "ND" device_type: "NPU"'
OUT, IN = f"output_desc {{ {DESC} }}", f"input_desc {{ {DESC} }}"
X = f'op {{ name: "x" type: "Data" input: "" {IN} {OUT} }}'


def graph(*ops, name="g"):
    return f'graph {{\nname: "{name}"\n' + "\n".join(ops) + "\n}\n"


def op(body, name="n", type="Vendor"):
    return f'op {{ name: "{name}" type: "{type}" {body} }}'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }} '


def described(body):
    return graph(op(f'output_desc {{ device_type: "NPU" {body} }}'))


def last_node(text):
    return read(text, "ge-proto").ops.first.nodes[-1]


# Each with what it must look like in MLIR.
SEEN = {
    "a name with colons": (
        graph(op(OUT, "onnx::a:1"), op(f'input: "onnx::a:1:0" {IN}')),
        '"n"(%onnx__a_1)',
    ),
    "a long name": (graph(op(OUT, "scope/" * 63 + "x")), "scope/x"),
    "a consumer before its producer": (graph(op(f'input: "x:0" {IN}'), X), '"n"(%x)'),
    "a control edge": (graph(X, op('input: "x:-1"')), "after(%x_done)"),
    "an absent input": (
        graph(X, op(f'input: "" input: "x:0" {IN} {IN}')),
        '"n"(none, %x)',
    ),
    "omitted trailing inputs": (
        graph(X, op(f'input: "x:0" {IN} {IN}')),
        "(%x, none) fields {listed_inputs = 1}",
    ),
    "fewer descriptors than inputs": (
        graph(X, op('input: "x:0"')),
        "fields {described_inputs = 0}",
    ),
    "a Data with its one empty input": (graph(X), 'ge.Data "x"() '),
    "a Data without it": (graph(op(OUT, type="Data")), "listed_inputs = 0"),
    "a Const with one, and stripped": (
        graph(op(f'input: "" {IN} {OUT}', type="Const")),
        'ge.Const "n"(none) :',
    ),
    "ends of an edge that disagree": (
        graph(X, op('input: "x:0" input_desc { dtype: DT_FLOAT16 layout: "ND" }')),
        "tensor<2xf32> as tensor<f16>",
    ),
    "stale caches and repeated ids": (
        graph(X, op(f'input: "x:0" {IN} src_name: "y" is_input_const: [1, 1] id: 0')),
        '"n"(%x) :',
    ),
    "a memory plan": (
        graph(op("stream_id: 3 output_i: 0 workspace: -1 workspace_bytes: 64")),
        "{stream_id = 3, output_i = [0], workspace = [-1], workspace_bytes = [64]}",
    ),
    "a fused node": (graph(op(OUT + OUT, type="Relu")), "ge.Op<Relu>"),
    "the two numberings of types": (
        graph(op(attr("dst_type", "i: 1") + attr("T", "dt: 0"))),
        "{T = f32, dst_type = f16}",
    ),
    "a type in an attribute of the descriptor": (
        described(attr("__tensor_desc_data_type__", "i: 13")),
        "tensor<!ge.dtype<dual>",
    ),
    "a sub-format": (described('layout: "FRACTAL_Z:96"'), "layout<FRACTAL_Z:96>"),
    "a format's number, which wins": (
        described('layout: "NCHW" ' + attr("format_for_int", "i: 0x5000003")),
        "#ge.layout<NC1HWC0(c0 = 16)>",
    ),
    "a format of a newer GE": (
        described('layout: "NEW" ' + attr("format_for_int", "i: 99")),
        '#ge.layout<"NEW">',
    ),
    "an origin": (
        described(
            'layout: "NC1HWC0" '
            + attr("origin_format", 's: "NHWC"')
            + attr("origin_shape", "list { i: [1, -1] val_type: VT_LIST_INT }")
        ),
        "NC1HWC0 from NHWC [1, ?]",
    ),
    "no shape": (described("dtype: DT_INT8"), "tensor<i8>"),
    "unknown dimensions": (described("dtype: 3 shape { dim: [-1, 0] }"), "<?x0xi8>"),
    "an unknown rank": (described("dtype: 3 shape { dim: -2 }"), "tensor<*xi8>"),
    "lists without val_type": (
        graph(op(attr("a", "list { i: 1 }") + attr("b", "list {}"))),
        "{a = [1], b = #ge.empty<list>}",
    ),
    "an attribute without a value": (graph(op(attr("a", ""))), "#ge.empty<value>"),
    "an integer beyond 2**53": (
        graph(op(attr("a", "i: -9223372032543031296"))),
        "a = -9223372032543031296",
    ),
    "floats without a point": (
        graph(op(attr("a", "list { f: [0, -0, 1e-45, -inf] }"))),
        "[0.0, -0.0, 1.0e-45, 0xff800000 : f32]",
    ),
    "keys that are no identifiers": (
        graph(op(attr("a/b-c", "b: true") + attr("\\000\\002", "b: false"))),
        '{"\\00\\02" = false, "a/b-c" = true}',
    ),
    "an unused subgraph slot": (
        graph(op('subgraph_name: ["", "sub"]')) + graph(name="sub"),
        'ge.graph "" {',
    ),
    "an orphan graph": (graph(X) + graph(X, name="orphan"), '\n  ge.graph "orphan"'),
    "a model's header": (
        'name: "m" version: 1 ' + graph(X) + attr("a", "i: 1"),
        'model {name = "m", version = 1, attributes = {a = 1}}',
    ),
    "symbolic shapes": (
        graph(op("attr_groups { attr_group_def { tensor_attr_group {} } }")),
        'attr_groups = #ge.bytes<"0x12021A00">',
    ),
}


@pytest.mark.parametrize(("text", "shown"), SEEN.values(), ids=SEEN)
def test_what_files_contain_is_shown_and_comes_back(text, shown):
    module = read(text, "ge-proto")
    assert shown in write(module).decode()
    check_mlir_forms(module)
    written = write(read(write(module)), "ge-proto").decode()
    assert meaning(from_text(written)) == meaning(from_text(text))


def test_a_bare_graph_stays_bare_while_it_has_ops():
    module = read(f'name: "g" {X}', "ge-proto")
    assert write(module, "ge-proto").startswith(b'name: "g"\nop {')
    emptied = read('ge.graph "g" fields {bare} {}')
    assert write(emptied, "ge-proto").startswith(b"graph {")


def test_what_the_loader_of_ge_needs_is_always_written():
    module = read(graph(op(attr("a", "list { s: 'x' }") + OUT)), "ge-proto")
    written = from_text(write(module, "ge-proto").decode()).graph[0].op[0]
    assert written.has_out_attr
    assert written.attr[0].value.list.val_type == pb.VT_LIST_STRING


def test_only_some_type_numbers_override_the_field():
    text = described("dtype: DT_FLOAT " + attr("__tensor_desc_data_type__", "i: 1"))
    assert last_node(text).output_desc(0).dtype is ge.DataType.FLOAT


def test_a_control_edge_takes_no_port():
    node = last_node(graph(X, op('input: "x:-1" input: "x:0"')))
    assert node.input(0).op.node_name == "x"
    assert [source.node_name for source in node.control_inputs] == ["x"]


def test_a_dangling_name_in_the_lists_of_a_graph_is_kept_with_a_warning(capsys):
    module = read(graph('input: "x:0" output: "gone:0"', X), "ge-proto")
    assert 'warning: graph "g": it lists "gone"' in capsys.readouterr().err
    assert b'output: "gone:0"' in write(module, "ge-proto")


SUB = op('subgraph_name: "sub"')
SHORT_WEIGHTS = attr("value", f't {{ desc {{ {DESC} }} data: "abc" }}')

REFUSED = {
    "": "the file is empty",
    "# nothing\n": "the file holds no graph",
    graph(X)[:-20]: "in:3:.*: the file ends in the middle of a graph",
    "Hello, world": "in:1:1: this does not read as ge_proto text",
    'ir_version: 7\nproducer_name: "GE"\n': "this is ONNX text",
    '// A test\nge.graph "g" {\n}\n': "this is MLIR; read it with -f mlir",
    graph(X, op("shiny: 1")): 'in:4:.*no field named "shiny".*a newer GE',
    described("dtype: DT_FLOAT2"): "no value named DT_FLOAT2.*a newer GE",
    described("dtype: 9223372036854775807"): "out of range: 9223372036854775807",
    described("dtype: 99"): 'node "n": unknown element type number 99',
    graph(op(attr("a", "list { val_type: 99 }"))): "unknown val_type 99",
    graph(op(attr("a", "list { i: 1 f: 1 }"))): "mixes the kinds `i` and `f`",
    graph(op(attr("a", "i: 1") * 2)): 'attribute "a" is given twice',
    graph(op(attr("a", "i: 1 i: 2"))): "should not have multiple",
    graph(X, X): 'node "x": two nodes have this name',
    graph(X) + graph(X): 'two graphs are named "g"',
    graph(op("", type="")): 'node "n": it has no type',
    graph(op("", name="")): "a node needs a name",
    graph(X, op('input: "xx:0"')): 'input "xx" is not a node.*did you mean "x"',
    graph(X, op('input: "y:-1"')): 'input "y" is not a node',
    graph(X, op('input: "x:1"')): 'port 1 of "x", which is out of range',
    graph(X, op('input: "x"')): "is not a node's name, a colon and a port",
    graph(X, op('input: "x:-2"')): "is not a node's name, a colon and a port",
    graph(SUB): 'node "n": its subgraph "sub" is missing',
    graph(SUB) + graph(SUB, name="sub"): 'its subgraph "sub" contains itself',
    graph(X) + graph(SUB, name="sub"): 'its subgraph "sub" contains itself',
    graph(op('subgraph_name: ["sub", "sub"]')) + graph(name="sub"): "two parents",
    graph(SUB) + graph(X, name="sub"): 'in graph "sub".*needs .*_parent_node_index',
    graph(op(SHORT_WEIGHTS + OUT, type="Const")): "3 bytes, but 2xf32 needs 8",
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=REFUSED.values())
def test_bad_text_is_refused_with_the_cause(text, message):
    with pytest.raises(GeError, match=message):
        read(text, "ge-proto")


def node_with(attribute):
    return f'ge.graph "g" {{ ge.NoOp "n"() {{a = {attribute}}} }}'


def port_with(details):
    return f'ge.graph "g" {{ %n = ge.Data() -> (tensor<2xf32> {{{details}}}) }}'


NOT_STORABLE = {
    node_with("[1, 2.0]"): 'node "n": attribute "a": GE has no list of these kinds',
    node_with('[["a"]]'): "a list of lists holds only integers or only floats",
    node_with("@symbol"): "GE has no kind of attribute for @symbol",
    node_with("18446744073709551615 : ui64"): "out of range",
    node_with('#ge.graph_def<"0xF80101">'): "unknown field number 31",
    port_with('attr_groups = #ge.bytes<"0xFF">'): "is not a binary AttrGroups",
    port_with('layout = "NCHW"'): "details contradict its type",
    port_with("dims = [3]"): "GE would read tensor<2xf32> as tensor<3xf32",
    port_with("dtype = f16"): "details contradict its type",
    port_with("__tensor_desc_data_type__ = 18"): "details contradict its type",
    port_with("attr.format_for_int = 0"): "details contradict its type",
    "builtin.module {}": "the module holds no ge.graph",
    'builtin.module attributes {a} { ge.graph "g" {} }': "no place for the module's",
    'ge.graph "g" {} ge.graph "g" {}': "another graph has the same name",
    'ge.graph "a" {} ge.graph "b" model {version = 1} {}': "holds several models",
}


@pytest.mark.parametrize(
    ("text", "message"), NOT_STORABLE.items(), ids=NOT_STORABLE.values()
)
def test_what_ge_cannot_store_is_refused_on_export(text, message):
    module = read(text)
    with pytest.raises(GeError, match=message):
        write(module, "ge-proto")


@pytest.mark.skipif(not shutil.which("protoc"), reason="needs protoc")
def test_the_generated_module_matches_the_schema(tmp_path):
    folder, compiled = Path(pb.__file__).resolve().parent, tmp_path / "schema"
    subprocess.run(["protoc", "-I", folder, "-o", compiled, "ge_ir.proto"], check=True)
    (expected,) = descriptor_pb2.FileDescriptorSet.FromString(
        compiled.read_bytes()
    ).file
    messages = [*expected.message_type]
    for message in messages:
        messages += message.nested_type
        for field in message.field:
            field.ClearField("json_name")
    found = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    assert found == expected


def test_a_list_of_strings_and_numbers_comes_back_without_a_type():
    text = graph(op(attr("layouts", 'list { s: "NCHW" s: "ND" i: 0 i: 2 }')))
    module = read(text, "ge-proto")
    assert module.ops.first.nodes[0].get("layouts") == ("NCHW", "ND", 0, 2)
    written = from_text(write(read(write(module)), "ge-proto").decode())
    assert written.graph[0].op[0].attr == from_text(text).graph[0].op[0].attr


RANKS = "_src_out_peer_index_for_ge_txt_load"


@pytest.mark.parametrize(
    ("first", "second", "are_kept"),
    [
        ([1], [0], True),
        ([0], [0], False),
        # GE ranks an edge that has no rank by its number in the graph, from 1.
        ([2], None, False),
        ([2], [0, 0], False),
        ([0], None, True),
    ],
)
def test_consumer_ranks_are_written_unless_ge_would_drop_an_edge(
    first, second, are_kept
):
    module = read("""ge.graph "g" {
      %x = ge.Data() -> tensor<2xf32>
      %a = ge.Abs(%x) -> tensor<2xf32>
      %b = ge.Neg(%x) -> tensor<2xf32>
    }""")
    for node, ranks in zip(module.ops.first.nodes[1:], [first, second], strict=True):
        if ranks:
            node.set(RANKS, ranks)
    for format in ("ge-proto", "air"):
        assert (RANKS.encode() in write(module, format)) == are_kept


def test_nodes_that_are_nearly_alike_keep_their_differences():
    half = 'input_desc { dtype: DT_FLOAT16 layout: "ND" }'
    bodies = [
        f'input: "x:0" {IN} {IN}',
        f'input: "x:0" input: "" {IN} {IN}',
        f'input: "" input: "x:0" {IN} {IN}',
        f'input: "x:0" input: "x:0" {IN} {IN}',
        f'input: "x:0" {IN} {OUT}',
        f'input: "x:0" {half} {OUT}',
        f'input: "x:0" {OUT}',
        f'input: "x:0" {IN} {OUT} stream_id: 1',
        f'input: "x:0" {IN} output_desc {{ {DESC} size: 8 }}',
    ]
    ops = [op(body, f"n{number}") for number, body in enumerate(bodies)]

    def written(*ops):
        nodes = pb.ModelDef.FromString(
            write(read(graph(X, *ops), "ge-proto"), "air")
        ).graph[0]
        for node in nodes.op:
            node.ClearField("id")
        return nodes.op[1:]

    assert written(*ops) == [written(alone)[0] for alone in ops]


def test_an_edit_of_a_node_leaves_its_twin_alone():
    body = attr("k", "i: 1") + OUT
    module = read(graph(op(body, "a"), op(body, "b")), "ge-proto")
    first, second = module.ops.first.nodes
    first.set("k", 2)
    first.set_output_desc(0, ge.Descriptor.plain(ge.DataType.INT8, [3]))
    assert (second.node_name, second.get("k")) == ("b", 1)
    assert second.output_desc(0).lacks_origin_shape


def test_nodes_of_the_same_types_are_written_with_their_own_ports():
    t = "tensor<2xf32>"
    lines = [
        f"(%x) : ({t}) -> {t}",
        f"(none, %x) : (none, {t}) -> {t}",
        f"(%x) : ({t} {{size = 8}}) -> {t}",
        f"(%x) : ({t}) -> ({t} {{size = 8}})",
        f"(%x) fields {{described_inputs = 0}} : ({t}) -> {t}",
        f"(%x, %x) : ({t}, {t}) -> ()",
    ]

    def written(*lines):
        nodes = "\n".join(f"ge.Op<Vendor>{line}" for line in lines)
        module = read(f'ge.graph "g" {{\n%x = ge.Data() -> {t}\n{nodes}\n}}', "mlir")
        ops = pb.ModelDef.FromString(write(module, "air")).graph[0].op[1:]
        return [(op.input_desc, op.output_desc) for op in ops]

    assert written(*lines) == [written(line)[0] for line in lines]
