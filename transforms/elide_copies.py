"""
GE's passes copy wherever a copy might be needed. This one removes each copy whose
removal brings no conflict, and says of each other one why it stays.
"""

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory.chains import typed_name
from xdsl_ge.analysis.memory.coalescing import needed_copies
from xdsl_ge.analysis.memory.model import STREAM_OPS, Memory
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.copy_removal import remove_copies

report = Reporter("elide-copies")


def serves_more_than_memory(output: OpResult) -> str | None:
    """Why an output of a copy stays, whatever the model says of its buffers."""
    copy = ge.producer(output)
    if isinstance(copy, ge.MemcpyAddrAsync):
        return "it looks its addresses up on each run"
    if "_stream_label" in copy.attributes:
        return "it has a stream label"
    if output.index >= len(copy.operand_values) or copy.absent_ports:
        return "it has an absent input"
    if copy.control is not None or copy.control_inputs:
        return "it has control edges"
    source = copy.operand_values[output.index]
    if ge.Descriptor.of(source.type).stored != ge.Descriptor.of(output.type).stored:
        return "its output has another type than its input"
    if not output.uses and copy.graph.net_output is None:
        return "the graph has no NetOutput, so it may be a result"
    for node, _ in ge.consumers(output):
        if node.acts_as(ge.Merge, *STREAM_OPS):
            return f"it feeds {typed_name(node)}"
    return must_stay(copy)


def _label(output: OpResult) -> str:
    is_alone = ge.producer(output).output_count == 1
    return "" if is_alone else f" output {output.index}"


def _elide(root: ge.Graph, zero_copy: bool) -> None:
    sizes: list[int | None] = []
    # A removal takes a write away, which may free a copy that was judged before it.
    while True:
        copies = [node for node in root.all_nodes() if isinstance(node, ge.Copy)]
        reasons = {o: serves_more_than_memory(o) for c in copies for o in c.outputs}
        if candidates := [output for output, reason in reasons.items() if not reason]:
            reasons.update(needed_copies(Memory(root, zero_copy=zero_copy), candidates))
        if not (needless := [output for output in candidates if not reasons[output]]):
            break
        for output in needless:
            sizes.append(size := ge.descriptor_of(output).byte_count)
            saving = "" if size is None else f", saving {counted(size, 'byte')}"
            report.remark(ge.producer(output), f"removed{_label(output)}{saving}")
        remove_copies(needless)

    for output, reason in reasons.items():
        report.remark(ge.producer(output), f"kept{_label(output)}: {reason}")
    total = counted(sum(filter(None, sizes)), "byte")
    report.remark(
        root,
        f"removed {len(sizes)} of {len(sizes) + len(reasons)} copies, "
        f"saving {'at least ' * (None in sizes)}{total}",
    )


@dataclass(frozen=True)
class ElideCopiesPass(ModulePass):
    """Remove the copies that memory does not need; --remarks gives the bytes saved."""

    name = "elide-copies"

    zero_copy: bool = field(
        default=True, metadata={"help": "whether the device uses the caller's buffers"}
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            _elide(root, self.zero_copy)
