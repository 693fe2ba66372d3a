"""GE's five passes, in GE's order."""

from dataclasses import dataclass, fields

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.transforms.aicpu_constant_folding import AicpuConstantFoldingPass
from xdsl_ge.transforms.memcpy_addr_async import MemcpyAddrAsyncPass
from xdsl_ge.transforms.merge_input_memcpy import MergeInputMemcpyPass
from xdsl_ge.transforms.same_transdata_breadth_fusion import (
    SameTransdataBreadthFusionPass,
)
from xdsl_ge.transforms.subgraph import SubgraphPass

_PASSES = (
    AicpuConstantFoldingPass,
    MergeInputMemcpyPass,
    SameTransdataBreadthFusionPass,
    SubgraphPass,
    MemcpyAddrAsyncPass,
)


# It inherits in order to have the options of these two, each declared once.
@dataclass(frozen=True)
class GePipelinePass(MemcpyAddrAsyncPass, AicpuConstantFoldingPass):
    """Run the next five passes, in this order, as GE does."""

    name = "ge-pipeline"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for cls in _PASSES:
            options = {
                option.name: getattr(self, option.name) for option in fields(cls)
            }
            cls(**options).apply(ctx, op)
