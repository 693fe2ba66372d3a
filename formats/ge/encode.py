"""A module as the fields of a ModelDef, ready to be written as bytes or as text."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import OpResult

from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge import Const, Data, Graph, Node, producer, to_python
from xdsl_ge.dialects.ge import fields as schema
from xdsl_ge.dialects.ge.attributes import TRUE
from xdsl_ge.dialects.ge.descriptor import NO_DETAILS
from xdsl_ge.dialects.ge.ports import PLAIN_PORT
from xdsl_ge.formats.ge import conventions as rules
from xdsl_ge.formats.ge import ge_ir_pb2 as pb
from xdsl_ge.formats.ge.encode_values import ValueEncoder, set_fields
from xdsl_ge.formats.ge.wire import Encoded, nested

_ATTR = pb.OpDef.ATTR_FIELD_NUMBER
_INPUT_DESC = pb.OpDef.INPUT_DESC_FIELD_NUMBER
_OUTPUT_DESC = pb.OpDef.OUTPUT_DESC_FIELD_NUMBER

_DESCRIBING = ("absent", "inputs", "outputs", "fields")
"""The properties that decide a node's descriptors, together with its values' types."""


class EncodedGraph(NamedTuple):
    """Fields in the order of their numbers: before the ops, in each op, and after."""

    head: list[Encoded]
    ops: list[list[Encoded]]
    tail: list[Encoded]


class EncodedModel(NamedTuple):
    head: list[Encoded]
    graphs: list[EncodedGraph]
    tail: list[Encoded]
    is_bare: bool
    """Whether text should hold the one GraphDef alone, as its source did."""


def encode_model(module: ModuleOp) -> EncodedModel:
    roots = _roots(module)
    graphs = [
        g for root in roots for g in root.all_graphs() if g.graph_name or g is root
    ]
    names: set[str] = set()
    for graph in graphs:
        if graph.graph_name in names:
            raise GeError("another graph has the same name", graph)
        names.add(graph.graph_name)

    encoder = _Encoder()
    model = cast(DictionaryAttr | None, roots[0].properties.get("model"))
    fields = (model or NO_DETAILS).data
    head = pb.ModelDef()
    try:
        set_fields(head, fields, schema.MODEL_FIELDS)
        attributes = cast(DictionaryAttr, fields.get("attributes", NO_DETAILS))
        tail = encoder.values.attributes(head.ATTR_FIELD_NUMBER, attributes.data)
    except GeError as error:
        raise GeError(f"its model: {error}", roots[0]) from error
    encoded = [encoder.graph(graph) for graph in graphs]
    # Only its ops tell a reader that a text is a GraphDef.
    can_be_bare = len(graphs) == 1 and model is None and bool(encoded[0].ops)
    is_bare = can_be_bare and roots[0].fields.get(rules.BARE) == TRUE
    return EncodedModel([(_serialized(head),)], encoded, tail, is_bare)


def _roots(module: ModuleOp) -> list[Graph]:
    ops = list(module.ops)
    for op in ops:
        if not isinstance(op, Graph):
            raise GeError(f"GE's files hold graphs only, but the module has {op.name}")
    if module.attributes:
        key = quote(next(iter(module.attributes)))
        raise GeError(f"GE's files have no place for the module's attribute {key}")
    if not ops:
        raise GeError("the module holds no ge.graph")
    if any("model" in op.properties for op in ops[1:]):
        raise GeError(
            "the module holds several models, and this format holds one; "
            "write .mlir, or pick one from an .om with -f 'om{model=0}'"
        )
    return cast(list[Graph], ops)


def _serialized(message: pb.ModelDef | pb.GraphDef | pb.OpDef) -> bytes:
    return message.SerializeToString(deterministic=True)


def _listed_inputs(node: Node) -> Sequence[OpResult | None]:
    inputs = cast("Sequence[OpResult | None]", node.inputs)
    if not inputs and type(node) is Data:
        inputs = [None]
    if schema.LISTED_INPUTS not in node.fields:
        return inputs
    # Only what says nothing is cut, in case an edit has filled those ports since.
    listed, count = cast(int, to_python(node.fields[schema.LISTED_INPUTS])), len(inputs)
    while count > listed and inputs[count - 1] is None:
        count -= 1
    return inputs[:count]


def _edges(node: Node, inputs: Sequence[OpResult | None]) -> list[str]:
    edges = [f"{producer(v).node_name}:{v.index}" if v else "" for v in inputs]
    return edges + [f"{source.node_name}:-1" for source in node.control_inputs]


def _have_clashing_ranks(nodes: list[Node]) -> bool:
    """
    Whether GE's loader would drop an edge, because another consumer of that output has
    the same rank. An edge without a rank gets its number among the graph's edges.
    """
    if not any(rules.CONSUMER_RANKS in node.attributes for node in nodes):
        return False
    claims: list[tuple[str, object]] = []
    for node in nodes:
        edges = _edges(node, _listed_inputs(node))
        ranks = node.get(rules.CONSUMER_RANKS)
        if not isinstance(ranks, tuple) or len(ranks) != len(edges):
            ranks = (-1,) * len(edges)
        for edge, rank in zip(edges, ranks, strict=True):
            if edge:
                is_given = isinstance(rank, int) and rank >= 0
                claims.append((edge, rank if is_given else len(claims) + 1))
    return len(set(claims)) < len(claims)


class _Encoder:
    def __init__(self) -> None:
        self.values = ValueEncoder()
        self._descriptors: dict[tuple[object, ...], list[Encoded]] = {}

    def graph(self, graph: Graph) -> EncodedGraph:
        head = pb.GraphDef(name=graph.graph_name)
        try:
            set_fields(head, graph.fields, schema.GRAPH_FIELDS)
            tail = self.values.attributes(head.ATTR_FIELD_NUMBER, graph.attributes)
        except GeError as error:
            raise GeError(str(error), graph) from error
        ops: list[list[Encoded]] = []
        nodes = graph.nodes
        keeps_ranks = not _have_clashing_ranks(nodes)
        for position, node in enumerate(nodes):
            try:
                ops.append(self.node(node, position, keeps_ranks))
            except GeError as error:
                raise GeError(str(error), node) from error
        return EncodedGraph([(_serialized(head),)], ops, tail)

    def node(self, node: Node, position: int, keeps_ranks: bool) -> list[Encoded]:
        attributes, fields, inputs = node.attributes, node.fields, _listed_inputs(node)
        if not keeps_ranks:
            attributes = dict(attributes)
            attributes.pop(rules.CONSUMER_RANKS, None)
        edges = _edges(node, inputs)
        head = pb.OpDef(name=node.node_name, type=node.op_type, input=edges)

        # GE's loader drops the descriptors of an op without has_out_attr.
        middle = pb.OpDef(has_out_attr=True, id=position)
        if fields:
            set_fields(middle, fields, schema.NODE_FIELDS)
        is_constant = [v is not None and isinstance(v.op, Const) for v in inputs]
        if any(is_constant):
            middle.is_input_const.extend(is_constant)

        encoded: list[Encoded] = [(head.SerializeToString(),)]
        if attributes:
            encoded += self.values.attributes(_ATTR, attributes)
        encoded += (_serialized(middle),), *self.descriptors(node)
        if node.regions:
            names = [graph.graph_name for graph in node.subgraphs]
            encoded.append((_serialized(pb.OpDef(subgraph_name=names)),))
        return encoded

    def descriptors(self, node: Node) -> list[Encoded]:
        """Nodes share their types and properties, so most have been seen before."""
        parts: list[object] = [v.type for v in (*node.operand_values, *node.results)]
        parts += map(node.properties.get, _DESCRIBING)
        key = type(node), len(node.results), *map(id, parts)
        if (known := self._descriptors.get(key)) is None:
            known = self._descriptors[key] = self._encode_descriptors(node)
        return known

    def _encode_descriptors(self, node: Node) -> list[Encoded]:
        inputs, recorded = node.inputs, node.ports("inputs")
        outputs = node.output_descs
        input_descs = [
            recorded.get(port, PLAIN_PORT).descriptor(value and value.type)
            for port, value in enumerate(inputs)
        ]
        if type(node) is Data and not inputs:
            input_descs = outputs
        if (stated := node.fields.get(schema.DESCRIBED_INPUTS)) is not None:
            count = max(cast(int, to_python(stated)), max(recorded, default=-1) + 1)
            input_descs = input_descs[:count]
        return [
            nested(number, self.values.descriptor(desc))
            for number, descs in ((_INPUT_DESC, input_descs), (_OUTPUT_DESC, outputs))
            for desc in descs
        ]
