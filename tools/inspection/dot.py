"""Graphs as text for Graphviz."""

import html
from collections.abc import Generator, Mapping, Sequence, Set
from contextlib import contextmanager, nullcontext
from typing import Literal, NamedTuple, cast

from xdsl.ir import OpResult

from xdsl_ge.analysis.moves import main_type, move_kind
from xdsl_ge.analysis.reports.diff import WAITS_FOR, source_name
from xdsl_ge.analysis.walks import held_nodes, predecessors, reached, successors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import printable
from xdsl_ge.dialects.ge.layout import ND
from xdsl_ge.tools.inspection.report import shortened

Mark = Literal["added", "removed", "changed", "named"]
Markable = ge.Node | tuple[ge.Node, str, str]
"""A node, or an edge: its consumer, and its port and source as in a `Difference`."""

_FILLS = {"conversion": "#ffd08a", "copy": "#d9c7f5"}
_COLOURS: dict[Mark, str] = {
    "added": "#1a7f37",
    "removed": "#cf222e",
    "changed": "#0969da",
    "named": "#1f2328",
}
_GREY = "#6e7781"
_LINE_LENGTH = 64
_MAX_LABEL_LENGTH = 400
_MAX_LISTED_CONSTANTS = 4

_QUICK_LAYOUT_EDGES = 300
"""From so many edges on, Graphviz is told not to polish its layout."""


class Panel(NamedTuple):
    """One version of a model, or the part of it that is to be seen."""

    graphs: Sequence[ge.Graph]
    shown: Set[ge.Node] | None = None
    """None for all. A shown node's subgraphs are shown whole."""
    marks: Mapping[Markable, Mark] = {}
    title: str = ""


def to_dot(panels: Sequence[Panel], *, fold_constants: bool = True) -> str:
    """A folded constant is a line in the box of each reader, and has no box itself."""
    writer = _DotWriter(fold_constants)
    for panel in panels:
        writer.panel(panel)
    effort = "nslimit=1, nslimit1=1, mclimit=0.2, splines=line, "
    settings = [
        f"graph [{effort * (writer.edge_count >= _QUICK_LAYOUT_EDGES)}compound=true, "
        'fontname="Helvetica", fontsize=13, nodesep=0.3, ranksep=0.3, labeljust=l]',
        'node [shape=box, style="rounded,filled", fillcolor="#f6f8fa", '
        f'color="{_GREY}", fontname="Helvetica", fontsize=12]',
        f'edge [color="{_GREY}", arrowsize=0.7, fontname="Helvetica", fontsize=9]',
    ]
    return "\n  ".join(["digraph ge {", *settings, *writer.lines]) + "\n}\n"


def _escaped(text: str, width: int = _LINE_LENGTH) -> str:
    """For an HTML-like label, in which Graphviz would still obey `\\N` and the like."""
    text = shortened(printable(text), _MAX_LABEL_LENGTH)
    lines = [text[i : i + width] for i in range(0, len(text), width)]
    escaped = [html.escape(line, quote=False).replace("\\", "\\\\") for line in lines]
    # Graphviz refuses an element with nothing in it.
    return "<br/>".join(escaped) or " "


def _tensor(desc: ge.Descriptor) -> str:
    return _escaped(f"{desc} ND" if desc.format == ND else str(desc))


