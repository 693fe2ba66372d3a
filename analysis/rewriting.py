"""What a rewrite must know before it drops an edge, or makes two values one."""

from xdsl.ir import SSAValue

from xdsl_ge.analysis.sharing import Sharing, Usage, is_ordinary, passes_buffer_on
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.traits import writes_in_place

_ORDERING = ge.Variable, ge.Assignment, ge.Switch, ge.SwitchN, ge.Enter


class OrderSensitivity:
    """Remembers its answers, so make one for each run of a pass."""

    def __init__(self) -> None:
        self._known: dict[ge.Graph, bool] = {}

    def order_matters(self, graph: ge.Graph) -> bool:
        """
        Whether an edge may do more than pass a value: the model has state, control
        edges or switches. A network for inference usually has none.
        """
        if (known := self._known.get(graph)) is None:
            if (holder := graph.holder) is not None:
                known = self.order_matters(holder.graph)
            else:
                known = any(
                    node.control or node.acts_as(*_ORDERING) or writes_in_place(node)
                    for node in graph.all_nodes()
                )
            self._known[graph] = known
        return known


def why_own_buffer(sharing: Sharing, node: ge.Node, source: SSAValue) -> str | None:
    """A node also gives its value a buffer. Why that of `source` will not do, if so."""
    result = node.results[0]
    if passes_buffer_on(node) and sharing.origin(result) is sharing.origin(source):
        return None
    if sharing.may_be_overwritten(source):
        return "its input may be overwritten"
    usage = sharing.usage(result)
    if not usage:
        return None
    if usage != Usage.MODEL_OUTPUT:
        return "a consumer needs a buffer of its own"
    if is_ordinary(sharing.origin(source)):
        return None
    return "its input cannot live in the caller's output buffer"
