"""A graph's edges as they were at one time."""

from collections.abc import Iterable

from xdsl_ge.analysis.memory.effects import effects_of
from xdsl_ge.dialects import ge


class Wiring:
    def __init__(self, root: ge.Graph) -> None:
        self.sources: dict[ge.Node, list[ge.Node]] = {}
        """For each node, the nodes whose results or signals it takes."""
        self._writers: list[ge.Node] = []
        for node in root.all_nodes():
            sources = [ge.producer(value) for value in node.operand_values]
            sources += [inner for graph in node.subgraphs for inner in graph.nodes]
            self.sources[node] = sources
            if effects_of(node).declared_ports:
                self._writers.append(node)

    def upstream(self, nodes: Iterable[ge.Node]) -> set[ge.Node]:
        """The nodes, and all that can have a bearing on their results."""
        found: set[ge.Node] = set()
        stack, writers = list(nodes), self._writers
        while stack:
            if (node := stack.pop()) in found:
                continue
            found.add(node)
            stack += self.sources[node]
            if isinstance(node, ge.Variable):
                # No edge leads from an assignment to a later read.
                stack += writers
                writers = []
        return found
