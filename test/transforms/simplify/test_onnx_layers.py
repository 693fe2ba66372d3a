"""Batch norms fold into every kind of ONNX convolution, as onnxruntime confirms."""

import numpy as np
import onnx
import pytest
from onnx_models import (
    assert_atc_could_take,
    convert,
    expected_outputs,
    nodes_of,
    parse,
)

from xdsl_ge.tools import api


@pytest.mark.parametrize("sizes", ["static", "dynamic"])
@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("op_type", ["Conv", "ConvTranspose"])
def test_a_bias_and_a_norm_fold(op_type, rank, groups, sizes):
    dims = [2, 4, *[3] * rank]
    declared = dims if sizes == "static" else ["n", 4, *"abc"[:rank]]
    model = parse(f"""
        (float[{",".join(map(str, declared))}] x) => (float[] y) {{
          [conv] c = {op_type}<group = {groups}>(x, w)
          [add] a = Add(c, bias)
          [norm] y = BatchNormalization(a, scale, offset, mean, variance)
        }}""")
    rng = np.random.default_rng(0)
    counts = (6, 4 // groups) if op_type == "Conv" else (4, 6 // groups)
    shapes = {"w": [*counts, *[2] * rank], "bias": [6, *[1] * rank]}
    for name in "w", "bias", "scale", "offset", "mean", "variance":
        weights = rng.uniform(0.5, 2, shapes.get(name, 6)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    feeds = {"x": rng.normal(size=dims).astype(np.float32)}

    module = convert(model)
    api.run_pipeline(module, "ge-simplify,check-ops")
    assert_atc_could_take(module)
    types = {node.op_type for node in nodes_of(module).values()}
    assert types.isdisjoint({"Add", "BatchNorm", "BatchNorm3D"})
    (expected,) = expected_outputs(model, feeds)
    found = api.run(module, feeds).outputs["y"]
    np.testing.assert_allclose(found, expected, 1e-4, 1e-4)
