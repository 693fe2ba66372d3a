"""Any model survives import, each form of MLIR text, and export."""

from google.protobuf import text_format
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from round_trips import (
    STYLES,
    check_mlir_forms,
    context,
    exported,
    from_text,
    meaning,
    read,
    write,
)
from xdsl.parser import Parser

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.ge import ge_ir_pb2 as pb

ODD_NAMES = [
    *("a", "a_1", "a_done", "a/b", "a.b", "a:0", "a b", "0", "none", "%a", "a$1"),
    *('"', "\\", "卷积", '卷"积', "\n", "\0", "{", "}", "// -----", "a" * 70, "\u2028"),
]
ODD_KEYS = [
    *("name", "type", "value", "dst_type", "fields", "size", "layout", "unset"),
    *("attr.x", "encoding", "dims", "dtype", "true", "dense", "a/b-c", "\0\1", "名"),
]

names = st.sampled_from(ODD_NAMES) | st.text(min_size=1, max_size=4)
integers = st.sampled_from([0, 1, -1, 2**63 - 1, -(2**63)]) | st.integers(-9, 50)
floats = st.floats(width=32, allow_nan=False) | st.sampled_from([-0.0, float("nan")])
strings = names.map(str.encode) | st.binary(max_size=3)
layouts = st.sampled_from(["ND", "NCHW", "NC1HWC0", "FRACTAL_Z:96", "NEW one", ""])
format_numbers = st.sampled_from([0, 2, 0x5000003, 0x5006004, 200, -1])
shapes = st.lists(st.sampled_from([0, 1, 2, 3, -1, -2]), max_size=3)


def few(strategy, size=2):
    return st.lists(strategy, max_size=size)


def entries(values):
    return [pb.AttrEntry(key=key, value=value) for key, value in values.items()]


def attribute(kind, strategy):
    return strategy.map(lambda value: pb.AttrDef(**{kind: value}))


def list_of(kind, val_type, strategy):
    return st.builds(
        lambda items, is_typed: pb.AttrDef(
            list=pb.ListValue(val_type=val_type * is_typed, **{kind: items})
        ),
        few(strategy),
        st.booleans(),
    )


def attributes(values):
    return st.dictionaries(st.sampled_from(ODD_KEYS), values, max_size=3).map(entries)


FLAT_KINDS = (
    st.just(pb.AttrDef()),
    attribute("s", strings),
    attribute("i", integers),
    attribute("f", floats),
    attribute("b", st.booleans()),
    attribute("bt", strings),
    attribute("dt", integers),
    attribute("expression", strings),
    attribute("g", names.map(lambda name: pb.GraphDef(name=name))),
    attribute(
        "list_list_int",
        few(few(integers)).map(lambda m: {"list_list_i": [{"list_i": r} for r in m]}),
    ),
    attribute(
        "list_list_float",
        few(few(floats)).map(lambda m: {"list_list_f": [{"list_f": r} for r in m]}),
    ),
    list_of("s", pb.VT_LIST_STRING, strings),
    list_of("i", pb.VT_LIST_INT, integers),
    list_of("f", pb.VT_LIST_FLOAT, floats),
    list_of("b", pb.VT_LIST_BOOL, st.booleans()),
    list_of("bt", pb.VT_LIST_BYTES, strings),
    list_of("dt", pb.VT_LIST_DATA_TYPE, integers),
    list_of("g", pb.VT_LIST_GRAPH, st.just(pb.GraphDef(name="g"))),
)

flat_values = st.one_of(FLAT_KINDS)

typing_attributes = st.fixed_dictionaries(
    {},
    optional={
        "format_for_int": attribute("i", format_numbers),
        "origin_format_for_int": attribute("i", format_numbers),
        "origin_format": attribute("s", layouts.map(str.encode)),
        "origin_shape": attribute(
            "list", shapes.map(lambda dims: {"i": dims, "val_type": pb.VT_LIST_INT})
        ),
        "__tensor_desc_data_type__": attribute("i", st.sampled_from([1, 13, 18, 33])),
    },
).map(entries)

