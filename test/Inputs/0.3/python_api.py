import numpy as np

from xdsl_ge.tools import api
from xdsl_ge.tools.api import ge

graph = api.GraphBuilder("main")
x = graph.data(ge.Descriptor.plain(ge.DataType.FLOAT, [2]), name="x")
scale = graph.add("Neg", [graph.const(np.float32([2, 3]))])
graph.output([graph.add("Mul", [x, scale]), x])
module = graph.module()

remarks = api.run_pipeline(module, "ge-pipeline")
assert {r.pass_name for r in remarks} == {"aicpu-constant-folding", "memcpy-addr-async"}

api.save(module, "scaled.air")
result = api.run(api.load("scaled.air"), {"x": np.float32([1, 10])})
assert result.outputs["output_0"].tolist() == [-2, -30]


seen = {}
session = api.Session(module)
session.run(
    {"x": [1, 10]}, observer=lambda node, arrays: seen.update({node.op_type: arrays})
)
assert seen["Mul"][0].tolist() == [-2, -30]

assert not api.run(module, {"x": [1, 10]}, memory="device").faults
