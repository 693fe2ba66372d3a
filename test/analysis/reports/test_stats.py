import om_files as om
import pytest

from xdsl_ge.analysis.reports.stats import Stats, Total
from xdsl_ge.tools import api

GRAPH = """ge.graph "g" {
  %x = ge.Data() -> tensor<1x3x2x2xf16, #ge.layout<NCHW>>
  %open = ge.Data() -> tensor<?xf32>
  %unsized = ge.Identity(%open) -> tensor<?xf32>
  %w = ge.Const() {value = dense<1.0> : tensor<1000000x1000000xf32>}
  %stripped = ge.Const() -> tensor<5xf32>
  %far = ge.Op<FileConstant>() -> tensor<7xi8>
  %half = ge.Cast(%stripped) {dst_type = f16} -> tensor<5xf16>
  %copy = ge.MemcpyAsync(%half) -> tensor<5xf16>
  %mixed, %second = ge.Identity(%half, %x)
      -> (tensor<5xf16>, tensor<1x3x2x2xf16, #ge.layout<NCHW>>)
  %other = ge.Op<Unrelated>(%x) -> tensor<f16>
  %t, %t_done = ge.TransData(%x) {src_format = "NCHW", dst_format = "NC1HWC0"}
      -> (tensor<1x1x2x2x16xf16, #ge.layout<NC1HWC0>>, !ge.control)
  %order = ge.Const() {value = dense<0> : tensor<1xi32>}
  %turned = ge.Transpose(%far, %order) after(%t_done) -> tensor<7xi8>
}"""


def test_moves_are_ranked_by_the_bytes_read_and_written():
    moves = Stats(api.parse(GRAPH)).moves
    assert [(m.node.node_name, m.byte_count, m.is_constant) for m in moves] == [
        ("t", 24 + 128, False),
        ("mixed", 2 * (10 + 24), False),
        ("half", 20 + 10, True),
        ("copy", 20, True),
        ("turned", 14, False),
        ("unsized", None, False),
    ]


def test_totals():
    stats = Stats(api.parse(GRAPH))
    assert stats.op_counts[:3] == [("Const", 3), ("Data", 2), ("Identity", 2)]
    assert (stats.data_edges, stats.control_edges) == (9, 1)
    assert stats.weights == Total(2, 4 * 10**12 + 4)
    assert stats.stripped_weights == Total(2, 20 + 7)
    assert stats.formats[1:] == [("NC1HWC0", Total(1, 128)), ("NCHW", Total(2, 48))]
    assert stats.moves_by_change[:3] == [
        (("TransData", "NCHW -> NC1HWC0"), Total(1, 152)),
        (("Identity", ""), Total(2, 68, unsized=1)),
        (("Cast", "f32 -> f16"), Total(1, 30)),
    ]


def test_a_model_that_repeats_a_subgraph_is_counted_once():
    stats = Stats(om.read_om(om.several_models()))
    assert [g.graph_name for g, is_repeat in stats.roots.items() if is_repeat] == [
        "body"
    ]
    assert (stats.graph_count, stats.weights) == (2, Total(1, 8))


def test_a_model_behind_a_placeholder_is_counted():
    stats = Stats(om.read_om(om.flow_model(om.compiled(om.BODY))))
    assert (any(stats.roots.values()), stats.weights) == (False, Total(1, 8))


def test_a_fused_node_counts_as_its_main_op_and_is_no_conversion():
    stats = Stats(
        api.parse("""ge.graph "g" {
          %x = ge.Data() -> tensor<2xf16>
          %product = ge.Op<TransData>(%x, %x) {_is_compiled_fusion_op = true,
              _datadump_original_op_types = ["Cast", "MatMul"]} -> tensor<f16>
          %untold = ge.Op<Cast>(%x) {_is_compiled_fusion_op = true} -> tensor<f32>
          %sum = ge.Op<Add>(%x, %x) {_is_compiled_fusion_op = true,
              _datadump_original_op_types = ["Relu"]} -> tensor<2xf16>
        }""")
    )
    assert stats.fused_counts == {"MatMul": 1, "fused Cast": 1, "Add": 1}
    assert dict(stats.op_counts) == {"Data": 1, **stats.fused_counts}
    assert stats.moves == []


@pytest.mark.parametrize(
    ("settings", "size", "words"),
    [
        (
            "input_format = 1",
            2 * 4 * 8 * 3 // 2,
            "YUV420SP_U8 images 8 wide and 4 high",
        ),
        ("input_format = 2, src_image_size_w = 10", 2 * 4 * 10 * 4, "XRGB8888_U8"),
        ("input_format = 99", None, "input_format 99"),
        ("aipp_mode = 2, input_format = 1", None, "dynamic AIPP"),
    ],
)
def test_aipp_decides_the_bytes_that_the_caller_gives(settings, size, words):
    module = api.parse(f"""ge.graph "g" {{
      %x = ge.Data() {{aipp = #ge.func<"" {{{settings}}}>}}
          -> tensor<2x4x8x3xui8, #ge.layout<NHWC>>
    }}""")
    (frames,) = Stats(module).models[0].inputs
    assert frames.byte_count == size
    assert words in str(frames.aipp)


def test_the_caller_sees_the_outer_side_of_an_old_model():
    module = api.parse("""ge.graph "g" model {attributes = {memory_size = 512}} {
      %x = ge.Data(none) : (none as tensor<4xf32>) -> tensor<4xf16>
      %y = ge.NetOutput(%x) -> (tensor<4xf32> {output_tensor = true})
    }""")
    (model,) = Stats(module).models
    assert [port.byte_count for port in model.inputs + model.outputs] == [16, 16]