descriptors = st.builds(
    pb.TensorDescriptor,
    dtype=st.sampled_from([dtype.proto_number for dtype in DataType]),
    shape=st.none() | st.builds(pb.ShapeDef, dim=shapes),
    layout=layouts,
    attr=st.builds(list.__add__, typing_attributes, attributes(flat_values)),
    name=st.just("") | names,
    size=integers,
    reuse_input=st.booleans(),
    device_type=st.sampled_from(["NPU", "CPU", ""]),
)


@st.composite
def tensors(draw):
    dtype, dims = draw(st.sampled_from(DataType)), draw(few(st.integers(0, 3)))
    count = dtype.byte_count(dims[0] * dims[-1] if len(dims) > 1 else sum(dims or [1]))
    plain = pb.TensorDescriptor(
        dtype=dtype.proto_number,
        shape={"dim": dims},
        layout="ND",
        device_type="NPU",
        attr=[
            {"key": "origin_format", "value": {"s": b"ND"}},
            {"key": "origin_shape", "value": {"list": {"i": dims, "val_type": 2}}},
        ],
    )
    data = st.binary(min_size=count or 0, max_size=count or 5)
    return pb.TensorDef(desc=draw(st.just(plain) | descriptors), data=draw(data))


functions = st.builds(pb.NamedAttrs, name=names, attr=attributes(flat_values))
KINDS = (
    *FLAT_KINDS,
    attribute("t", tensors()),
    attribute("td", descriptors),
    attribute("func", functions),
    list_of("t", pb.VT_LIST_TENSOR, tensors()),
    list_of("td", pb.VT_LIST_TENSOR_DESC, descriptors),
    list_of("na", pb.VT_LIST_NAMED_ATTRS, functions),
)
values = st.one_of(KINDS)
one_of_each = st.fixed_dictionaries({f"k{n}": kind for n, kind in enumerate(KINDS)})


@st.composite
def models(draw):
    """Any edges, cycles included, and a subgraph whose nodes reuse the root's names."""
    node_names = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    descs = st.sampled_from(draw(st.lists(descriptors, min_size=1, max_size=3)))
    sources = st.sampled_from(node_names)
    model = pb.ModelDef(name=draw(names), version=1, attr=draw(attributes(flat_values)))
    for graph_name in draw(st.lists(names, min_size=1, max_size=2, unique=True)):
        graph = model.graph.add(name=graph_name, attr=draw(attributes(flat_values)))
        for name in node_names:
            data = draw(few(st.just("") | sources.map("{}:1".format), 3))
            graph.op.add(
                name=name,
                type=draw(
                    st.sampled_from(["Vendor", "Add", "StreamActive", "a b", "Op"])
                ),
                input=data + draw(few(sources.map("{}:-1".format))),
                attr=draw(attributes(values)),
                input_desc=draw(few(descs, 3)),
                output_desc=[draw(descs), draw(descs)],
                output_i=draw(few(integers)),
            )
    model.graph[-1].op[-1].attr.extend(entries(draw(one_of_each)))
    if len(model.graph) > 1 and draw(st.booleans()):
        model.graph[0].op[0].type = "Case2"
        model.graph[0].op[0].subgraph_name.extend(["", model.graph[1].name])
    return model


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(models())
def test_a_model_survives_every_format(model):
    expected = meaning(model)
    module = read(text_format.MessageToString(model), "ge-proto")
    assert meaning(exported(module)) == expected
    assert meaning(from_text(write(module, "ge-proto").decode())) == expected
    check_mlir_forms(module)

    # Stock xDSL's parser, which xdsl-opt uses, must read the same in the custom form.
    for style in STYLES[:2]:
        stock = Parser(context(), write(module, style=style).decode()).parse_module()
        assert meaning(exported(stock)) == expected
