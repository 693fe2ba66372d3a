"""How values cross the boundary of a subgraph."""

from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX


def parent_input(data: ge.Data) -> ge.InputPort | None:
    """The input of the parent node that a Data reads, or None in a root graph."""
    if (holder := data.graph.holder) is None:
        return None
    if (index := data.parent_index) is None:
        raise GeError(f"a subgraph's Data needs the integer {PARENT_INDEX}", data)
    return ge.InputPort(holder, index)


def outermost_source(value: SSAValue) -> ge.Node:
    """A value's producer, looking out through the Data of subgraphs."""
    source = ge.producer(value)
    while isinstance(source, ge.Data) and (outer := parent_input(source)) is not None:
        if (passed := outer.node.input(outer.port)) is None:
            break
        source = ge.producer(passed)
    return source


def has_unknown_shapes(graph: ge.Graph) -> bool:
    """Whether any descriptor in or below the graph lacks a dimension or its rank."""
    return any(
        desc.element_count is None
        for node in graph.all_nodes()
        for desc in (
            *map(node.output_desc, range(node.output_count)),
            # Any other input is described as some output is.
            *map(node.input_desc, node.ports("inputs")),
        )
    )
