"""A Pad goes into the convolution behind it only where onnxruntime's result stays."""

import numpy as np
import onnx
import pytest
from onnx_models import convert, expected_outputs, feeds_for, nodes_of, parse
from small_graphs import graph, outputs

from xdsl_ge.tools import api

CASES = {
    "unequal ends": ("0,0,1,0, 0,0,2,3", "", 0, "", True),
    "beside its own": ("0,0,0,1, 0,0,1,0", "", 0, "pads=[2,0,0,1],strides=[2,1]", True),
    "nothing added": ("0,0,0,0, 0,0,0,0", 'mode="edge"', 0, "", True),
    "ones": ("0,0,1,1, 0,0,1,1", "", 1, "", False),
    "a mirror": ("0,0,1,1, 0,0,1,1", 'mode="reflect"', 0, "", False),
    "a cut": ("0,0,-1,0, 0,0,0,0", "", 0, "pads=[1,1,1,1]", False),
    "the batch": ("1,0,1,1, 0,0,1,1", "", 0, "", False),
    "beyond the device": ("0,0,256,0, 0,0,0,0", "", 0, "", False),
}


def simplified(sizes, amounts, mode, filler, window):
    model = parse(
        f"""(float[1,2,{sizes}] x) => (float[] y)
        <int64[8] amounts = {{{amounts}}}, float filler = {{{filler}}}> {{
          [pad] p = Pad<{mode}>(x, amounts, filler)
          [conv] y = Conv<{window}>(p, w)
        }}""".replace("<>", "")
    )
    weights = np.arange(24, dtype="f").reshape(3, 2, 2, 2)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    module, feeds = convert(model), feeds_for(model, {})
    api.run_pipeline(module, "fold-pads,check-ops")
    (expected,) = expected_outputs(model, feeds)
    np.testing.assert_array_equal(api.run(module, feeds).outputs["y"], expected)
    return nodes_of(module)


@pytest.mark.parametrize("sizes", ["4,5", "h,w"])
@pytest.mark.parametrize("name", CASES)
def test_which_pads_go(name, sizes):
    *case, goes = CASES[name]
    nodes = simplified(sizes, *case)
    assert ("pad" not in nodes) == goes
    assert nodes["conv"].op_type == "Conv2D"


@pytest.mark.parametrize(("padding", "goes"), [("VALID", True), ("SAME", False)])
def test_tensorflows_layers(padding, goes):
    module = graph(f"""%x = ge.Data() -> tensor<1x2x2x1xf32>
      %amounts = const([[0, 0], [1, 0], [0, 2], [0, 0]]) -> tensor<4x2xi32>
      %pad = ge.Pad(%x, %amounts) -> tensor<*xf32>
      %w = const(1.0) -> tensor<2x2x1x1xf32>
      %y = ge.Conv2D(%pad, %w) {{strides = [1, 1, 1, 1], pads = [1, 1, 1, 1],
        padding = "{padding}"}} -> tensor<*xf32>
      ge.NetOutput(%y)""")
    feeds = {"x": np.float32([1, 2, 4, 8]).reshape(1, 2, 2, 1)}
    api.run_pipeline(module, "infer-shapes")
    expected = outputs(module, feeds)
    api.run_pipeline(module, "fold-pads,check-ops")
    assert ("pad" not in nodes_of(module)) == goes
    assert outputs(module, feeds) == expected
