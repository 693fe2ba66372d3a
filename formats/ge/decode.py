"""A ModelDef message as a module: graphs nest, and edges by name become SSA values."""

from typing import NamedTuple

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, SSAValue

from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted, did_you_mean, quote
from xdsl_ge.dialects.ge import Data, Descriptor, Graph, Node, Op, to_attribute
from xdsl_ge.dialects.ge import fields as schema
from xdsl_ge.dialects.ge.graph import TOO_DEEP
from xdsl_ge.dialects.ge.open_op import node_class
from xdsl_ge.dialects.ge.ports import AbsentInputs, Ports, absent_among
from xdsl_ge.dialects.limits import MAX_GRAPH_DEPTH
from xdsl_ge.formats.ge import conventions as rules
from xdsl_ge.formats.ge import ge_ir_pb2 as pb
from xdsl_ge.formats.ge.decode_values import (
    ValueDecoder,
    decode_fields,
    refuse_unknown_fields,
)

_Edge = tuple[str, int]
"""The producer's name, and its port."""


_PLACE_IN_THE_GRAPH = (
    "name id input input_name src_name src_index dst_name dst_index subgraph_name"
).split()

_MAX_TEMPLATES, _MAX_TEMPLATE_BYTES = 1024, 2**14


class _Template(NamedTuple):
    """What an op says apart from its name, its edges and its subgraphs."""

    cls: type[Node]
    types: list[Attribute]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    input_count: int
    input_descs: list[Descriptor]


class _Unconnected(NamedTuple):
    node: Node
    inputs: list[_Edge | None]
    control_inputs: list[str]
    input_descs: list[Descriptor]


def decode_model(model: pb.ModelDef, *, bare: bool = False) -> ModuleOp:
    """
    The root graph comes first, then any graph that no node names. `bare` notes that the
    file held a GraphDef alone. The result is not verified yet, and `model` is used up.
    """
    if not model.graph:
        raise GeError("the file holds no graph")
    return _ModelDecoder(model).decode(bare)