class _DotWriter:
    """Nodes get numbers for identifiers, so that names appear in labels only."""

    def __init__(self, fold_constants: bool) -> None:
        self._fold_constants = fold_constants
        self._folded: set[ge.Node] = set()
        self.lines: list[str] = []
        self.edge_count = 0
        self._ids: dict[ge.Node, str] = {}
        self._cluster_count = 0
        self._marks: Mapping[Markable, Mark] = {}
        self._shown: set[ge.Node] = set()

    def panel(self, panel: Panel) -> None:
        graphs, shown, self._marks, title = panel
        if shown is None:
            self._shown = {node for graph in graphs for node in graph.all_nodes()}
        else:
            self._shown = reached(shown, held_nodes)
            # A subgraph needs a place of its own only if no shown node holds it.
            graphs = [
                graph
                for outer in graphs
                for graph in outer.all_graphs()
                if not shown.isdisjoint(graph.nodes) and graph.holder not in self._shown
            ]
        with self._cluster(title, "#d0d7de") if title else nullcontext():
            for graph in graphs:
                is_framed = len(graphs) > 1 or graph.holder is not None
                with self._cluster(graph.graph_name) if is_framed else nullcontext():
                    self._graph(graph)

    @contextmanager
    def _cluster(self, title: str, colour: str = _GREY) -> Generator[str]:
        self._cluster_count += 1
        name = f"cluster_{self._cluster_count}"
        label = _escaped(title, 2 * _LINE_LENGTH)
        self.lines.append(f"subgraph {name} {{")
        self.lines.append(f'graph [label=<{label}>, style=rounded, color="{colour}"]')
        yield name
        self.lines.append("}")

    def _id(self, node: ge.Node) -> str:
        return self._ids.setdefault(node, f"n{len(self._ids)}")

    def _graph(self, graph: ge.Graph) -> list[ge.Node]:
        """Gives the nodes that got a box."""
        if self._fold_constants:
            self._folded.update(filter(self._can_fold, graph.nodes))
        nodes = [n for n in graph.nodes if n in self._shown and n not in self._folded]
        for node in nodes:
            self._node(node)
        for node in nodes:
            self._edges_into(node)
            self._cut_edges(node)
            for subgraph in node.subgraphs:
                if subgraph.graph_name:
                    self._subgraph(node, subgraph)
        return nodes

    def _can_fold(self, node: ge.Node) -> bool:
        """A constant keeps its box if it is marked, or its edges have more to tell."""
        is_ordered = node.control_inputs or node.control_successors
        if is_ordered or not isinstance(node, ge.Const):
            return False
        readers, name = ge.consumers(node.outputs[0]), source_name(node.outputs[0])
        edges = [(reader, f"input {port}", name) for reader, port in readers]
        return bool(edges) and self._marks.keys().isdisjoint([node, *edges])

    def _constant_lines(self, node: ge.Node) -> list[str]:
        lines = [
            f"{port}: const {_tensor(node.input_desc(port))}"
            for port, value in node.connected_inputs()
            if ge.producer(value) in self._folded
        ]
        if (hidden := len(lines) - _MAX_LISTED_CONSTANTS) > 1:
            lines[_MAX_LISTED_CONSTANTS:] = [f"and {hidden} more constants"]
        return lines

    def _subgraph(self, holder: ge.Node, graph: ge.Graph) -> None:
        with self._cluster(graph.graph_name) as cluster:
            nodes = self._graph(graph)
            anchor = self._id(nodes[0]) if nodes else f"empty_{cluster}"
            if not nodes:
                look = 'label="empty", shape=plaintext, style=""'
                self.lines.append(f"{anchor} [{look}]")
        look = f"lhead={cluster}, style=dotted, arrowhead=none, minlen=2"
        self._edge(self._id(holder), anchor, look)

    def _node(self, node: ge.Node) -> None:
        mark = self._marks.get(node)
        label = f"<b>{_escaped(main_type(node))}</b><br/>"
        label += f'<font point-size="9">{_escaped(node.node_name)}</font>'
        for line in self._constant_lines(node):
            label += f'<br/><font point-size="9" color="{_GREY}">{line}</font>'
        look = ""
        if kind := move_kind(node):
            look += f', fillcolor="{_FILLS[kind]}"'
        elif isinstance(node, ge.Const | ge.Variable):
            look += ', fillcolor="white", style=filled'
        elif isinstance(node, ge.Data | ge.NetOutput):
            look += ', fillcolor="#d7ecff"'
        if mark is not None:
            look += f', color="{_COLOURS[mark]}", penwidth=2.5'
        if mark not in (None, "named"):
            label += f'<br/><font point-size="9" color="{_COLOURS[mark]}">{mark}</font>'
        self.lines.append(f"{self._id(node)} [label=<{label}>{look}]")

    def _edges_into(self, node: ge.Node) -> None:
        for port, value in node.connected_inputs():
            source = ge.producer(value)
            if source in self._shown and source not in self._folded:
                given, read = ge.descriptor_of(value), node.input_desc(port)
                lines = [_tensor(given)]
                if source.output_count > 1:
                    lines[0] = f"{cast(OpResult, value).index}: {lines[0]}"
                # The edge itself reshapes, or is waiting for a conversion.
                if read.stored != given.stored:
                    lines.append(f"<i>read as {_tensor(read)}</i>")
                label = "".join(f'  {line}<br align="left"/>' for line in lines)
                mark = self._edge_mark(node, f"input {port}", source_name(value))
                self._edge(self._id(source), self._id(node), f"label=<{label}>{mark}")
        for source in node.control_inputs:
            if source in self._shown:
                mark = self._edge_mark(node, WAITS_FOR, source.node_name)
                self._edge(self._id(source), self._id(node), f"style=dashed{mark}")

    def _edge_mark(self, node: ge.Node, port: str, source: str) -> str:
        mark = self._marks.get((node, port, source))
        return f', color="{_COLOURS[mark]}", penwidth=2' if mark else ""

    def _cut_edges(self, node: ge.Node) -> None:
        """Says where the graph goes on beyond the picture."""
        name = self._id(node)
        for stub, others, ends in (
            (f"{name}_in", predecessors(node), (f"{name}_in", name)),
            (f"{name}_out", successors(node), (name, f"{name}_out")),
        ):
            if count := len(set(others) - self._shown - self._folded):
                self.lines.append(
                    f'{stub} [label="{count} more", shape=plain, style="", '
                    f'fontsize=9, fontcolor="{_GREY}"]'
                )
                self._edge(*ends, 'color="#d0d7de"')

    def _edge(self, tail: str, head: str, look: str) -> None:
        self.edge_count += 1
        self.lines.append(f"{tail} -> {head} [{look}]")
