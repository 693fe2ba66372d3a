"""Converts the nodes of a TensorFlow graph or function. Shapes are inferred later."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from xdsl.ir import SSAValue

from xdsl_ge.analysis.interface import output_at
from xdsl_ge.analysis.order import topological_sort
from xdsl_ge.analysis.shapes.rules import apply_rule
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted, printable, quote
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.marks import OUTPUT_COUNTS
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.dialects.ge.syntax.binding import bind_in_order, gives_outputs
from xdsl_ge.dialects.ge.tensor_info import Dims, dynamic_dims, require
from xdsl_ge.dialects.limits import BYTES_PER_EXPANDED_NODE, MAX_EXPANDED_NODES
from xdsl_ge.formats.conversion import require_depth, require_size
from xdsl_ge.formats.files import HOW_TO_FREEZE
from xdsl_ge.formats.tensorflow import ops, reading
from xdsl_ge.formats.tensorflow.reading import Node, Tensor, read_nodes
from xdsl_ge.formats.tensorflow.schema import ELEMENT_TYPES
from xdsl_ge.transforms.rewriting.names import Names
from xdsl_ge.transforms.rewriting.nodes import UNKNOWN, make_node, port_problem

_VARIABLES = "Variable", "VariableV2", "VarHandleOp"
_SUBGRAPHS = "then_branch", "else_branch", "branches", "cond", "body", "f"
_OUTPUT_TYPES = "Tout", "output_types", "component_types", "out_type", "dtype"
_MAX_OUTPUTS = 2**16
_UNDEFINED = ge.DataType.UNDEFINED
_Readers = dict[Tensor, list[tuple[Node, int]]]


class Model:
    """What the graph and the copies of its functions share."""

    def __init__(self, proto: Any) -> None:
        self.functions = {f.signature.name: f for f in proto.library.function}
        self.decoder = reading.Decoder()
        self.refusals: list[tuple[str, str]] = []
        self.carried: set[str] = set()
        self.graph_names = {"main"}
        self.scalars_are_unranked = proto.versions.producer < 22
        """Until then, a Placeholder's `shape {}` meant any shape."""
        self._sizes: dict[str, int] = {}
        self._spare_outputs = MAX_EXPANDED_NODES

    def calls_of(self, node: Node) -> list[tuple[str, Any]]:
        """The role and the `func` of each subgraph. An op may itself be a function."""
        if node.op in self.functions:
            return [("f", None)]
        return [
            (key, function)
            for key in _SUBGRAPHS
            if (x := node.attributes.get(key)) is not None
            for function in ([x.func] if x.HasField("func") else x.list.func)
        ]

    def size_of_calls(self, nodes: Iterable[Node], depth: int = 1) -> int:
        """How many nodes they stand for, found before any copy is made."""
        total = 0
        for node in nodes:
            for _, called in self.calls_of(node):
                require_depth(depth)
                name = node.op if called is None else called.name
                if name in self.functions and name not in self._sizes:
                    function = self.functions[name]
                    inner = read_nodes(function.node_def).values()
                    self._sizes[name] = (
                        len(inner)
                        + len(function.signature.input_arg)
                        + function.ByteSize() // BYTES_PER_EXPANDED_NODE
                        + self.size_of_calls(inner, depth + 1)
                    )
                total += 1 + self._sizes.get(name, 0)
        return total

    def allow_outputs(self, count: int) -> int:
        """A number in the file can ask for any amount of them."""
        require(0 <= count <= _MAX_OUTPUTS, f"it cannot have {count} outputs")
        self._spare_outputs -= max(count - 8, 0)
        if self._spare_outputs < 0:
            limit = MAX_EXPANDED_NODES
            raise GeError(f"its nodes' lists of outputs are over the limit of {limit}")
        return count


