"""What a model holds, and which of its nodes only move data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.moves import find_moves, main_type
from xdsl_ge.analysis.reports.selection import distinct_roots
from xdsl_ge.analysis.reports.summary import summarize
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.engines import engine_of, runs_on_aicpu

_Key = TypeVar("_Key")


class Total(NamedTuple):
    number: int = 0
    byte_count: int = 0
    unsized: int = 0
    """How many are of unknown size, and so add nothing to `byte_count`."""

    @staticmethod
    def of(sizes: Iterable[int | None]) -> Total:
        listed = list(sizes)
        return Total(len(listed), sum(filter(None, listed)), listed.count(None))


def totals_by(sizes: Iterable[tuple[_Key, int | None]]) -> list[tuple[_Key, Total]]:
    """The total for each key, the largest first."""
    groups: dict[_Key, list[int | None]] = {}
    for key, size in sizes:
        groups.setdefault(key, []).append(size)
    totals = [(key, Total.of(listed)) for key, listed in groups.items()]
    return sorted(totals, key=lambda item: (-item[1].byte_count, -item[1].number))


class Stats:
    """Every list has its largest entry first."""

    def __init__(self, module: ModuleOp) -> None:
        roots = distinct_roots(module)
        nodes = [node for root in roots for node in root.all_nodes()]
        self.models = [summarize(root) for root in roots]
        self.roots = dict.fromkeys(roots, False)
        """Whether each repeats a subgraph of another, and so is counted there."""
        self.roots |= {g: True for g in ge.root_graphs(module) if g not in self.roots}
        subgraphs = (graph for root in roots for graph in root.all_graphs()[1:])
        self.graph_count = len(roots) + sum(bool(g.graph_name) for g in subgraphs)
        self.node_count = len(nodes)
        self.data_edges = sum(len(node.data_operands) for node in nodes)
        self.control_edges = sum(len(node.control_inputs) for node in nodes)

        self.op_counts = Counter(sorted(map(main_type, nodes))).most_common()
        self.fused_counts = Counter(main_type(node) for node in nodes if node.is_fused)
        has_engines = any(map(engine_of, nodes))
        self.on_aicpu = [*filter(runs_on_aicpu, nodes)] if has_engines else None
        self.dynamic = list(filter(_has_dynamic_output, nodes))

        present = {n: n.weights for n in nodes if isinstance(n, ge.Const) and n.weights}
        constants = (n for n in nodes if isinstance(n, ge.AnyConst) and n.output_count)
        absent = (node.output_desc(0) for node in constants if node not in present)
        self.weights = Total.of(weights.byte_count for weights in present.values())
        self.stripped_weights = Total.of(desc.byte_count for desc in absent)
        """The constants whose data is not in the file, and the bytes it would take."""

        # A root's NetOutput has outputs in some files, which only restate its inputs.
        outputs = (n.outputs for n in nodes if not isinstance(n, ge.NetOutput))
        descs = (ge.descriptor_of(value) for values in outputs for value in values)
        self.formats = totals_by((desc.format.name, desc.byte_count) for desc in descs)
        self.moves = find_moves(nodes)
        self.moves_by_change = totals_by(
            ((move.node.real_type, move.change), move.byte_count) for move in self.moves
        )


def _has_dynamic_output(node: ge.Node) -> bool:
    return any(ge.descriptor_of(value).element_count is None for value in node.outputs)
