"""What the pass promises of any graph, and what stock tools make of its result."""

import re

import numpy as np
import pytest
from iree_runs import as_text, mlir_opt, through
from lowering_trials import GENERATORS, kernel_cases, trials
from xdsl.context import Context
from xdsl.dialects import arith, get_all_dialects
from xdsl.parser import Parser

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.tools import api
from xdsl_ge.tools.instruments import CheckPasses
from xdsl_ge.transforms.lowering.convert_ge_to_linalg import ConvertGeToLinalgPass
from xdsl_ge.transforms.pass_manager import PassManager

PASS = "convert-ge-to-linalg"

SOUND = """
ge.graph "sound" {
  %x = ge.Data() -> tensor<2xf32>
  %n = ge.Neg(%x) -> tensor<2xf32> loc("model.py":3:4)
  %a = ge.Abs "named"(%n) -> tensor<2xf32>
}
"""

HOPELESS = """
ge.graph "hopeless" {
  %any = ge.Data() -> tensor<?xf32>
  %flag = ge.Data() -> tensor<i1>
  %v = ge.Variable() -> tensor<2x2xf32>
  %no, %yes = ge.Switch(%v, %flag) -> (tensor<2x2xf32>, tensor<2x2xf32>)
  %m = ge.Op<Mystery>(%yes) -> tensor<2x2xf32>
  %perm = ge.Data() -> tensor<2xi32>
  %t = ge.Transpose(%m, %perm) -> tensor<2x2xf32>
}
"""


def parse_as_stock_xdsl(text):
    ctx = Context()
    for name, dialect in get_all_dialects().items():
        ctx.register_dialect(name, dialect)
    return Parser(ctx, text).parse_module()


def test_one_error_lists_all_obstacles_and_the_module_stays():
    module = api.parse(SOUND + HOPELESS)
    before = api.to_text(module, generic=True)
    with pytest.raises(api.GeError) as raised:
        api.run_pipeline(module, PASS)
    for words in ("--input-shape", "Variable", "Switch", "Mystery", "Transpose"):
        assert words in str(raised.value)
    assert api.to_text(module, generic=True) == before


@pytest.mark.parametrize(
    ("op", "constants", "attributes", "reason"),
    [
        ("MirrorPad", [[[3, 0]]], {"mode": "REFLECT"}, "cannot pad a dimension of 3"),
        ("LogSoftmaxV2", [], {"axes": []}, "there is no axis"),
    ],
)
def test_what_no_run_accepts_is_not_lowered(op, constants, attributes, reason):
    builder, vector = (
        api.GraphBuilder(),
        api.ge.Descriptor.plain(api.ge.DataType.FLOAT, [3]),
    )
    inputs = [builder.data(vector), *map(builder.const, constants)]
    result = api.ge.Descriptor.plain(vector.dtype, [-1])
    builder.output([builder.add(op, inputs, [result], **attributes)])
    with pytest.raises(api.GeError, match=reason):
        api.run_pipeline(builder.module(), PASS)


def test_each_op_has_the_location_of_its_node_or_else_its_name():
    module = api.parse(SOUND)
    api.run_pipeline(module, PASS)
    places = {op.name: str(op.location) for op in module.walk()}
    assert places["arith.negf"] == 'loc("model.py":3:4)'
    assert places["math.absf"] == 'loc("named")'


def test_check_passes_says_that_it_cannot_judge():
    module, said = api.parse(SOUND), []
    with handle_diagnostics(said.append):
        manager = PassManager(Context(), module, None, [CheckPasses(module)])
        manager.run([ConvertGeToLinalgPass()])
    assert [each.severity for each in said] == ["warning"]
    assert f"no verdict on pass {PASS}" in said[0].message


@pytest.fixture
def constants():
    """Arrays of awkward bits, and a lowered module that holds them."""
    rng = np.random.default_rng(0)
    arrays = [np.float32([0.0, -0.0]), np.float32([1234567.0, np.inf])]
    for dtype in ("FLOAT", "FLOAT16", "BF16", "DOUBLE", "UINT8", "UINT64"):
        type = numpy_type(ge.DataType[dtype])
        arrays += [np.frombuffer(rng.bytes(n * type.itemsize), type) for n in (4, 300)]
        nan_and_zero = b"\xff" * type.itemsize + bytes(type.itemsize)
        arrays.append(np.frombuffer(nan_and_zero, type))
    arrays += [rng.random((n, 3)) < 0.5 for n in (2, 50)]
    builder = api.GraphBuilder()
    builder.output([builder.const(array) for array in arrays])
    module = builder.module()
    api.run_pipeline(module, PASS)
    return arrays, api.to_text(module)


def test_xdsl_reads_every_bit_of_a_constant(constants):
    arrays, text = constants
    ops = parse_as_stock_xdsl(text).walk()
    found = [op.value.data.data for op in ops if isinstance(op, arith.ConstantOp)]
    assert found == [
        (-x.astype("i1") if x.dtype == bool else x).tobytes() for x in arrays
    ]


def test_mlir_reads_every_bit_of_a_constant(constants):
    arrays, text = constants
    printed = through(
        [mlir_opt(), "--mlir-print-elementsattrs-with-hex-if-larger=0"], text
    )
    assert re.findall('"0x(.*)"', printed) == [
        (np.packbits(x, bitorder="little") if x.dtype == bool else x)
        .tobytes()
        .hex()
        .upper()
        for x in arrays
    ]


def canonicalize_with_stock_tools(found):
    text = as_text(found)
    assert "linalg.generic" in through(["xdsl-opt", "-p", "canonicalize"], text)
    assert "linalg.generic" in through([mlir_opt(), "--canonicalize"], text)


def test_stock_tools_take_a_few_graphs():
    canonicalize_with_stock_tools(
        [t for each in GENERATORS for t in trials(each, range(3))]
    )


@pytest.mark.slow
def test_stock_tools_take_every_pattern():
    canonicalize_with_stock_tools(list(kernel_cases()))