class Scope:
    """One graph: the model's own, or a copy of a function for one call."""

    def __init__(
        self, model: Model, name: str, nodes: dict[str, Node], depth: int = 0
    ) -> None:
        self.model, self.nodes, self.depth = model, nodes, depth
        self.graph = ge.Graph(name)
        self.built: dict[str, ge.Node] = {}
        self.cuts: Mapping[str, Dims] = {}
        """The nodes that are inputs, whatever their op, with their shapes."""
        self._results: Sequence[Tensor] = ()
        # Nodes are made before their edges, since loops have cycles.
        self._loose_end = ge.Data("", [], [UNKNOWN]).y

    def convert(self, results: Sequence[Tensor], targets: Iterable[str]) -> None:
        """Builds the targets, the results, and what they need."""
        self._results = results
        for node in self.nodes.values():
            used = ops.used_inputs(node.op, len(node.inputs))
            node.inputs = [node.inputs[port] for port in used]
        order = self._in_order([*(tensor.node for tensor in results), *targets])
        if not self.depth:
            require_size(self.model.size_of_calls(order))
        if variables := [n.name for n in order if self._is_variable(n)]:
            raise GeError(
                f"the graph is not frozen: it has {counted(len(variables), 'variable')}"
                f", such as {quote(variables[0])}, without weights; {HOW_TO_FREEZE}"
            )
        for node in order:
            try:
                self.built[node.name] = self._build(node)
            except ge.OpError as reason:
                self._refuse(node, reason)
        self.graph.block.add_ops(self.built.values())
        for node in order:
            if not self.model.refusals and node.name not in self.cuts:
                try:
                    self._connect(node)
                except ge.OpError as reason:
                    self._refuse(node, reason)

    def finish(self, results: Sequence[SSAValue], awaited: Iterable[str]) -> ge.Node:
        after = [self.built[name] for name in awaited]
        name = Names().fresh(self.graph, "NetOutput")
        self.graph.block.add_op(output := ge.NetOutput(name, results, after=after))
        return output

    def _refuse(self, node: Node, reason: Exception) -> None:
        self.model.refusals.append((printable(f"{node.op}: {reason}"), node.name))

    def _is_variable(self, node: Node) -> bool:
        """A function of TensorFlow 2 is given a handle to each of its variables."""
        dtype = node.attributes.get("dtype") if node.op == "Placeholder" else None
        is_handle = dtype and ELEMENT_TYPES.get(dtype.type) is ge.DataType.RESOURCE
        return node.name not in self.cuts and (node.op in _VARIABLES or bool(is_handle))

    def _in_order(self, ends: list[str]) -> list[Node]:
        nodes = self.nodes

        def sources(name: str) -> list[str]:
            if name not in nodes:
                raise GeError(f"{self.graph.describe()} has no node {quote(name)}")
            found = [] if name in self.cuts else nodes[name].sources
            if lost := [source for source in found if source not in nodes]:
                problem = f"reads {quote(lost[0])}, but there is no such node"
                raise GeError(f"node {quote(name)} {problem}")
            return found

        needed = reached(ends, sources)
        kept = [node for name, node in nodes.items() if name in needed]
        # A loop's back edges do not count.
        numbers = {
            n.name: i for i, n in enumerate(kept) if not n.op.endswith("NextIteration")
        }
        order, cycles = topological_sort(
            [[numbers[s] for s in sources(n.name) if s in numbers] for n in kept]
        )
        if cycles:
            names = " -> ".join(quote(kept[i].name) for i in cycles[0][:8])
            raise GeError(f"the graph has a cycle without a NextIteration: {names}")
        return [kept[i] for i in order]

    # Edges

    def value(self, tensor: Tensor) -> SSAValue:
        node, index = self.built[tensor.node], tensor.index
        if tensor.node in self.cuts and index:
            raise GeError(f"its output {index} is read, but only 0 is given", node)
        ports = node.signature.outputs
        if tensor.port in ports.names and ports.most:
            index += ports.names.index(tensor.port)
        elif tensor.port and (ports.most or 0) > 1:
            if tensor.port not in ops.PORT_NUMBERS:
                raise GeError(f"it has no output {quote(tensor.port)}", node)
            index += ops.PORT_NUMBERS[tensor.port]
        return output_at(node, index)

    def _connect(self, node: Node) -> None:
        built = self.built[node.name]
        inputs = node.inputs[: len(built.inputs)]
        built.operands = [self.value(tensor) for tensor in inputs]
        for name in node.after:
            built.wait_for(self.built[name])
        if isinstance(built, ge.Layer):
            ops.name_axes(built)

    @cached_property
    def _readers(self) -> dict[str, _Readers]:
        """By node, the outputs that are used, each with the inputs that read it."""
        found: dict[str, _Readers] = {name: {} for name in self.nodes}
        for tensor in self._results:
            found[tensor.node][tensor] = []
        for reader in self.nodes.values():
            for port, tensor in enumerate(reader.inputs):
                readers = found.get(tensor.node, {}).setdefault(tensor, [])
                readers.append((reader, port))
        return found

    # Nodes

    def _attribute(self, node: Node, key: str) -> Any:
        value = node.attributes.get(key)
        return None if value is None else self.model.decoder.value(value)

    def _attributes(self, node: Node) -> dict[str, Any]:
        """Those with an underscore are notes of TensorFlow's own passes."""
        keys = (key for key in sorted(node.attributes) if not key.startswith("_"))
        return {key: self._attribute(node, key) for key in keys}

    def _build(self, node: Node) -> ge.Node:
        op = ge.NODE_CLASSES.get(ops.GE_TYPES.get(node.op, ""))
        if node.name in self.cuts or op is ge.Data:
            return self._input(node)
        if node.op == "_Arg" and self.depth:
            return ge.Data(node.name, [], [UNKNOWN], node.attributes)
        if node.op in self.model.functions or (op and issubclass(op, ge.Call)):
            return self._call(node)
        return self._known_op(node) if op else self._carry(node)

    def _known_op(self, node: Node) -> ge.Node:
        given, count = self._attributes(node), len(node.inputs)
        if node.op == "MaxPoolV2" and count == 3:
            given["ksize"], given["strides"] = map(self._constant, node.inputs[1:])
            count = 1
        op_type, attributes = ops.convert(node.op, given)
        # In training, the running statistics are read only to be updated.
        is_training = op_type == "BatchNorm" and given.get("is_training", True)
        if is_training and given.get("exponential_avg_factor", 1) == 1:
            count = min(count, 3)
        declared = ge.NODE_CLASSES[op_type].declared_signature()
        outputs: Any = declared.outputs.most
        if op_type == "Const":
            value = attributes.get("value")
            require(isinstance(value, ge.Weights), "it has no value")
            outputs = [cast(ge.Weights, value).desc]
        elif op_type == "ConcatOffset":
            outputs = max(count - 1, 0)
        for key in declared.attributes.keys() & OUTPUT_COUNTS:
            require(type(attributes.get(key)) is int, f"it needs the integer {key}")
            self.model.allow_outputs(attributes[key])
        inputs = [self._loose_end] * count
        built = make_node(op_type, node.name, inputs, outputs, attributes)
        if problem := port_problem(built):
            raise ge.OpError(problem)
        return built

    def _constant(self, tensor: Tensor) -> tuple[Any, ...]:
        source = self.built.get(tensor.node)
        weights = source.weights if isinstance(source, ge.Const) else None
        is_small = weights and weights.desc.dtype.is_integer and weights.byte_count < 99
        require(is_small, f"{quote(tensor.node)} must be a constant list of sizes")
        return tuple(cast(ge.Weights, weights).to_numpy().ravel().tolist())

    def _input(self, node: Node) -> ge.Node:
        is_declared = node.op.startswith("Placeholder")
        require(node.name in self.cuts or not node.inputs, "it takes no inputs")
        require(not self.depth, "a function has arguments in its place")
        dtype = self._attribute(node, "dtype") if is_declared else None
        dtype = dtype or self._type_of(node, Tensor(node.name))
        is_typed = isinstance(dtype, ge.DataType) and dtype is not _UNDEFINED
        require(is_typed, "nothing tells its element type")
        stated = node.attributes.get("shape") if is_declared else None
        shape = UNRANKED
        if stated is not None and stated.HasField("shape"):
            shape = self._attribute(node, "shape")
            if not shape and self.model.scalars_are_unranked:
                shape = UNRANKED
        # A shape that does not fit is reported later, by `apply_input_shapes`.
        given = self.cuts.get(node.name, shape)
        shape = given if shape == UNRANKED or len(shape) == len(given) else shape
        format = ge.Format(self._image_format if len(shape) == 4 else "ND")
        return ge.Data(node.name, [], [ge.Descriptor.plain(dtype, shape, format)])

    @cached_property
    def _image_format(self) -> str:
        """atc's default, unless some layer of the model has its channels first."""
        stated = (node.attributes.get("data_format") for node in self.nodes.values())
        return "ND" if any(x and x.s == b"NCHW" for x in stated) else "NHWC"

    def _type_of(self, node: Node, output: Tensor) -> ge.DataType:
        """A GraphDef stores no outputs' types, but the ops on both sides may tell."""
        stated: list[tuple[Node, str]] = []
        readers = self._readers[node.name].get(output, [])
        for reader, port in readers:
            if _is_data_port(reader, port):
                stated += ((reader, key) for key in ("T", "SrcT", "Tparams"))
        stated += ((node, key) for key in _OUTPUT_TYPES)
        if node.op in ops.GE_TYPES:
            with suppress(ge.OpError):
                built = self._known_op(node)
                found = apply_rule(built, [ge.TensorInfo()] * len(built.inputs), None)
                if found.outputs and found.outputs[0].dtype is not _UNDEFINED:
                    return found.outputs[0].dtype
        # Of an op that we do not know this is a guess, which no reader may trip over.
        if node.op in ops.GE_TYPES or all(r.op not in ops.GE_TYPES for r, _ in readers):
            stated.append((node, "T"))
        for owner, key in stated:
            if (value := owner.attributes.get(key)) is None:
                continue
            listed = value.list.type
            code = listed[output.index] if output.index < len(listed) else value.type
            if code:
                return reading.element_type(code)
        return _UNDEFINED

    def _carry(self, node: Node) -> ge.Node:
        """An op that we do not know becomes an open op, as a plugin would make it."""
        require(not self.model.calls_of(node), "its functions are not supported")
        # Under its bare name it would be taken for our op of that name.
        op_type = f"tensorflow::{node.op}" if node.op in ge.NODE_CLASSES else node.op
        attributes, signature = self._attributes(node), registered_signature(op_type)
        names = signature.outputs.names if signature else ()
        read = self._readers[node.name]
        ports = {tensor.port for tensor in read}
        require(len(ports) < 2 or ports <= {*names}, "its outputs' order is unknown")
        shapes = self._attribute(node, "_output_shapes")
        shapes = cast("tuple[Any, ...]", shapes) if type(shapes) is tuple else ()
        count = max(
            signature.outputs.least if signature else 1,
            len(shapes),
            *(tensor.index + 1 for tensor in read),
        )
        outputs = [UNKNOWN] * self.model.allow_outputs(count)
        for tensor in read or [Tensor(node.name)][:count]:
            index = tensor.index
            if len(ports) > 1 or (tensor.port in names and len(names) > 1):
                continue  # In a function, the index counts within the port.
            is_ranked = index < len(shapes) and type(shapes[index]) is tuple
            shape = shapes[index] if is_ranked else UNRANKED
            if shape != UNRANKED and (self.cuts or self.depth):
                # The recorded sizes may be those for other inputs.
                shape = dynamic_dims(len(shape))
            outputs[index] = ge.Descriptor.plain(self._type_of(node, tensor), shape)
        if op_type not in self.model.carried:
            self.model.carried.add(op_type)
            Reporter().warning(
                None,
                f"node {quote(node.name)}: the op {quote(node.op)} is carried as an "
                "open op, which cannot run here",
            )
        inputs = [self._loose_end] * len(node.inputs)
        return ge.build_node(op_type, node.name, inputs, outputs, attributes)

    # Functions

    def _call(self, node: Node) -> ge.Node:
        is_direct = node.op in self.model.functions
        op = ge.PartitionedCall if is_direct else ge.NODE_CLASSES[node.op]
        calls = self.model.calls_of(node)
        roles = [role for role, _ in calls]
        if issubclass(op, ge.Case):
            wanted = ["branches"] * max(len(roles), 1)
        elif issubclass(op, ge.If):
            wanted = ["then_branch", "else_branch"]
        else:
            wanted = ["cond", "body"] if issubclass(op, ge.While) else ["f"]
        require(roles == wanted, f"it needs the functions {' and '.join(wanted)}")
        first = op.declared_signature().inputs.least
        graphs = [self._function(node, role, called, first) for role, called in calls]
        inputs = [self._loose_end] * len(node.inputs)
        if self.model.refusals:
            return ge.NoOp(node.name)
        results = [cast(ge.NetOutput, graph.net_output) for graph in graphs]
        counts = [len(output.inputs) for output in results]
        expected = [1, len(inputs)] if roles[0] == "cond" else counts[:1] * len(counts)
        require(counts == expected, f"its functions give {counts} results")
        for position, output in enumerate(results):
            if gives_outputs(op, position):
                bind_in_order(output)
        return op(node.name, inputs, [UNKNOWN] * counts[-1], subgraphs=graphs)

    def _function(self, call: Node, role: str, called: Any, first: int) -> ge.Graph:
        """`first` is the number of the call's inputs that are not arguments."""
        require_depth(self.depth + 1)
        name = call.op if called is None else called.name
        if (function := self.model.functions.get(name)) is None:
            raise ge.OpError(f"the file lacks the function {quote(name)}")
        arguments = function.signature.input_arg
        require(
            len(arguments) == len(call.inputs) - first,
            f"{quote(name)} takes {counted(len(arguments), 'argument')}",
        )
        bound = {a.key: a.value for a in called.attr} if called else call.attributes
        nodes: dict[str, Node] = {}
        for index, argument in enumerate(arguments):
            marks = {"index": index, PARENT_INDEX: index + first}
            nodes[argument.name] = Node(argument.name, "_Arg", [], [], marks)
        kept, body = list(nodes), read_nodes(function.node_def, bound)
        nodes |= body
        require(len(nodes) == len(arguments) + len(body), "a name is given twice")
        require(all(n.op != "_Arg" for n in body.values()), "its function has an _Arg")
        # GE finds a subgraph by its name, among all of the model's.
        taken, title = self.model.graph_names, f"{call.name}/{role}"
        while title in taken:
            title = f"{title}_{len(taken)}"
        taken.add(title)

        returned = {entry.key: entry.value for entry in function.ret}
        outputs = [argument.name for argument in function.signature.output_arg]
        require(returned.keys() >= {*outputs}, f"{quote(name)} lacks a result")
        results = [reading.tensor_named(returned[output]) for output in outputs]
        awaited = [entry.value for entry in function.control_ret]
        scope = Scope(self.model, title, nodes, self.depth + 1)
        scope.convert(results, [*kept, *awaited])
        if not self.model.refusals:
            scope.finish(list(map(scope.value, results)), sorted(set(awaited)))
        return scope.graph


def _is_data_port(reader: Node, port: int) -> bool:
    """Whether the input has the type that the node's `T` gives."""
    if (op := ge.NODE_CLASSES.get(ops.GE_TYPES.get(reader.op, ""))) is None:
        return False
    ports = op.declared_signature().inputs.expand(len(reader.inputs))
    return port < len(ports) and ports[port].role is PortRole.DATA
