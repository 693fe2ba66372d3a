"""How values cross the boundary of a subgraph."""

from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX


def parent_input(data: ge.Data) -> ge.InputPort | None:
    """The input of the parent node that a Data reads, or None in a root graph."""
    edge = data.parent_input
    if edge is None and data.graph.holder and not isinstance(data, ge.RefData):
        raise GeError(f"a subgraph's Data needs the integer {PARENT_INDEX}", data)
    return edge


def parent_output(output: ge.NetOutput, port: int) -> SSAValue | None:
    """The parent's output that a NetOutput's input gives, if it gives one."""
    holder, index = output.graph.holder, output.parent_index(port)
    return None if holder is None or index is None else holder.results[index]


def arguments_of(graph: ge.Graph) -> list[ge.Data]:
    return [node for node in graph.nodes if isinstance(node, ge.Data)]


def results_of(graph: ge.Graph) -> dict[int, ge.InputPort]:
    """For each output of the parent that a subgraph gives, the NetOutput's input."""
    if not isinstance(output := graph.net_output, ge.NetOutput):
        return {}
    return {
        index: ge.InputPort(output, port)
        for port, _ in output.connected_inputs()
        if (index := output.parent_index(port)) is not None
    }


def outermost_source(value: SSAValue) -> ge.Node:
    """A value's producer, looking out through the Data of subgraphs."""
    source = ge.producer(value)
    while isinstance(source, ge.Data) and (outer := source.parent_input) is not None:
        if (passed := outer.node.input(outer.port)) is None:
            break
        source = ge.producer(passed)
    return source


def comes_from_constant(value: SSAValue) -> bool:
    return isinstance(outermost_source(value), ge.AnyConst)


def has_unknown_shapes(graph: ge.Graph) -> bool:
    """Whether any descriptor in or below the graph lacks a dimension or its rank."""
    # An input that records nothing is described as some output is.
    return any(
        desc.element_count is None
        for node in graph.all_nodes()
        for desc in (*node.output_descs, *map(node.input_desc, node.ports("inputs")))
    )
