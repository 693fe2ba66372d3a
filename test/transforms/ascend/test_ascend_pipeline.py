"""The keep-dtype file, the modes, and the weights, through the whole pipeline."""

import numpy as np
import pytest

from xdsl_ge.dialects import ge
from xdsl_ge.tools import api
from xdsl_ge.transforms.ascend.ascend_pipeline import AscendPipelinePass
from xdsl_ge.transforms.ops.prepare_for_atc import find_gaps

NETWORK = """
!t = tensor<1x3x2x2xf32, #ge.layout<NCHW>>
ge.graph "g" {
  %x = ge.Data() -> !t
  %first = ge.Neg(%x) -> !t
  %w = ge.Const() {value = dense<0.5> : tensor<3x3x1x1xf32, #ge.layout<NCHW>>}
  %conv = ge.Conv2D(%first, %w) {strides = [1, 1, 1, 1], pads = [0, 0, 0, 0]} -> !t
  %two = ge.Const() {value = dense<2.0> : tensor<f32>}
  %scale = ge.Mul(%conv, %two) -> !t
  %copy = ge.Identity(%scale) -> !t
  %abs = ge.Abs "a#1"(%copy) -> !t
  %log = ge.Log(%abs) -> !t
  %last = ge.Neg(%log) -> !t
  ge.NetOutput "out"(%last)
}
"""
ALL = {"first", "conv", "a#1", "log", "last"}


def compiled(text=NETWORK, **options):
    api.run_pipeline(module := api.parse(text), [AscendPipelinePass(**options)])
    return module


def nodes_of(module):
    return next(ge.root_graphs(module)).all_nodes()


def in_float32(**options):
    return {
        node.node_name
        for node in nodes_of(compiled(**options))
        if node.node_name in ALL and node.output_desc(0).dtype is ge.DataType.FLOAT
    }


@pytest.mark.parametrize(
    ("mode", "kept"),
    [("fp16", set()), ("origin", ALL), ("mixed_float16", {"first", "log", "last"})],
)
def test_the_modes(mode, kept):
    assert in_float32(precision=mode) == kept


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (b"\xef\xbb\xbflog\r\n\r\n# first\r\n a#1 \t# overflows", {"log", "a#1"}),
        (b"OpType::Neg\nOpType::Conv3D\n", {"first", "last"}),
        (b"scale\n", {"conv"}),
        (b"OpType::Mul\n", {"conv"}),
        (b"copy\n", set()),
        (b"", set()),
    ],
)
def test_a_file_names_the_nodes_of_the_model_as_it_came(tmp_path, content, kept):
    (path := tmp_path / "keep.cfg").write_bytes(content)
    assert in_float32(keep_dtype=str(path)) == kept


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"cnov\n", 'no node matches "cnov"; did you mean "conv"'),
        (b"OpType::Conv2d\n", 'did you mean "OpType::Conv2D"'),
        ("conv".encode("utf-16"), "must be UTF-8"),
        ("conv".encode("utf-16-le"), "must be UTF-8"),
        (None, "cannot read"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    path = tmp_path / "keep.cfg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(api.GeError, match=message):
        compiled(keep_dtype=str(path))


def test_weights_are_converted_whatever_their_size_and_atc_can_read_the_result():
    module = compiled(max_bytes=0)
    conversions = [n for n in nodes_of(module) if n.acts_as(ge.Conversion)]
    assert len(conversions) == 4
    assert not list(find_gaps(module))
    (y,) = api.run(module, {"x": np.ones((1, 3, 2, 2), "f4")}).outputs.values()
    np.testing.assert_allclose(y, -np.log(3), rtol=2e-3)


def test_a_splat_that_fills_its_blocks_stays_one_value():
    module = compiled("""
        ge.graph "g" {
          %x = ge.Data() -> tensor<1x32768xf32>
          %w = ge.Const() {value = dense<0.5> : tensor<32768x32768xf32>}
          %y = ge.MatMul(%x, %w) -> tensor<1x32768xf32>
          ge.NetOutput "out"(%y)
        }""")
    (weights,) = (n.weights for n in nodes_of(module) if isinstance(n, ge.Const))
    assert weights.is_splat
    assert str(weights.desc) == "2048x2048x16x16xf16 FRACTAL_NZ"
    assert weights.to_numpy()[0, 0, 0, 0] == 0.5


def test_a_listed_output_is_the_converted_one():
    module = api.parse(NETWORK)
    (root := next(ge.root_graphs(module))).set_listed("output", [("last", "0")])
    api.run_pipeline(module, "assign-precision,insert-conversions")
    cast = ge.producer(root.net_output.operands[0])
    assert root.listed("output") == [(cast.node_name, "0")] != [("last", "0")]
