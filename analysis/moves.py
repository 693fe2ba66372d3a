"""The nodes that compute nothing new: conversions and copies."""

from typing import Literal, NamedTuple

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.origins import original_types

MoveKind = Literal["conversion", "copy"]


def _kind_of(op: type[ge.Node]) -> MoveKind | None:
    if issubclass(op, (ge.Conversion, ge.Transposition, ge.TransDataRNN)):
        return "conversion"
    return "copy" if issubclass(op, ge.Copy) else None


def move_kind(node: ge.Node) -> MoveKind | None:
    kind = _kind_of(node.definition)
    return None if kind is None or node.is_fused else kind


def is_inserted_conversion(node: ge.Node) -> bool:
    """GE names those that it inserts, and no framework has a TransData."""
    is_ges = node.acts_as(ge.TransData) or node.node_name.startswith("trans_")
    return is_ges and move_kind(node) == "conversion"


def is_reordering(node: ge.Node) -> bool:
    """Whether it is a Transpose of the model's own, and no change of format."""
    return (
        node.acts_as(ge.Transposition)
        and node.input_desc(0).format == node.output_desc(0).format
    )


def main_type(node: ge.Node) -> str:
    """
    The op type to show a person. A fused node has the type of its first op, which
    misleads where that op only converts the input of, say, a matrix product.
    """

    def only_moves(op_type: str) -> bool:
        return _kind_of(ge.NODE_CLASSES.get(op_type, ge.Op)) is not None

    if not node.is_fused or not only_moves(node.op_type):
        return node.real_type
    for part in original_types(node):
        if part != "Const" and not only_moves(part):
            return part
    return f"fused {node.op_type}"


class Move(NamedTuple):
    """A conversion or a copy."""

    node: ge.Node
    kind: MoveKind
    reads: list[ge.Descriptor]
    writes: list[ge.Descriptor]
    is_constant: bool
    """Whether it moves a constant, which folding can do once while compiling."""

    @property
    def byte_count(self) -> int | None:
        """The bytes read and written, or None while a shape is unknown."""
        sizes = [desc.byte_count for desc in (*self.reads, *self.writes)]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def change(self) -> str:
        """What a conversion changes, such as `NCHW -> NC1HWC0`."""
        if self.kind == "copy" or not self.reads or not self.writes:
            return ""
        old, new = self.reads[0], self.writes[0]
        if self.node.acts_as(ge.Cast):
            return f"{old.dtype} -> {new.dtype}"
        return f"{old.format.spelling} -> {new.format.spelling}"


def find_moves(nodes: list[ge.Node]) -> list[Move]:
    """The conversions and copies, the largest first and those of unknown size last."""
    constant = _constant_moves(nodes)
    moves: list[Move] = []
    for node in nodes:
        if kind := move_kind(node):
            # A Transpose's second input is its permutation, which is not moved.
            ports = [port for port, _ in node.connected_inputs()]
            reads = [*map(node.input_desc, ports if kind == "copy" else ports[:1])]
            moves.append(Move(node, kind, reads, node.output_descs, node in constant))
    return sorted(moves, key=lambda m: (m.byte_count is None, -(m.byte_count or 0)))


def _constant_moves(nodes: list[ge.Node]) -> set[ge.Node]:
    found: list[ge.Node] = [node for node in nodes if isinstance(node, ge.Const)]
    inputs_left: dict[ge.Node, int] = {}
    for node in found:
        for reader, _ in (edge for v in node.outputs for edge in ge.consumers(v)):
            if move_kind(reader):
                if reader not in inputs_left:
                    inputs_left[reader] = len(reader.data_operands)
                inputs_left[reader] -= 1
                if not inputs_left[reader]:
                    found.append(reader)
    return set(found)
