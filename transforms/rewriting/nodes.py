"""New nodes that are in no graph yet, for the rewriter, the builder and the readers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from xdsl.ir import SSAValue

from xdsl_ge.analysis.subgraphs import results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.effects import VARIABLE_NAME
from xdsl_ge.dialects.ge.marks import OUTPUT_COUNTS
from xdsl_ge.transforms.rewriting.editor import check_value

_NodeT = TypeVar("_NodeT", bound=ge.Node)

Input = SSAValue | ge.Node | None
"""A value, a node for its first output, or None for an absent input."""

UNKNOWN = ge.Descriptor.plain(ge.DataType.UNDEFINED, UNRANKED)


def type_name(op_type: str | type[ge.Node]) -> str:
    return op_type if isinstance(op_type, str) else op_type.name.removeprefix("ge.")


def as_values(inputs: Sequence[Input], graph: ge.Graph) -> list[SSAValue | None]:
    """Checks the inputs of a node that is meant for this graph."""
    if isinstance(cast(object, inputs), ge.Node | SSAValue):
        raise TypeError("inputs must be a list, also of one value")
    values: list[SSAValue | None] = []
    for port, given in enumerate(inputs):
        if isinstance(given, ge.Node):
            if not given.output_count:
                raise GeError(f"it has no output to be input {port}", given)
            given = given.results[0]
        if not isinstance(cast(object, given), SSAValue | None):
            raise TypeError(
                f"input {port} must be a value, a node or None, not "
                f"{type(given).__name__}; an array must be made a constant first"
            )
        if given is not None:
            check_value(given, graph)
        values.append(given)
    return values


def make_node(
    op_type: str,
    name: str,
    inputs: Sequence[SSAValue | None],
    outputs: Sequence[ge.Descriptor] | int | None = None,
    attributes: Mapping[str, Any] = {},
    *,
    input_descs: Sequence[ge.Descriptor] = (),
    subgraphs: Sequence[ge.Graph] = (),
) -> ge.Node:
    """
    Outputs that are not described are `UNKNOWN`, and by default as many as the op
    needs. An attribute that the op declares is stored in the kind that GE demands.
    """
    if outputs is None:
        outputs = _output_count(op_type, inputs, attributes, subgraphs)
    descs = [UNKNOWN] * outputs if isinstance(outputs, int) else outputs
    node = ge.build_node(
        op_type,
        name,
        inputs,
        descs,
        attributes,
        input_descs=input_descs,
        subgraphs=subgraphs,
    )
    try:
        for key in node.signature.attributes.keys() & attributes.keys():
            node.set_attribute(key, node.get(key))
    except ge.OpError:
        node.operands = ()
        raise
    return node


def _output_count(
    op_type: str,
    inputs: Sequence[SSAValue | None],
    attributes: Mapping[str, Any],
    subgraphs: Sequence[ge.Graph],
) -> int:
    op = ge.NODE_CLASSES.get(op_type)
    if op is None or issubclass(op, ge.FrameworkOp | ge.StreamControl):
        return int(bool(inputs and inputs[0]))
    if issubclass(op, ge.Copy | ge.While | ge.ShapeN):
        return len(inputs)
    if issubclass(op, ge.Call):
        return max((len(results_of(graph)) for graph in subgraphs), default=0)
    ports = op.declared_signature().outputs
    counts = (attributes[key] for key in OUTPUT_COUNTS if key in attributes)
    if ports.most is None and (count := next(counts, None)) is not None:
        return int(count)
    return max(ports.least, min(len(ports.names), 1))


def port_problem(node: ge.Node) -> str | None:
    """How a new node's ports do not fit its op, if so."""
    problem = node.misfit(node.declared_signature())
    return problem and f"{node.op_type} {problem}"


def own_buffer(desc: ge.Descriptor) -> ge.Descriptor:
    """Less the details which say that an output lies in the buffer of another."""
    return desc.without("reuse_input", "reuse_input_index", VARIABLE_NAME)


def make_copy(
    kind: type[ge.Copy],
    name: str,
    values: Sequence[SSAValue],
    attributes: Mapping[str, ge.Value] = {},
    descs: Sequence[ge.Descriptor] | None = None,
) -> ge.Copy:
    """A copy that is in no graph yet, described on both sides as its sources are."""
    own = [own_buffer(desc) for desc in descs or map(ge.descriptor_of, values)]
    return kind(name, values, own, attributes, input_descs=own)


def duplicate(node: _NodeT) -> _NodeT:
    """A node's twin, subgraphs included, in no graph and without any edges."""
    twin = node.assemble(
        [value.type for value in node.outputs],
        node.properties,
        node.attributes,
        [subgraph.clone() for subgraph in node.subgraphs],
    )
    twin.source, twin.location = node.source, node.location
    return twin
