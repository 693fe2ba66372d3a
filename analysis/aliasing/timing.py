"""What a rewrite must know before it drops an edge: whether that orders anything."""

from functools import cache

from xdsl_ge.analysis.walks import dependents, predecessors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.traits import writes_in_place

_ORDERING = ge.Variable, ge.Assignment, ge.Branching, ge.Enter


class Timing:
    """
    Where it matters when a node runs, or whether it does. It remembers its answers, so
    make one for each run of a pass.
    """

    def __init__(self) -> None:
        self._is_ordered = cache(_is_ordered)
        self._behind_switches = cache(_behind_switches)

    def order_matters(self, graph: ge.Graph) -> bool:
        """
        Whether an edge may do more than pass a value: the model has state, control
        edges or switches. A network for inference usually has none.
        """
        return self._is_ordered(graph.root)

    def may_be_dead(self, node: ge.Node) -> bool:
        """Whether a switch may keep the node from running. It errs towards yes."""
        # A node that was added since the first question is known by its producers.
        known = self._behind_switches(node.graph)
        return not known.isdisjoint([node, *predecessors(node)])


def _is_ordered(root: ge.Graph) -> bool:
    return any(
        node.control or node.acts_as(*_ORDERING) or writes_in_place(node)
        for node in root.all_nodes()
    )


def _behind_switches(graph: ge.Graph) -> set[ge.Node]:
    return dependents(n for n in graph.nodes if n.acts_as(ge.Branching))


def imposes_order(node: ge.Node) -> bool:
    """Inputs, constants and variables are there from the start, unless they wait."""
    is_source = node.acts_as(ge.AnyConst, ge.Data, ge.Variable)
    return not is_source or bool(node.operand_values)
