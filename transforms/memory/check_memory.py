"""Shows where a graph lacks a copy. docs/memory.md has the model."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted
from xdsl_ge.transforms.options import ZeroCopyOption

report = Reporter("check-memory")


@dataclass(frozen=True)
class CheckMemoryPass(ZeroCopyOption, ModulePass):
    """Fail if shared buffers could give a wrong result, and say why."""

    name = "check-memory"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        errors = 0
        for root in ge.root_graphs(op):
            for conflict in find_conflicts(root, zero_copy=self.zero_copy):
                tell = report.warning if conflict.is_warning else report.error
                tell(conflict.node, conflict.message)
                errors += not conflict.is_warning
        if errors:
            raise GeError(f"found {counted(errors, 'memory conflict')}")
