"""Names for new nodes."""

from xdsl_ge.dialects import ge


class Names:
    """
    Gives new nodes names that are unique in their graph, and the same on every run.
    Make one for each run of a pass: it reads a graph's names once.
    """

    def __init__(self) -> None:
        self._taken: dict[ge.Graph, set[str]] = {}
        self._counters: dict[tuple[ge.Graph, str], int] = {}

    def _claim(self, graph: ge.Graph, name: str) -> bool:
        if (taken := self._taken.get(graph)) is None:
            taken = self._taken[graph] = {
                n.node_name for n in graph.nodes if "name" in n.properties
            }
        is_free = name not in taken
        taken.add(name)
        return is_free

    def note(self, node: ge.Node) -> None:
        """Takes the name of a node that was added by other means."""
        taken = self._taken.get(node.graph)
        if taken is not None and "name" in node.properties:
            taken.add(node.node_name)

    def fresh(self, graph: ge.Graph, name: str) -> str:
        """`name` if it is free, and otherwise a numbered one."""
        return name if self._claim(graph, name) else self.numbered(graph, name)

    def numbered(self, graph: ge.Graph, prefix: str) -> str:
        """`<prefix>_<n>`, counting from 0."""
        number = self._counters.get((graph, prefix), 0)
        while not self._claim(graph, f"{prefix}_{number}"):
            number += 1
        self._counters[graph, prefix] = number + 1
        return f"{prefix}_{number}"
