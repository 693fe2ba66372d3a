"""What a model holds, and which of its nodes only move data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.selection import distinct_roots
from xdsl_ge.dialects import ge

_Key = TypeVar("_Key")

MoveKind = Literal["conversion", "copy"]

# By name, since a fused node and some of these types have no class.
MOVE_KINDS: dict[str, MoveKind] = {
    "Cast": "conversion",
    "TransData": "conversion",
    "TransDataRNN": "conversion",
    "Transpose": "conversion",
    "TransposeD": "conversion",
    "Identity": "copy",
    "IdentityN": "copy",
    "MemcpyAddrAsync": "copy",
    "MemcpyAsync": "copy",
    "TensorMove": "copy",
}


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
        if self.node.op_type == "Cast":
            return f"{old.dtype} -> {new.dtype}"
        return f"{old.format.spelling} -> {new.format.spelling}"


class Total(NamedTuple):
    number: int = 0
    byte_count: int = 0
    unsized: int = 0
    """How many are of unknown size, and so add nothing to `byte_count`."""

    @staticmethod
    def of(sizes: Iterable[int | None]) -> Total:
        listed = list(sizes)
        return Total(len(listed), sum(filter(None, listed)), listed.count(None))


class Stats(NamedTuple):
    models: list[ge.Graph]
    repeated: list[ge.Graph]
    """Models that are a subgraph of another over again, and are counted there."""
    graph_count: int
    data_edges: int
    control_edges: int
    op_counts: list[tuple[str, int]]
    weights: Total
    stripped_weights: Total
    """The constants whose data is not in the file, and the bytes it would take."""
    formats: list[tuple[str, Total]]
    """The nodes' outputs by their format."""
    moves: list[Move]
    moves_by_change: list[tuple[tuple[str, str], Total]]
    """By op type and `Move.change`."""


def collect_stats(module: ModuleOp) -> Stats:
    """Every list has its largest entry first."""
    roots = distinct_roots(module)
    nodes = [node for root in roots for node in root.all_nodes()]
    constants = [n for n in nodes if isinstance(n, ge.Const)]
    present = [n.weights for n in constants if n.weights is not None]
    absent = [n for n in constants if n.weights is None]
    absent += [n for n in nodes if n.op_type == "FileConstant" and n.output_count]

    by_format: dict[str, list[int | None]] = {}
    for node in nodes:
        # A root's NetOutput has outputs in some files, which only restate its inputs.
        for port in range(0 if isinstance(node, ge.NetOutput) else node.output_count):
            desc = node.output_desc(port)
            by_format.setdefault(desc.format.name, []).append(desc.byte_count)

    moves = find_moves(nodes)
    by_change: dict[tuple[str, str], list[int | None]] = {}
    for move in moves:
        by_change.setdefault((move.node.op_type, move.change), []).append(
            move.byte_count
        )

    counted = set(roots)
    op_counts = Counter(node.op_type for node in nodes)
    return Stats(
        models=roots,
        repeated=[root for root in ge.root_graphs(module) if root not in counted],
        graph_count=sum(
            graph is root or bool(graph.graph_name)
            for root in roots
            for graph in root.all_graphs()
        ),
        data_edges=sum(len(node.data_operands) for node in nodes),
        control_edges=sum(len(node.control_inputs) for node in nodes),
        op_counts=sorted(op_counts.items(), key=lambda item: (-item[1], item[0])),
        weights=Total.of(weights.byte_count for weights in present),
        stripped_weights=Total.of(node.output_desc(0).byte_count for node in absent),
        formats=_largest_first(by_format),
        moves=moves,
        moves_by_change=_largest_first(by_change),
    )


def _largest_first(sizes: dict[_Key, list[int | None]]) -> list[tuple[_Key, Total]]:
    totals = [(key, Total.of(listed)) for key, listed in sizes.items()]
    return sorted(totals, key=lambda item: (-item[1].byte_count, -item[1].number))


def find_moves(nodes: list[ge.Node]) -> list[Move]:
    """The conversions and copies, the largest first and those of unknown size last."""
    constant = _constant_moves(nodes)
    moves: list[Move] = []
    for node in nodes:
        if kind := MOVE_KINDS.get(node.op_type):
            # A Transpose's second input is its permutation, which is not moved.
            ports = [port for port, _ in node.connected_inputs()]
            reads = map(node.input_desc, ports if kind == "copy" else ports[:1])
            writes = map(node.output_desc, range(node.output_count))
            moves.append(Move(node, kind, [*reads], [*writes], node in constant))
    return sorted(moves, key=lambda m: (m.byte_count is None, -(m.byte_count or 0)))


def _constant_moves(nodes: list[ge.Node]) -> set[ge.Node]:
    found: list[ge.Node] = [node for node in nodes if isinstance(node, ge.Const)]
    inputs_left: dict[ge.Node, int] = {}
    for node in found:
        for reader, _ in (edge for v in node.outputs for edge in ge.consumers(v)):
            if reader.op_type in MOVE_KINDS:
                if reader not in inputs_left:
                    inputs_left[reader] = len(reader.data_operands)
                inputs_left[reader] -= 1
                if not inputs_left[reader]:
                    found.append(reader)
    return set(found)
