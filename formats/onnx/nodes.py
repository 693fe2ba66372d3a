"""What an ONNX graph says about its nodes: their order, attributes and bodies."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, cast

import onnx

from xdsl_ge.analysis.interface import named_output, parse_out_nodes
from xdsl_ge.analysis.order import topological_sort
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, quote
from xdsl_ge.formats.onnx.reading import Unsupported, read_tensor, type_code

OLDEST_OPSET = 7
"""Before it, ops broadcast by other rules."""
ATC_OPSET = 18
"""The last that atc has parsers for."""

_Attribute = onnx.AttributeProto
_OPTIONAL = onnx.defs.OpSchema.FormalParameterOption.Optional


def name_of(node: onnx.NodeProto) -> str:
    """Names are optional in ONNX, but those of outputs are not."""
    return node.name or next(filter(None, node.output), node.op_type)


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


def opsets_of(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(entry.domain): entry.version for entry in owner.opset_import}


def subgraphs_of(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [each.g for each in node.attribute if each.type == _Attribute.GRAPH]


def all_nodes(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs_of(node):
            yield from all_nodes(graph.node)


def _names_read(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for graph in subgraphs_of(node):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        read = [name for inner in graph.node for name in _names_read(inner)]
        read += [output.name for output in graph.output]
        yield from (name for name in read if name not in own)


def in_order(nodes: Sequence[onnx.NodeProto]) -> Sequence[onnx.NodeProto]:
    """ONNX demands sorted nodes, but edited models lack that and onnxruntime copes."""
    producers = {y: i for i, node in enumerate(nodes) for y in node.output if y}
    order, cycles = topological_sort(
        [[producers[x] for x in _names_read(node) if x in producers] for node in nodes]
    )
    if cycles:
        names = [quote(name_of(nodes[i])) for i in cycles[0]]
        raise GeError(f"the graph has a cycle: {' -> '.join([*names, names[0]])}")
    return [nodes[i] for i in order]


def keep_outputs(graph: onnx.GraphProto, text: str, inputs: Iterable[str]) -> None:
    """Applies `--out-nodes`. The `inputs` stay even if no result needs them."""
    outputs = {name_of(node): node.output for node in graph.node}
    names = atc_names(graph)
    for ours, theirs in zip(names[::2], names[1::2], strict=True):
        if ours in outputs:
            outputs.setdefault(theirs, outputs[ours])
    sources = {name: list(_names_read(n)) for n in graph.node for name in n.output}
    tensors = {*sources, *(each.name for each in (*graph.input, *graph.initializer))}
    wanted: list[str] = []
    for entry in parse_out_nodes(text):
        # A tensor is often called `NODE:0` itself, and then both readings agree.
        if entry not in tensors or entry.rpartition(":")[0] in outputs:
            name, port = named_output(entry, {*outputs, *tensors})
            given = outputs.get(name, [name])
            if port >= len(given) or not given[port]:
                raise GeError(f"node {quote(name)} has no output {port}")
            entry = given[port]
        wanted.append(entry)
    needed = reached(wanted, lambda name: filter(None, sources.get(name, ())))
    graph.value_info.extend(graph.output)
    declared = {each.name: each for each in graph.value_info}
    del graph.output[:]
    graph.output.extend(declared.get(y) or onnx.ValueInfoProto(name=y) for y in wanted)
    needed.update(inputs)

    def is_spare(part: Any) -> bool:
        is_node = isinstance(part, onnx.NodeProto)
        return needed.isdisjoint(part.output if is_node else [part.name])

    fields: list[Any] = [graph.node, graph.input, graph.initializer]
    for field in fields:
        # Sorting copies no weights, and leaves what goes in one piece at the end.
        field.sort(key=is_spare)
        del field[len(field) - sum(map(is_spare, field)) :]


@cache
def schema_of(op_type: str, opset: int) -> onnx.defs.OpSchema:
    try:
        return onnx.defs.get_schema(op_type, opset)
    except onnx.defs.SchemaError:
        raise Unsupported(f"ONNX has no such op in opset {opset}") from None


def type_variables(schema: onnx.defs.OpSchema, side: str = "inputs") -> Iterator[str]:
    """For each port in turn. The last goes on for ever, as it may be variadic."""
    names: list[str] = [port.type_str for port in getattr(schema, side)] or [""]
    return itertools.chain(names, itertools.repeat(names[-1]))


@cache
def _declared_attributes(op_type: str, opset: int) -> dict[str, tuple[int, bool]]:
    declared = cast("Mapping[str, Any]", schema_of(op_type, opset).attributes)
    return {name: (int(each.type), each.required) for name, each in declared.items()}


def check_against_schema(node: onnx.NodeProto, opset: int) -> None:
    """onnx.checker would also refuse deprecated ops, and copy every weight."""
    schema = schema_of(node.op_type, opset)
    if opset < OLDEST_OPSET and (
        schema.since_version != schema_of(node.op_type, OLDEST_OPSET).since_version
    ):
        raise Unsupported(f"it is read from opset {OLDEST_OPSET} on, not in {opset}")
    for noun, count, least, most in (
        ("input", len(node.input), schema.min_input, schema.max_input),
        ("output", len(node.output), schema.min_output, schema.max_output),
    ):
        if not least <= count <= most:
            raise Unsupported(f"it cannot have {counted(count, noun)}")
    for position in (i for i, name in enumerate(node.input) if not name):
        port = schema.inputs[min(position, len(schema.inputs) - 1)]
        if port.option != _OPTIONAL and node.op_type != "Resize":
            raise Unsupported(f"it needs its input {port.name}")
    declared = _declared_attributes(node.op_type, opset)
    given = {each.name: each.type for each in node.attribute}
    for name, kind in given.items():
        if name not in declared:
            raise Unsupported(f"it has no attribute {quote(name)} in opset {opset}")
        if kind != declared[name][0]:
            expected = _Attribute.AttributeType.Name(declared[name][0])
            raise Unsupported(f"the attribute {name} must be of type {expected}")
    for name, (_, is_required) in declared.items():
        if is_required and name not in given:
            raise Unsupported(f"the attribute {name} is missing")


def attribute_value(attribute: onnx.AttributeProto, model_path: str) -> Any:
    """A number, a string, a tuple of these, an array or a graph."""
    value = onnx.helper.get_attribute_value(attribute)
    match attribute.type:
        case _Attribute.INT | _Attribute.FLOAT | _Attribute.GRAPH:
            return value
        case _Attribute.INTS | _Attribute.FLOATS:
            return tuple(value)
        case _Attribute.STRING:
            return value.decode(errors="backslashreplace")
        case _Attribute.STRINGS:
            return tuple(text.decode(errors="backslashreplace") for text in value)
        case _Attribute.TENSOR:
            return read_tensor(value, model_path)
        case _:
            kind = _Attribute.AttributeType.Name(attribute.type)
            raise Unsupported(f"an attribute of type {kind} is not supported")


def type_proto(info: ge.TensorInfo | None) -> onnx.TypeProto:
    if info is None:
        return onnx.TypeProto()
    shape = info.shape and [None if size < 0 else size for size in info.shape]
    return onnx.helper.make_tensor_type_proto(type_code(info.dtype), shape)


def named_for_atc(graph: onnx.GraphProto) -> Iterator[tuple[onnx.NodeProto, str]]:
    """
    atc calls a node without a name TYPE_N, where N counts such nodes through the graph
    and then, level by level, through its subgraphs.
    """
    graphs, numbers = [graph], itertools.count()
    for node in (node for each in graphs for node in each.node):
        graphs += subgraphs_of(node)
        yield node, node.name or f"{node.op_type}_{next(numbers)}"


def atc_names(graph: onnx.GraphProto) -> list[str]:
    """Our name and atc's in turn, for the nodes where they differ."""
    pairs = [(name_of(node), name) for node, name in named_for_atc(graph)]
    renamed = {ours for ours, theirs in pairs if ours != theirs}
    return [x for pair in dict.fromkeys(pairs) if pair[0] in renamed for x in pair]
