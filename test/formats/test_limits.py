"""At each limit all still works, and just past it there is one clear error."""

import io

import pytest
from round_trips import check_ge_formats, check_mlir_forms, exported, read, write

from xdsl_ge.dialects import limits
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.formats.ge import ge_ir_pb2 as pb
from xdsl_ge.formats.streams import read_bytes
from xdsl_ge.tools import api


def nested_attribute(depth):
    """With as many brackets around the innermost value as GE's kinds allow."""
    return "[#ge.desc<tensor<f32> {a = " * (depth - 1) + "[[1]]" + "}>]" * (depth - 1)


def nested_graphs(depth, innermost="ge.NoOp()"):
    text = innermost
    for level in range(depth):
        text = f'ge.PartitionedCall() {{ ge.graph "g{level}" {{ {text} }} }}'
    return f'ge.graph "root" {{ {text} }}'


def test_the_deepest_attribute_in_the_deepest_graph():
    attribute = nested_attribute(limits.MAX_ATTRIBUTE_DEPTH)
    module = read(
        nested_graphs(limits.MAX_GRAPH_DEPTH, f"ge.NoOp() {{a = {attribute}}}")
    )
    api.run_pipeline(module, "dce,cse,canonicalize")
    check_mlir_forms(module)
    check_ge_formats(module)


def test_subgraphs_too_deep():
    with pytest.raises(GeError, match="subgraphs nest deeper than the limit of 50"):
        read(nested_graphs(limits.MAX_GRAPH_DEPTH + 1))
    model = exported(read(nested_graphs(limits.MAX_GRAPH_DEPTH)))
    model.graph[-1].op.add(name="call", type="Case2", subgraph_name=["deeper"])
    model.graph.add(name="deeper")
    with pytest.raises(GeError, match="subgraphs nest deeper than the limit of 50"):
        read(str(model), "ge-proto")


def test_attributes_too_deep():
    too_deep = "attributes nest deeper than the limit of 8"
    text = 'ge.graph "g" model {attributes = {a = %s}} {}'
    with pytest.raises(GeError, match=too_deep):
        write(read(text % nested_attribute(limits.MAX_ATTRIBUTE_DEPTH + 1)), "air")

    # The inner attribute has been met before, where it was within the limit.
    model = exported(read(text % nested_attribute(limits.MAX_ATTRIBUTE_DEPTH)))
    model.attr.add(key="b", value={"func": pb.NamedAttrs(attr=[model.attr[0]])})
    with pytest.raises(GeError, match=too_deep):
        read(str(model), "ge-proto")


HUGE = "tensor<1000000x1000000xf32>"
WITH = 'ge.graph "g" attributes {{a = {}}} {{}}'.format
DOUBLING = "!t0 = f32" + "".join(
    f"\n!t{n + 1} = tuple<!t{n}, !t{n}>" for n in range(60)
)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("mlir", WITH("[" * 9999), "values nest deeper than the limit of 24"),
        ("mlir", WITH("dense<" + "[" * 9999), "the rank is over the limit of 64"),
        (
            "mlir",
            WITH(f"#ge.desc<tensor<{'1x' * 65}f32>>"),
            "the rank is over the limit",
        ),
        ("mlir", WITH("1 : i64922337203"), "the integer type is too wide"),
        ("mlir", DOUBLING, "the aliases in this one come to more than the limit"),
        ("mlir", WITH("tuple<" * 9999), "the text nests too deeply"),
        ("mlir", "builtin.module {" * 9999, "the text nests too deeply"),
        ("mlir", WITH("9" * 9999), "4300 digits"),
        ("mlir", WITH('"' + "a" * 99999), "the string does not end on its line"),
        ("ge-proto", 'name: "' + "a" * 99999, "String missing ending quote"),
        (
            "ge-proto",
            "graph {" + "attr { value { g {" * 9999,
            "deeper than the limit of 64",
        ),
        (
            "ge-proto",
            "op { type: 'A' input_desc { shape { " + "dim: 1 " * 65 + "} } }",
            "rank 65 is over the limit",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_past_a_limit(format, text, message):
    with pytest.raises(GeError, match=message) as error:
        read(text, format)
    assert len(str(error.value)) < 500


def test_a_huge_splat_is_kept_but_not_exported():
    module = read(WITH(f"dense<1.0> : {HUGE}"))
    check_mlir_forms(module)
    with pytest.raises(GeError, match="would be over GE's limit"):
        write(module, "ge-proto")


def test_a_long_name_is_cut_in_a_message():
    with pytest.raises(GeError, match=r'node "a{1000}\.\.\.": Relu takes'):
        read(f'ge.graph "g" {{ ge.Relu "{"a" * 99999}"() }}')


def test_a_file_too_large_is_refused_unread(tmp_path):
    with open(tmp_path / "sparse.txt", "wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(GeError, match="the file is over the limit"):
        api.load(tmp_path / "sparse.txt")


def test_a_pipe_is_read_up_to_the_limit():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    assert read_bytes(Pipe(b"1234"), limit=4) == b"1234"
    with pytest.raises(GeError, match="over the limit of 4 bytes"):
        read_bytes(Pipe(b"12345"), limit=4)
