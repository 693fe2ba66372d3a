"""Finds the float arithmetic that decides shapes. float16 counts only up to 2048."""

from collections.abc import Iterator, Sequence

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.aliases import AliasGraph
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.tensor_info import MAX_KNOWN_ELEMENTS


def nodes_that_compute_sizes(order: Sequence[ge.Node]) -> set[ge.Node]:
    """
    The nodes on the way to a size, an index, a condition or an integer result. The
    search ends at the network's own data, which an ArgMax turns into indices too: it
    follows only short vectors, and what is computed from shapes and constants alone.
    """
    without_data: set[ge.Node] = set()
    for node in order:
        if node.acts_as(ge.Const, ge.ShapeQuery, ge.Range) or (
            node.acts_as(ge.Compute)
            and without_data.issuperset(map(ge.producer, node.data_operands))
        ):
            without_data.add(node)
    found = {node for node in order if node.acts_as(ge.Range)}
    pending = [value for node in order for value in _size_inputs(node)]
    aliases, seen = AliasGraph(), set[SSAValue]()
    while pending:
        node = ge.producer(value := pending.pop())
        if value in seen or not (node in without_data or _is_short(value)):
            continue
        seen.add(value)
        pending += (alias.source for alias in aliases.into(value))
        if not node.acts_as(ge.Compute, ge.Copy) or node.acts_as(ge.ShapeQuery):
            continue
        if node in without_data or all(map(_is_short, node.data_operands)):
            found.add(node)
            pending += node.data_operands
    return found


def _is_short(value: SSAValue) -> bool:
    desc = ge.descriptor_of(value)
    return len(desc.shape) <= 1 and (desc.element_count or 0) <= MAX_KNOWN_ELEMENTS


def _size_inputs(node: ge.Node) -> Iterator[SSAValue]:
    op = node.definition
    if issubclass(op, ge.LoopCond):
        yield from node.data_operands
    elif issubclass(op, ge.While):
        outputs = (condition.net_output for condition in node.subgraphs[:1])
        yield from (x for output in outputs if output for x in output.data_operands)
    elif issubclass(op, ge.Conditional):
        yield from node.data_operands[:1]
    elif issubclass(op, ge.AnySwitch):
        yield from node.data_operands[1:]
    elif issubclass(op, ge.NetOutput) and node.graph.holder is None:
        wide = ge.DataType.INT32, ge.DataType.INT64
        yield from (x for x in node.data_operands if ge.descriptor_of(x).dtype in wide)
    elif issubclass(op, ge.Compute):
        ports = node.signature.inputs.expand(len(node.inputs))
        for port, value in zip(ports, node.inputs, strict=False):
            if value and (port.role is PortRole.INDEX or port.name in op.size_inputs):
                yield value
