"""
GE's passes copy wherever a copy might be needed. This one removes each copy whose
removal brings no conflict, and says of each other one why it stays.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory.coalescing import reasons_to_keep
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted
from xdsl_ge.transforms.memory.copy_removal import remove_copies
from xdsl_ge.transforms.options import ZeroCopyOption
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("elide-copies")


def _label(output: OpResult) -> str:
    is_alone = ge.producer(output).output_count == 1
    return "" if is_alone else f" output {output.index}"


def _elide(root: ge.Graph, zero_copy: bool) -> None:
    sizes: list[int | None] = []
    # A removal takes a write away, which may free a copy that was judged before it.
    while True:
        reasons = reasons_to_keep(root, zero_copy)
        if not (needless := [output for output in reasons if not reasons[output]]):
            break
        for output in needless:
            sizes.append(size := ge.descriptor_of(output).byte_count)
            saving = "" if size is None else f", saving {counted(size, 'byte')}"
            report.remark(ge.producer(output), f"removed{_label(output)}{saving}")
        remove_copies(GraphRewriter(), needless)

    for output, reason in reasons.items():
        report.remark(ge.producer(output), f"kept{_label(output)}: {reason}")
    total = counted(sum(filter(None, sizes)), "byte")
    report.note(
        root,
        f"removed {len(sizes)} of {len(sizes) + len(reasons)} copies, "
        f"saving {'at least ' * (None in sizes)}{total}",
    )


@dataclass(frozen=True)
class ElideCopiesPass(ZeroCopyOption, ModulePass):
    """Remove the copies that memory does not need, and say what that saves."""

    name = "elide-copies"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            _elide(root, self.zero_copy)
