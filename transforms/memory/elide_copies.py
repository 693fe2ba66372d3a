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
from xdsl_ge.transforms.memory.copy_removal import remove_copies

report = Reporter("elide-copies")


def _other_purpose(copy: ge.Copy) -> str | None:
    """Why a copy stays, whatever the model says of its buffers."""
    if isinstance(copy, ge.MemcpyAddrAsync):
        return "it looks its addresses up on each run"
    if "_stream_label" in copy.attributes:
        return "it has a stream label"
    if copy.absent_ports:
        return "it has an absent input"
    if copy.control is not None or copy.control_inputs:
        return "it has control edges"
    return must_stay(copy)


def _other_purpose_of(output: OpResult) -> str | None:
    """The same for one of the values that a copy gives."""
    copy = ge.producer(output)
    source = copy.operand_values[output.index]
    if ge.Descriptor.of(source.type).stored != ge.Descriptor.of(output.type).stored:
        return "its output has another type than its input"
    if not output.uses and copy.graph.net_output is None:
        return "the graph has no NetOutput, so it may be a result"
    for node, _ in ge.consumers(output):
        if node.acts_as(ge.Merge, *STREAM_OPS):
            return f"it feeds {typed_name(node)}"
    return None


def _reasons_to_keep(root: ge.Graph, zero_copy: bool) -> dict[OpResult, str | None]:
    """For each output of each copy, why it stays. All those with None can go."""
    reasons: dict[OpResult, str | None] = {}
    for copy in root.all_nodes():
        if isinstance(copy, ge.Copy):
            reason = _other_purpose(copy)
            reasons.update((o, reason or _other_purpose_of(o)) for o in copy.outputs)
    if candidates := [output for output, reason in reasons.items() if not reason]:
        reasons.update(needed_copies(Memory(root, zero_copy=zero_copy), candidates))
    return reasons


def _label(output: OpResult) -> str:
    is_alone = ge.producer(output).output_count == 1
    return "" if is_alone else f" output {output.index}"


def _elide(root: ge.Graph, zero_copy: bool) -> None:
    sizes: list[int | None] = []
    # A removal takes a write away, which may free a copy that was judged before it.
    while True:
        reasons = _reasons_to_keep(root, zero_copy)
        if not (needless := [output for output in reasons if not reasons[output]]):
            break
        for output in needless:
            sizes.append(size := ge.descriptor_of(output).byte_count)
            saving = "" if size is None else f", saving {counted(size, 'byte')}"
            report.remark(ge.producer(output), f"removed{_label(output)}{saving}")
        remove_copies(needless)

    for output, reason in reasons.items():
        report.remark(ge.producer(output), f"kept{_label(output)}: {reason}")
    total = counted(sum(filter(None, sizes)), "byte")
    report.note(
        root,
        f"removed {len(sizes)} of {len(sizes) + len(reasons)} copies, "
        f"saving {'at least ' * (None in sizes)}{total}",
    )


@dataclass(frozen=True)
class ElideCopiesPass(ModulePass):
    """Remove the copies that memory does not need, and say what that saves."""

    name = "elide-copies"

    zero_copy: bool = field(
        default=True, metadata={"help": "whether the device uses the caller's buffers"}
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            _elide(root, self.zero_copy)
