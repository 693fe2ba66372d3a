"""Which nodes can have a bearing on a node's results."""

from collections.abc import Iterable

from xdsl_ge.analysis.order import cut_back_edges
from xdsl_ge.analysis.walks import dependents, held_nodes, predecessors, reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import declares_write
from xdsl_ge.dialects.ge.marks import STREAM_LABEL


def sources(node: ge.Node) -> list[ge.Node]:
    """The nodes whose results or signals it takes, those of its subgraphs included."""
    return predecessors(node) + held_nodes(node)


def writers(root: ge.Graph) -> list[ge.Node]:
    return list(filter(declares_write, root.all_nodes()))


def upstream(root: ge.Graph, nodes: Iterable[ge.Node]) -> set[ge.Node]:
    """The nodes, and all that their results can depend on."""
    cut = cut_back_edges(root.all_nodes())

    def step(node: ge.Node) -> list[ge.Node]:
        back = [ge.producer(cut[node].value)] if node in cut else []
        return _sources_in_any_graph(node) + back

    found = reached(nodes, step)
    if any(isinstance(node, ge.Variable | ge.RefData) for node in found):
        # No edge leads from an assignment to a later read.
        found |= reached(writers(root), step)
    return found


def follows_values(node: ge.Node) -> bool:
    """Whether its results may vary between runs on inputs of the same shapes."""

    def by_value(node: ge.Node) -> list[ge.Node]:
        return [] if node.acts_as(ge.ShapeQuery) else _sources_in_any_graph(node)

    def varies(node: ge.Node) -> bool:
        if isinstance(node, ge.Data):
            return node.parent_input is None
        return node.acts_as(ge.Variable, ge.Sampling, ge.Op, ge.FrameworkOp)

    return any(map(varies, reached([node], by_value)))


def _sources_in_any_graph(node: ge.Node) -> list[ge.Node]:
    found = sources(node)
    edge = node.parent_input if isinstance(node, ge.Data) else None
    if edge is not None and (value := edge.node.input(edge.port)) is not None:
        found.append(ge.producer(value))
    return found


def opaque_switches(nodes: list[ge.Node]) -> list[ge.Node]:
    """The stream switches whose comparison and edges do not tell all that they do."""
    if not (switches := [n for n in nodes if n.acts_as(ge.AnyStreamSwitch)]):
        return []
    free = set(nodes) - dependents(switches)
    stray = {str(n.get(STREAM_LABEL)) for n in free if not n.acts_as(ge.AnyConst)}

    def is_opaque(switch: ge.Node) -> bool:
        started = switch.get("_active_label_list")
        return (
            switch.as_op(ge.AnyStreamSwitch).comparison is None
            or (isinstance(started, tuple) and not stray.isdisjoint(started))
            # A counter in a variable may restart a stream, with no edge back.
            or any(ge.producer(x).acts_as(ge.Variable) for x in switch.data_operands)
        )

    return list(filter(is_opaque, switches))
