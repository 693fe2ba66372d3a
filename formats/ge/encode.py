"""A module as the fields of a ModelDef, ready to be written as bytes or as text."""

from __future__ import annotations

from typing import NamedTuple, cast

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import OpResult

from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge import Const, Data, Graph, Node, producer, to_python
from xdsl_ge.dialects.ge.attributes import TRUE
from xdsl_ge.dialects.ge.descriptor import NO_DETAILS
from xdsl_ge.dialects.ge.fields import GRAPH_FIELDS, MODEL_FIELDS, NODE_FIELDS
from xdsl_ge.dialects.ge.ports import PLAIN_PORT
from xdsl_ge.formats.ge import conventions as rules
from xdsl_ge.formats.ge import ge_ir_pb2 as pb
from xdsl_ge.formats.ge.encode_values import ValueEncoder, set_fields
from xdsl_ge.formats.ge.wire import Encoded, nested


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
        set_fields(head, fields, MODEL_FIELDS)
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


class _Encoder:
    def __init__(self) -> None:
        self.values = ValueEncoder()

    def graph(self, graph: Graph) -> EncodedGraph:
        head = pb.GraphDef(name=graph.graph_name)
        try:
            set_fields(head, graph.fields, GRAPH_FIELDS)
            tail = self.values.attributes(head.ATTR_FIELD_NUMBER, graph.attributes)
        except GeError as error:
            raise GeError(str(error), graph) from error
        ops: list[list[Encoded]] = []
        for position, node in enumerate(graph.nodes):
            try:
                ops.append(self.node(node, position))
            except GeError as error:
                raise GeError(str(error), node) from error
        return EncodedGraph([(_serialized(head),)], ops, tail)

    def node(self, node: Node, position: int) -> list[Encoded]:
        inputs = cast(list[OpResult | None], list(node.inputs))
        outputs = [node.output_desc(port) for port in range(node.output_count)]
        recorded = node.ports("inputs")
        input_descs = [
            recorded.get(port, PLAIN_PORT).descriptor(value and value.type)
            for port, value in enumerate(inputs)
        ]
        if type(node) is Data and not inputs:
            inputs, input_descs = [None], outputs

        # GE's loader drops the descriptors of an op without has_out_attr.
        middle = pb.OpDef(has_out_attr=True, id=position)
        listed = described = len(inputs)
        if fields := node.fields:
            set_fields(middle, fields, NODE_FIELDS)
            listed, described = (
                cast(int, to_python(fields[key])) if key in fields else len(inputs)
                for key in (rules.LISTED_INPUTS, rules.DESCRIBED_INPUTS)
            )
        # Only what says nothing is cut, in case an edit has filled those ports since.
        while len(inputs) > listed and inputs[-1] is None:
            inputs.pop()
        input_descs = input_descs[: max(described, max(recorded, default=-1) + 1)]

        edges = [f"{producer(v).node_name}:{v.index}" if v else "" for v in inputs]
        edges += [f"{source.node_name}:-1" for source in node.control_inputs]
        head = pb.OpDef(name=node.node_name, type=node.op_type, input=edges)
        is_constant = [v is not None and isinstance(v.op, Const) for v in inputs]
        if any(is_constant):
            middle.is_input_const.extend(is_constant)

        descriptor = self.values.descriptor
        encoded: list[Encoded] = [
            (_serialized(head),),
            *self.values.attributes(head.ATTR_FIELD_NUMBER, node.attributes),
            (_serialized(middle),),
            *[nested(head.INPUT_DESC_FIELD_NUMBER, descriptor(d)) for d in input_descs],
            *[nested(head.OUTPUT_DESC_FIELD_NUMBER, descriptor(d)) for d in outputs],
        ]
        if node.regions:
            names = [graph.graph_name for graph in node.subgraphs]
            encoded.append((_serialized(pb.OpDef(subgraph_name=names)),))
        return encoded