class _ModelDecoder:
    def __init__(self, model: pb.ModelDef) -> None:
        self.model = model
        self.values = ValueDecoder()
        self.graphs: dict[str, pb.GraphDef] = {}
        for graph in model.graph:
            if graph.name in self.graphs:
                raise GeError(f"two graphs are named {quote(graph.name)}")
            self.graphs[graph.name] = graph
        self.templates: dict[tuple[bytes, int, tuple[int, ...]], _Template] = {}
        self.started: set[str] = set()
        self.open: list[str] = []

    def decode(self, bare: bool) -> ModuleOp:
        model = self.model
        refuse_unknown_fields(model)
        root = self.graph(model.graph[0])
        header = decode_fields(model, schema.MODEL_FIELDS)
        if attributes := self.values.attributes(model.attr):
            header["attributes"] = DictionaryAttr(attributes)
        if header:
            root.properties["model"] = DictionaryAttr(header)
        if bare:
            fields = {**root.fields, rules.BARE: to_attribute(True)}
            root.properties["fields"] = DictionaryAttr(fields)

        left = [graph for graph in model.graph if graph.name not in self.started]
        held = {name for graph in left for op in graph.op for name in op.subgraph_name}
        # Graphs that hold each other come last, where decoding one reports the cycle.
        left.sort(key=lambda graph: graph.name in held)
        orphans = [self.graph(g) for g in left if g.name not in self.started]
        return ModuleOp([root, *orphans])

    def graph(self, message: pb.GraphDef) -> Graph:
        if len(self.open) > MAX_GRAPH_DEPTH:
            raise GeError(f"graph {quote(message.name)}: {TOO_DEEP}")
        self.started.add(message.name)
        self.open.append(message.name)
        graph = Graph(message.name)
        try:
            refuse_unknown_fields(message)
            graph.attributes.update(self.values.attributes(message.attr))
            if fields := decode_fields(message, schema.GRAPH_FIELDS):
                graph.properties["fields"] = DictionaryAttr(fields)
        except GeError as error:
            raise GeError(str(error), graph) from error

        parts = [self.node(op) for op in message.op]
        nodes: dict[str, Node] = {}
        for part in parts:
            if nodes.setdefault(part.node.node_name, part.node) is not part.node:
                raise self.error(part.node.node_name, "two nodes have this name")
        for part in parts:
            self.connect(part, nodes)
        graph.block.add_ops(nodes.values())
        if dangling := graph.listed_names - nodes.keys():
            problem = f"it lists {quote(min(dangling))} as an input or output"
            Reporter().warning(graph, f"{problem}, but has no such node")
        self.open.pop()
        return graph

    def error(self, node_name: str, problem: object) -> GeError:
        where = f" in graph {quote(self.open[-1])}" if len(self.open) > 1 else ""
        return GeError(f"node {quote(node_name)}{where}: {problem}")

    def subgraph(self, holder: str, name: str) -> Graph:
        if not name:
            return Graph("")
        if name not in self.graphs:
            raise self.error(holder, f"its subgraph {quote(name)} is missing")
        if name in self.open:
            raise self.error(holder, f"its subgraph {quote(name)} contains itself")
        if name in self.started:
            raise self.error(holder, f"its subgraph {quote(name)} has two parents")
        return self.graph(self.graphs[name])

    def node(self, op: pb.OpDef) -> _Unconnected:
        name, held = op.name, op.subgraph_name[:]
        try:
            inputs, control_inputs = _split_edges(op)
            like = self.template(op, len(inputs), absent_among(inputs))
        except GeError as error:
            raise self.error(name, error) from error
        subgraphs = [self.subgraph(name, each) for each in held] if held else ()
        properties = {"name": StringAttr(name), **like.properties}
        node = like.cls.assemble(like.types, properties, like.attributes, subgraphs)
        if len(inputs) != like.input_count:
            inputs = (inputs + [None] * like.input_count)[: like.input_count]
        return _Unconnected(node, inputs, control_inputs, like.input_descs)

    def template(self, op: pb.OpDef, inputs: int, absent: tuple[int, ...]) -> _Template:
        """A model's layers repeat, so ops that are alike are decoded once."""
        # Weights seldom repeat, and are too large to copy for a look-up.
        if op.type in ("Const", "Constant"):
            return self.decode_template(op, inputs, absent)
        for field in _PLACE_IN_THE_GRAPH:
            op.ClearField(field)
        key = op.SerializeToString(), inputs, absent
        if (found := self.templates.get(key)) is None:
            found = self.decode_template(op, inputs, absent)
            if len(self.templates) >= _MAX_TEMPLATES:
                self.templates.clear()
            if len(key[0]) <= _MAX_TEMPLATE_BYTES:
                self.templates[key] = found
        return found

    def decode_template(
        self, op: pb.OpDef, inputs: int, absent: tuple[int, ...]
    ) -> _Template:
        refuse_unknown_fields(op)
        if not op.type:
            raise GeError("it has no type")
        attributes = self.values.attributes(op.attr)
        fields = decode_fields(op, schema.NODE_FIELDS)
        input_descs = list(map(self.values.descriptor, op.input_desc[:]))
        outputs = list(map(self.values.descriptor, op.output_desc[:]))

        # GE gives each Data one absent input, described like its output.
        implied = int(op.type == Data.__name__)
        if implied and inputs == len(absent) == 1 and input_descs == outputs:
            count, absent, input_descs = 0, (), []
        else:
            count = max(inputs, len(input_descs), implied)
            if inputs < count:
                fields[schema.LISTED_INPUTS] = to_attribute(inputs)
                absent += tuple(range(inputs, count))
            if len(input_descs) < count:
                fields[schema.DESCRIBED_INPUTS] = to_attribute(len(input_descs))

        properties: dict[str, Attribute] = {}
        cls = node_class(op.type, count, absent, len(outputs), attributes)
        if cls is Op:
            properties["type"] = StringAttr(op.type)
        if absent:
            properties["absent"] = AbsentInputs(absent)
        types = [desc.type for desc in outputs]
        if recorded := Ports.for_descriptors(outputs, types):
            properties["outputs"] = recorded
        if fields:
            properties["fields"] = DictionaryAttr(fields)
        return _Template(cls, types, properties, attributes, count, input_descs)

    def connect(self, part: _Unconnected, nodes: dict[str, Node]) -> None:
        node, inputs, control_inputs, input_descs = part
        if not (inputs or control_inputs):
            return
        values = [edge and self.output(edge, node, nodes) for edge in inputs]
        operands = list(filter(None, values))
        for name in control_inputs:
            operands.append(self.find(name, node, nodes).ensure_control())
        node.operands = operands
        types = [value and value.type for value in values]
        if recorded := Ports.for_descriptors(input_descs, types):
            node.properties["inputs"] = recorded

    def find(self, name: str, reader: Node, nodes: dict[str, Node]) -> Node:
        if name not in nodes:
            hint = did_you_mean(name, nodes)
            problem = f"its input {quote(name)} is not a node of the graph{hint}"
            raise self.error(reader.node_name, problem)
        return nodes[name]

    def output(self, edge: _Edge, reader: Node, nodes: dict[str, Node]) -> SSAValue:
        name, port = edge
        source = self.find(name, reader, nodes)
        if port >= (count := source.output_count):
            raise self.error(
                reader.node_name,
                f"it reads port {port} of {quote(name)}, which is "
                f"out of range: that node has {counted(count, 'output')}",
            )
        return source.results[port]


def _split_edges(op: pb.OpDef) -> tuple[list[_Edge | None], list[str]]:
    inputs: list[_Edge | None] = []
    control_inputs: list[str] = []
    for text in op.input[:]:
        # Node names may hold colons themselves.
        name, colon, port = text.rpartition(":")
        if not text:
            inputs.append(None)
        elif colon and port == "-1":
            control_inputs.append(name)
        elif colon and port.isascii() and port.isdigit() and len(port) < 19:
            inputs.append((name, int(port)))
        else:
            raise GeError(
                f"its input {quote(text)} is not a node's name, a colon and a port "
                "(from 0, or -1 for a control edge)"
            )
    return inputs, control_inputs
