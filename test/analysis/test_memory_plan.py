import numpy as np
import pytest
from edited_graphs import Edited

from xdsl_ge.analysis.memory_plan import STALE_PLAN, warn_if_plan_goes_stale
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.tools import api

GRAPH = """ge.graph "g" {
  %x = ge.Data() PLAN -> tensor<2xf32>
  %unused = ge.Neg(%x) -> tensor<2xf32>
  %a = ge.Relu(%x) -> tensor<2xf32>
  %b = ge.Relu(%x) -> tensor<2xf32>
  ge.NetOutput(%a, %b)
}"""


@pytest.mark.parametrize(
    ("plan", "pipeline", "expected"),
    [
        ("fields {output_i = [512]}", "dce,ge-cse", [STALE_PLAN]),
        ("fields {output_i = [512]}", "merge-input-memcpy", []),
        ("", "dce,ge-cse", []),
    ],
)
def test_one_warning_if_a_planned_graph_changes(plan, pipeline, expected):
    module, found = api.parse(GRAPH.replace("PLAN", plan)), []
    with handle_diagnostics(found.append), warn_if_plan_goes_stale(module):
        api.run_pipeline(module, pipeline)
    assert [d.message for d in found if d.severity == "warning"] == expected


def test_other_weights_of_the_same_size_leave_the_plan_as_it_is():
    g = Edited("%x = ge.Data() fields {output_i = [512]} -> F\n%c = const(1.0) -> F")
    found = []
    with handle_diagnostics(found.append), warn_if_plan_goes_stale(g.module):
        g.c.set("value", ge.Weights.from_numpy(np.float32([2, 3])))
    assert not found
