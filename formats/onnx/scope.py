"""Converts the nodes of an ONNX graph or function, and keeps track of its names."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

import onnx
from onnx import NodeProto

from xdsl_ge.analysis.shapes.infos import Known
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, quote
from xdsl_ge.dialects.ge.marks import ONNX_OP
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.dialects.ge.tensor_info import dynamic_dims
from xdsl_ge.formats.conversion import require_depth
from xdsl_ge.formats.onnx import nodes
from xdsl_ge.formats.onnx.converter import CONVERTERS, OnnxOp, converter_key
from xdsl_ge.formats.onnx.functions import Functions, bound, standard_body
from xdsl_ge.formats.onnx.graph import GrowingGraph
from xdsl_ge.formats.onnx.reading import Unsupported, read_tensor, tensor_info
from xdsl_ge.formats.onnx.records import as_record, record_op, with_weights
from xdsl_ge.formats.onnx.values import Value, Values

_UNKNOWN = ge.TensorInfo(ge.DataType.FLOAT)


@dataclass
class Import:
    """What all scopes of one model share."""

    path: str
    functions: Functions
    expanded: Sequence[str] = ()
    """The nodes that are not to come back as they were."""
    refusals: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    """Each a reason, and the node or tensor that it concerns."""
    loop_states: dict[Hashable, list[ge.TensorInfo]] = field(default_factory=lambda: {})
    """For each loop so far, what holds of its variables in any iteration."""
    custom_ops: set[str] = field(default_factory=set[str])
    tensors: dict[str, str] = field(default_factory=dict[str, str])
    """Their names by `NODE:PORT`, and "" where two subgraphs disagree."""
    is_resized: bool = False
    """Whether an input was given other sizes, so that all declared ones are stale."""
    is_misfit: bool = False
    """Whether the first refusal is the model's fault, and no limit of ours."""

    def refuse(self, what: str, name: str, reason: object) -> None:
        self.is_misfit |= type(reason) is ge.OpError and not self.refusals
        self.refusals.append((f"{what}: {reason}", name))


