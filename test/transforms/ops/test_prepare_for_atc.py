"""What the pass cannot complete, and the warning on writing an .air without it."""

import pytest
from round_trips import exported, read, write

from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.tools import api


def graph(line):
    return read(
        f'ge.graph "g" {{ %x = ge.Data() {{index = 0}} -> tensor<2xf32> {line} }}'
    )


def warnings_on_writing(module, format="air"):
    found = []
    with handle_diagnostics(found.append):
        write(module, format)
    return [diagnostic.message for diagnostic in found]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("%y = ge.ReduceSumD(%x) -> tensor<f32>", "the attribute axes is missing"),
        ('%y = ge.Elu(%x) {alpha = "1"} -> tensor<2xf32>', "alpha must be a number"),
        ("%y = ge.Op<Add>(%x) -> tensor<2xf32>", "GE's Add takes 2 inputs"),
        ("%y = ge.Op<Vendor>(%x) -> tensor<2xf32>", '"Vendor" has no known signature'),
        ("%y = ge.Const() -> tensor<2xf32>", "its weights were stripped"),
        ("%y = ge.Data() {index = 0} -> tensor<2xf32>", "also has the index 0"),
        (
            'ge.Case "y"(%x) { ge.graph "" {} ge.graph "b" {} }',
            "skips its empty subgraph",
        ),
    ],
)
def test_what_cannot_be_derived_is_named(line, problem):
    *_, found = api.run_pipeline(graph(line), "prepare-for-atc")
    assert found.severity == "warning"
    assert found.message.startswith('node "y": ')
    assert problem in found.message


def test_an_air_that_needs_the_pass_gets_one_warning():
    module = graph("%y = ge.AddN(%x, %x) -> tensor<2xf32>")
    (warning,) = warnings_on_writing(module)
    assert "prepare-for-atc" in warning
    assert not warnings_on_writing(module, "ge-proto")
    assert not api.run_pipeline(module, "prepare-for-atc")
    assert not warnings_on_writing(module)


def test_what_ge_recovers_by_itself_gets_no_warning():
    assert not warnings_on_writing(graph("%y = ge.Add(%x, %x) -> tensor<2xf32>"))


def test_dst_type_is_written_in_the_kind_that_its_op_declares():
    module = graph("%y = ge.Cast(%x) {dst_type = #ge.dt<1>} -> tensor<2xf16>")
    api.run_pipeline(module, "prepare-for-atc")
    values = {entry.key: entry.value for entry in exported(module).graph[0].op[1].attr}
    assert values["dst_type"].WhichOneof("value") == "i"
    assert values["dst_type"].i == 1


def test_stripped_weights_are_one_warning():
    nodes = "".join(f"%c{i} = ge.Const() -> tensor<2xf32>\n" for i in range(3))
    (found,) = api.run_pipeline(
        api.parse(f'ge.graph "g" {{ {nodes} }}'), "prepare-for-atc"
    )
    assert found.message.endswith("were stripped; so too at 2 other nodes")
