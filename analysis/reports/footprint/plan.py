"""Reads the offsets that GE gave a finished model, and sets aside senseless ones."""

from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory_plan import has_offsets
from xdsl_ge.analysis.naming import named
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.attributes import TRUE

ALIGNMENT = 512


class Finding(NamedTuple):
    """Something that is wrong with a plan."""

    text: str
    nodes: tuple[ge.Node, ...]


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def integers(node: ge.Node, field: str) -> tuple[int, ...]:
    listed = node.fields.get(field)
    return () if listed is None else cast("tuple[int, ...]", ge.to_python(listed))


def why_no_plan(root: ge.Graph) -> str | None:
    is_partitioned = root.attributes.get("_dynamic_shape_partitioned") == TRUE
    if root.is_flagged_unknown or is_partitioned:
        return "it has dynamic shapes, so its memory is assigned at run time"
    if not has_offsets(root.nodes):
        return "the file has no offsets, which only the last stage of a compile adds"
    return None


def recorded_size(desc: ge.Descriptor) -> int:
    """What GE set aside for a tensor, which may exceed its bytes. 0 if not recorded."""
    size = desc.details.data.get("size")
    return 0 if size is None else cast(int, ge.to_python(size))


class Plan:
    """The offsets of a root graph. Those that cannot be right go to `nonsense`."""

    def __init__(self, root: ge.Graph, memory_size: int | None) -> None:
        self.memory_size = memory_size
        self.nonsense: list[Finding] = []
        self._offsets: dict[SSAValue, int] = {}
        for node in root.all_nodes():
            offsets = integers(node, "output_i")
            if len(offsets) >= node.output_count:
                self._offsets.update(zip(node.outputs, offsets, strict=False))
            elif offsets:
                outputs = counted(node.output_count, "output")
                found = counted(len(offsets), "offset")
                self.refuse(node, f"has {found} for {outputs}")

    def refuse(self, node: ge.Node, problem: str) -> None:
        self.nonsense.append(Finding(f"{named(node)} {problem}", (node,)))

    def offset(self, value: SSAValue) -> int | None:
        return self._offsets.get(value)

    def place(self, value: OpResult, size: int) -> int | None:
        """The offset of a tensor that lies in the model's working memory."""
        node, what = ge.producer(value), f"output {value.index}"
        if (offset := self.offset(value)) is None:
            return None
        desc = ge.descriptor_of(value)
        if 0 != (recorded := recorded_size(desc)) < (desc.byte_count or 0):
            self.refuse(node, f"has {recorded:,} bytes for {what}, too few for {desc}")
        elif self._fits(node, what, offset, size):
            return offset
        del self._offsets[value]
        return None

    def workspaces(self, node: ge.Node) -> list[int | None]:
        """An offset for each entry of `workspace_bytes`."""
        offsets, sizes = integers(node, "workspace"), integers(node, "workspace_bytes")
        if len(offsets) < len(sizes):
            if offsets:
                wanted = counted(len(sizes), "workspace")
                self.refuse(node, f"has {counted(len(offsets), 'offset')} for {wanted}")
            return [None] * len(sizes)
        return [
            at if size and self._fits(node, f"workspace {i}", at, size) else None
            for i, (at, size) in enumerate(zip(offsets, sizes, strict=False))
        ]

    def _fits(self, node: ge.Node, what: str, offset: int, size: int) -> bool:
        limit = self.memory_size
        if size < 0:
            self.refuse(node, f"has a {what} of {size:,} bytes")
        elif offset < 0:
            self.refuse(node, f"has {what} at the negative offset {offset:,}")
        elif limit is not None and offset + size > limit:
            where = f"from {offset:,} to {offset + size:,}"
            self.refuse(node, f"has {what} {where}, but the model has {limit:,} bytes")
        else:
            return True
        return False
