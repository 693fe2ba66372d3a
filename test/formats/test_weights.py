"""Weights come back bit for bit, through each form of text and each reader of it."""

import random
import shutil
import struct
import subprocess
import tracemalloc

import pytest
from round_trips import STYLES, context, read, write
from xdsl.dialects.builtin import ModuleOp
from xdsl.parser import Parser

from xdsl_ge.dialects import ge

MLIR_OPT = shutil.which("mlir-opt-19") or shutil.which("mlir-opt")
INF = float("inf")

SPECIAL = [
    (ge.DataType.FLOAT, struct.pack("<4f", INF, -INF, 1234567.0, 1e-45)),
    (ge.DataType.FLOAT, struct.pack("<3I", 0x7F800001, 0xFFC12345, 0x7FFFFFFF)),
    (ge.DataType.FLOAT, struct.pack("<3f", 1234567.0, 3.4028234e38, 1e-45)),
    (ge.DataType.FLOAT, struct.pack("<2f", 0.0, -0.0)),
    (ge.DataType.FLOAT, struct.pack("<2f", -0.0, -0.0)),
    (ge.DataType.FLOAT16, struct.pack("<4H", 0x7C01, 0xFE55, 0x7BFF, 1)),
    (ge.DataType.BF16, struct.pack("<3H", 0x7F81, 0x7F7F, 0x8000)),
    (ge.DataType.DOUBLE, struct.pack("<2Q", 0x7FF0000000000001, 1)),
    (ge.DataType.DOUBLE, struct.pack("<3d", 1.7976931348623157e308, 5e-324, 2.0**63)),
    (ge.DataType.INT64, struct.pack("<2q", -(2**63), 2**63 - 1)),
    (ge.DataType.UINT64, struct.pack("<2Q", 2**63, 2**64 - 1)),
    (ge.DataType.BOOL, b"\1\0\1"),
    (ge.DataType.BOOL, b"\1\1\1"),
    (ge.DataType.BOOL, b"\1\0\0" * 100),
    (ge.DataType.BOOL, b"\2\xff"),
]


@pytest.fixture(scope="module")
def module():
    """The special values, and random bits of each type: one element, few and many."""
    rng = random.Random(0)
    tensors = [(dtype, len(data) * 8 // dtype.bits, data) for dtype, data in SPECIAL]
    for dtype in ge.DataType:
        for count in (0, 1, 8, 104):
            tensors.append((dtype, count, rng.randbytes(dtype.byte_count(count) or 0)))
    nodes = []
    for number, (dtype, count, data) in enumerate(tensors):
        desc = ge.Descriptor.plain(dtype, [count])
        weights = ge.Weights.from_bytes(desc, data)
        assert weights.to_bytes() == data
        nodes.append(ge.Const(f"c{number}", [], [desc], {"value": weights}))
    return ModuleOp([ge.Graph("g", nodes)])


def tensors(module):
    values = [node.attributes["value"] for node in module.ops.first.nodes]
    return [(weights.desc, weights.to_bytes()) for weights in values]


@pytest.mark.parametrize("style", STYLES)
def test_through_mlir_text(module, style):
    text = write(module, style=style).decode()
    assert tensors(read(text)) == tensors(module)
    assert tensors(Parser(context(), text).parse_module()) == tensors(module)


@pytest.mark.parametrize("format", ["ge-proto", "air"])
def test_through_the_formats_of_ge(module, format):
    assert tensors(read(write(module, format), format)) == tensors(module)


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt")
def test_through_mlir_opt(module):
    command = [MLIR_OPT, "--allow-unregistered-dialect", "--canonicalize", "--cse"]
    text = subprocess.check_output(command, input=write(module, style=STYLES[-1]))
    assert tensors(read(text)) == tensors(module)


def test_long_weights_go_through_ge_proto_in_memory_like_their_size():
    data = random.Random(0).randbytes(2**12) * 257
    desc = ge.Descriptor.plain(ge.DataType.INT8, [len(data)])
    node = ge.Const("c?", [], [desc], {"value": ge.Weights.from_bytes(desc, data)})
    text = write(ModuleOp([ge.Graph("g", [node])]), "ge-proto")
    tracemalloc.start()
    try:
        assert tensors(read(text, "ge-proto")) == [(desc, data)]
        assert tracemalloc.get_traced_memory()[1] < 12 * len(text)
    finally:
        tracemalloc.stop()