@dataclass
class Scope:
    """The tensors that a graph's or a function's nodes can name."""

    model: Import
    graph: GrowingGraph
    opsets: Mapping[str, int]
    values: dict[str, Value | None] = field(default_factory=lambda: {})
    outer: Callable[[str], Value | None] | None = None
    """Finds a name of an enclosing graph, and brings its value into this one."""
    arguments: Mapping[str, onnx.AttributeProto] = field(default_factory=lambda: {})
    """In a function's body, the attributes of the call."""
    caller: str | None = None
    """In a function's body, the name of the call."""
    depth: int = 0
    declared: Mapping[str, onnx.TypeProto] = field(default_factory=lambda: {})

    def nested(self, **changes: Any) -> Scope:
        require_depth(self.depth + 1)
        return replace(self, depth=self.depth + 1, declared={}, **changes)

    def find(self, name: str) -> Value | None:
        if name in self.values or not name:
            return self.values.get(name)
        if self.outer is None:
            raise GeError(f"nothing gives the tensor {quote(name)}")
        value = self.values[name] = self.outer(name)
        return value

    def stand_in(self, info: ge.TensorInfo = _UNKNOWN) -> Value:
        """Takes the place of a refused value, so that later nodes are checked too."""
        (value,) = self.graph.add_declared("Refused", [], [info])
        self.graph.shapes.known[value.ssa] = Known(info, follows_fault=True)
        return value

    def convert_graph(self, proto: onnx.GraphProto) -> list[Value]:
        """Gives the graph's outputs. Its inputs must be in `values` already."""
        described = *proto.input, *proto.value_info, *proto.output
        self.declared = {value.name: value.type for value in described}
        if self.caller is None:
            self.graph.reserve(node.name for node in proto.node if node.name)
        for tensor in proto.initializer:
            if tensor.name not in self.values:
                self.values[tensor.name] = self.initializer(tensor)
        for sparse in proto.sparse_initializer:
            name = sparse.values.name
            self.model.refuse("initializer", name, "sparse tensors are not supported")
            self.values[name] = self.stand_in()
        self._convert_nodes(proto.node)
        self._note_tensors(proto)
        return [self.find(output.name) or self.stand_in() for output in proto.output]

    def _note_tensors(self, proto: onnx.GraphProto) -> None:
        names = [x.name for x in proto.input]
        names += (y for node in proto.node for y in node.output)
        found: dict[str, str] = {}
        for name in names:
            if (x := self.values.get(name)) and x.is_placed:
                node = ge.producer(x.ssa)
                found.setdefault(f"{node.node_name}:{node.results.index(x.ssa)}", name)
            elif x and x.name:
                found.setdefault(f"{x.name}:0", name)
        for key, name in found.items():
            if self.model.tensors.setdefault(key, name) != name:
                self.model.tensors[key] = ""

    def initializer(self, tensor: onnx.TensorProto) -> Value:
        try:
            array = read_tensor(tensor, self.model.path)
        except Unsupported as reason:
            self.model.refuse("initializer", tensor.name, reason)
            return self.stand_in()
        return self.graph.constant(array, name=tensor.name)

    def _convert_nodes(self, protos: Sequence[NodeProto]) -> None:
        for proto in nodes.in_order(protos):
            node = bound(proto, self.arguments)
            name = nodes.name_of(node)
            if self.caller is not None:
                name = f"{self.caller}/{name}"
                self.model.functions.spend(node)
            try:
                inputs = [self.find(each) for each in node.input]
            except GeError as error:
                raise GeError(f"node {quote(name)}: {error}") from None
            if twice := next((n for n in node.output if n in self.values), None):
                raise GeError(f"the tensor {quote(twice)} is given twice")
            while inputs and inputs[-1] is None:
                inputs.pop()
            results = self._convert_or_refuse(node, name, inputs)
            self.values.update(zip(node.output, results, strict=False))
            self.values.pop("", None)  # The name of an output that is left out.

    def _convert_or_refuse(self, node: NodeProto, name: str, inputs: Values) -> Values:
        self.graph.prefix, last = name, self.graph.graph.block.last_op
        try:
            results = self._convert_ranked(node, inputs)
            for port, output in enumerate(node.output):
                if output and (port >= len(results) or results[port] is None):
                    raise Unsupported(f"its output {port} is not supported")
        except (Unsupported, ge.NotKnown, ge.OpError) as reason:
            lost = next(filter(self.graph.follows_fault, filter(None, inputs)), None)
            # What is unknown or does not fit may only follow from a node that failed.
            if lost is None or isinstance(reason, Unsupported):
                self.model.refuse(node.op_type, name, reason)
            elif not self.model.refusals:
                return [lost] * len(node.output)
            return [self.stand_in(self._declared(n, inputs)) for n in node.output]
        self._settle_types(node, results)
        is_plain = node.op_type != "Constant" and not nodes.subgraphs_of(node)
        # onnxruntime runs this op without the epsilon that opset 29 gave it.
        if node.op_type == "MeanVarianceNormalization":
            is_plain = self.opsets.get("", 0) < 29
        if is_plain and self._is_standard(node) and name not in self.model.expanded:
            record_op(self.graph, node, self._attributes(node), inputs, results, last)
        # atc's own parser makes several ops of a Gemm, which each round.
        if node.op_type != "Gemm" and not self.model.functions.called_by(node):
            self.graph.mark_steps(results, last)
        if result := next(filter(None, results), None):
            self.graph.name_result(result, name, last, self.caller is None)
        return results

    def _is_standard(self, node: NodeProto) -> bool:
        is_own = not nodes.domain_of(node.domain) and onnx.defs.has(node.op_type)
        return is_own and not self.model.functions.called_by(node)

    def _settle_types(self, node: NodeProto, results: Values) -> None:
        """After a custom op, only the model can tell the element types."""
        for name, y in zip(node.output, results, strict=False):
            if y and y.dtype is ge.DataType.UNDEFINED:
                y.info = y.info._replace(dtype=self._declared(name).dtype)
                known = self.graph.shapes.known
                known[y.ssa] = known[y.ssa]._replace(info=y.info)

    def _convert_ranked(self, node: NodeProto, inputs: Values) -> Values:
        """What a model says of its tensors may be stale, so that is the last resort."""
        try:
            return self.convert(node, inputs)
        except ge.NotKnown:
            pairs = zip(node.input, inputs, strict=False)
            ranked = [x and self._with_declared_rank(name, x) for name, x in pairs]
            if ranked == list(inputs):
                raise
            return self.convert(node, ranked)

    def _with_declared_rank(self, name: str, x: Value) -> Value:
        shape = self._declared(name).shape
        return x.with_rank(len(shape)) if x.shape is None and shape is not None else x

    def convert(self, node: NodeProto, inputs: Values) -> Values:
        domain = nodes.domain_of(node.domain)
        if function := self.model.functions.called_by(node):
            return self._inline(function, node, inputs)
        if domain.startswith("ai.onnx."):
            raise Unsupported(f"the domain {quote(domain)} is not supported")
        if domain and converter_key(node) in CONVERTERS:
            op = OnnxOp(cast(Any, self), node, self.opsets.get(domain, 1))
            op.check_inputs(inputs)
            return op.convert(inputs, self._attributes(node))
        if not self._is_standard(node):
            return self._carry(node, inputs)
        if (opset := self.opsets.get("")) is None:
            raise Unsupported("the model names no opset for ONNX's own ops")
        nodes.check_against_schema(node, opset)
        inputs = _with_guessed_types(nodes.schema_of(node.op_type, opset), inputs)
        if node.op_type not in CONVERTERS:
            return self.expand(node, inputs)
        op = OnnxOp(cast(Any, self), node, opset)
        return op.convert(inputs, self._attributes(node))

    def _attributes(self, node: NodeProto) -> dict[str, Any]:
        path = self.model.path
        return {a.name: nodes.attribute_value(a, path) for a in node.attribute}

    def expand(self, node: NodeProto, inputs: Values) -> Values:
        infos = [value and value.info for value in inputs]
        infos += [None] * (len(node.input) - len(infos))
        body = standard_body(node, self.opsets[""], infos)
        return self._inline(body, node, inputs)

    def _inline(
        self, function: onnx.FunctionProto, call: NodeProto, inputs: Values
    ) -> Values:
        values: dict[str, Value | None] = dict.fromkeys(function.input)
        values.update(zip(function.input, inputs, strict=False))
        body = self.nested(
            opsets={**self.opsets, **nodes.opsets_of(function)},
            values=values,
            outer=None,
            arguments={a.name: a for a in (*function.attribute_proto, *call.attribute)},
            caller=self.graph.prefix,
        )
        body._convert_nodes(function.node)
        return [body.values.get(name) for name in function.output]

    def _declared(self, name: str, inputs: Values = ()) -> ge.TensorInfo:
        """What the model says of a tensor, or else its node's first element type."""
        with suppress(KeyError, Unsupported):
            info = tensor_info(self.declared[name])
            if self.model.is_resized and info.shape:
                return info._replace(shape=dynamic_dims(info.rank))
            return info
        return next((ge.TensorInfo(x.dtype) for x in inputs if x), ge.TensorInfo())

    def _carry(self, node: NodeProto, inputs: Values) -> list[Value]:
        """An op that ONNX lacks becomes an open op, as a plugin would make it."""
        if nodes.subgraphs_of(node):
            raise Unsupported("a custom op with subgraphs is not supported")
        # Under its bare name it would be taken for GE's op of that name.
        op_type = node.op_type
        if op_type in ge.NODE_CLASSES or registered_signature(op_type):
            op_type = f"{node.domain or 'ai.onnx'}::{op_type}"
        attributes = with_weights(self._attributes(node))
        # These would pass for GE's notes to itself.
        hidden = {key: True for key in attributes if key.startswith("_")}
        record = {"_domain": nodes.domain_of(node.domain), **hidden}
        attributes[ONNX_OP] = as_record(op_type, record)
        outputs = [self._declared(name) for name in node.output]
        if op_type not in self.model.custom_ops:
            self.model.custom_ops.add(op_type)
            domain = f"of the custom domain {quote(node.domain)}"
            Reporter().warning(
                None,
                f"node {quote(self.graph.prefix)}: {quote(node.op_type)} "
                f"{domain if node.domain else 'is no op of ONNX and'} is carried as an "
                "open op, which cannot run here, and which atc needs a plugin for",
            )
        return self.graph.add_declared(op_type, inputs, outputs, attributes)


def _with_guessed_types(schema: onnx.defs.OpSchema, inputs: Values) -> Values:
    """
    A converter is told that an input of unknown type is like those that it must match,
    or else a float. The graph is not, so no pass can rest on the guess.
    """
    if not any(x and x.dtype is ge.DataType.UNDEFINED for x in inputs):
        return inputs
    pairs = list(zip(nodes.type_variables(schema), inputs, strict=False))
    known = {v: x.dtype for v, x in pairs if x and x.dtype is not ge.DataType.UNDEFINED}
    return [
        Value(x.graph, x.info._replace(dtype=known.get(v, _UNKNOWN.dtype)), x.ssa)
        if x and x.dtype is ge.DataType.UNDEFINED
        else x
        for v, x in pairs
    ]
