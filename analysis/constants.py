"""Where a constant's value is still that constant, and where it may have changed."""

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.effects import PASSING, effects_of, role_of
from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.traits import writes_in_place


def overwritten_values(root: ge.Graph) -> dict[SSAValue, ge.Node]:
    """
    The values whose buffer an assignment or an in-place op writes, there or further on,
    each with such a writer. Merges and loops do not count: they will be given copies.
    """
    pending = [
        (node.input(port), node)
        for node in root.all_nodes()
        if writes_in_place(node) or node.acts_as(ge.Assignment)
        for port in effects_of(node).declared_ports
    ]
    found: dict[SSAValue, ge.Node] = {}
    while pending:
        value, writer = pending.pop()
        if value is None or value in found:
            continue
        found[value] = writer
        source = ge.producer(value)
        if role_of(source) in PASSING:
            pending.append((source.input(0), writer))
        elif isinstance(source, ge.Data) and (outer := parent_input(source)):
            pending.append((outer.node.input(outer.port), writer))
    return found


def fixed_arguments(graph: ge.Graph) -> dict[SSAValue, ge.InputPort]:
    """A subgraph's Data that always equal an input of the parent, with that input."""
    holder = graph.holder
    # Any other op may be a loop, whose arguments change from one call to the next.
    if holder is None or not holder.acts_as(ge.Call):
        return {}
    arguments: dict[SSAValue, ge.InputPort] = {
        node.results[0]: outer
        for node in graph.nodes
        if isinstance(node, ge.Data) and (outer := parent_input(node))
    }
    if not holder.acts_as(ge.While):
        return arguments
    # A condition may return its argument while the body changes it, so ask both.
    kept = _passed_through(graph) & _passed_through(holder.subgraphs[-1])
    return {value: outer for value, outer in arguments.items() if outer.port in kept}


def _passed_through(graph: ge.Graph) -> set[int | None]:
    """The parent's outputs that are given nothing but the argument of their number."""
    output = graph.net_output
    if not isinstance(output, ge.NetOutput):
        return set()
    same: set[int | None] = set()
    changed: set[int | None] = set()
    for port, value in output.connected_inputs():
        source, index = ge.producer(value), output.parent_index(port)
        is_same = isinstance(source, ge.Data) and source.parent_index == index
        (same if is_same else changed).add(index)
    return same - changed
