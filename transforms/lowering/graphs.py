"""
Lowers a graph, with its branches, loops and calls, to one `func.func`.

Without variables, the order of nodes does not show in the results, so control edges
are dropped. The graph is only read. A node that cannot be lowered is noted and the walk
goes on, so that one error can list all that is in the way.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from xdsl.dialects import builtin, func
from xdsl.ir import Block, Region, SSAValue

from xdsl_ge.analysis import subgraphs
from xdsl_ge.analysis.interface import model_inputs, model_results
from xdsl_ge.analysis.naming import types_of
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.shapes.inference import taken_branch
from xdsl_ge.analysis.shapes.infos import elements_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import to_array
from xdsl_ge.dialects.ge.effects import effects_of
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.interpreters.kernels.element_types import FLOATS
from xdsl_ge.interpreters.runner.evaluator import is_stripped
from xdsl_ge.transforms.lowering import nodes
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.branches import Branch, Tensors, choose, truth
from xdsl_ge.transforms.lowering.layouts import read_as
from xdsl_ge.transforms.lowering.nodes import AlwaysFails, DynamicShape
from xdsl_ge.transforms.lowering.tensors import Tensor

_DYNAMIC_INPUT = "the shapes of inputs are dynamic: {}, so give them with --input-shape"


class GraphLowering:
    def __init__(self) -> None:
        self._obstacles: dict[str, list[ge.Node]] = {}
        self._values: dict[SSAValue, Tensor | None] = {}
        self._returned: set[SSAValue] = set()
        self._failures: list[tuple[ge.Node, ge.OpError]] = []
        """The nodes of the current branch that fail whenever they run."""

    @property
    def obstacles(self) -> str:
        return "; ".join(
            reason.replace("{}", types_of(nodes), 1)
            for reason, nodes in self._obstacles.items()
        )

    def _note(self, node: ge.Node, reason: str | ge.OpError) -> None:
        """Records an obstacle. In a text, `{}` stands for the nodes that share it."""
        if isinstance(reason, DynamicShape):
            reason = "shapes depend on values at {}"
        text = reason if isinstance(reason, str) else f"at {{}}, {reason}"
        self._obstacles.setdefault(text, []).append(node)

    def function(self, root: ge.Graph, name: str) -> func.FuncOp | None:
        """The function, or None if there are obstacles."""
        block, inputs, results = Block(), model_inputs(root), model_results(root)
        self._returned = {result.value for result in results}
        with tn.emitting(block, root.location):
            for node in inputs:
                self._add_argument(block, node)
            self._lower_graph(root, ())
            returned = [
                self._read(*r.reader) if r.reader else self._values[r.value]
                for r in results
            ]
            for failure in self._failures:
                self._note(*failure)
            if self._obstacles:
                return None
            values = [y.value for y in returned if y]
            assert len(values) == len(results)
            tn.append(func.ReturnOp(*values))
        function = func.FuncOp(
            name,
            (block.arg_types, [value.type for value in values]),
            Region(block),
            arg_attrs=_names([node.node_name for node in inputs]),
            res_attrs=_names([result.name for result in results]),
        )
        function.location = root.location
        return function

    def _add_argument(self, block: Block, node: ge.Node) -> None:
        desc, self._values[node.results[0]] = node.output_desc(0), None
        if desc.element_count is None:
            return self._note(node, _DYNAMIC_INPUT)
        try:
            type = tn.tensor_type(desc.dtype, desc.shape)
        except ge.OpError as error:
            return self._note(node, error)
        value = block.insert_arg(type, len(block.args))
        value.location = _location_of(node)
        self._values[node.results[0]] = Tensor(desc.dtype, desc.shape, value)

    def _lower_graph(
        self, graph: ge.Graph, arguments: Tensors
    ) -> dict[int | None, Tensor | None]:
        """Gives a subgraph's results by the parent's output. A condition's is None."""
        for node in topological_order(graph):
            outputs: Tensors = ()
            try:
                with tn.emitting(location=_location_of(node)):
                    outputs = [
                        y and read_as(y, node.output_desc(port))
                        for port, y in enumerate(self._lower(node, arguments))
                    ]
            except AlwaysFails as error:
                self._failures.append((node, error))
            except ge.OpError as error:
                self._note(node, error)
            self._values.update(zip_longest(node.outputs, outputs))
        end = graph.holder and graph.net_output
        if not isinstance(end, ge.NetOutput):
            return {}
        ports = [port for port, _ in end.connected_inputs()]
        return {end.parent_index(port): self._read(end, port) for port in ports[::-1]}

    def _read(self, node: ge.Node, port: int) -> Tensor | None:
        if (value := node.input(port)) is None:
            return None
        is_back_edge = ge.producer(value).acts_as(ge.NextIteration)
        if value not in self._values and not is_back_edge:
            self._note(node, "the graph has a cycle through {}")
        try:
            return (x := self._values.get(value)) and read_as(x, node.input_desc(port))
        except ge.OpError as error:
            self._note(node, ge.OpError(f"input {port}: {error}"))
            return None

    def _lower(self, node: ge.Node, arguments: Tensors) -> Tensors:
        if reason := obstacle_of_kind(node):
            self._note(node, reason)
            for graph in node.subgraphs:
                self._lower_graph(graph, ())
            return _stand_ins(node)
        if isinstance(node, ge.Data):
            if node.graph.holder is None:
                return [self._values[node.y]]
            index = node.parent_index
            require(index is not None and node.parent_input, "it reads no input")
            return arguments[index or 0 :][:1]
        if isinstance(node, ge.Const) and (weights := node.weights) is not None:
            tn.element_type(weights.desc.dtype)
            tensor = tn.constant(to_array(weights))
            return [replace(tensor, elements=elements_of(weights))]
        if node.acts_as(ge.NetOutput) or not (node.output_count or node.regions):
            return ()
        inputs = [self._read(node, port) for port in range(len(node.inputs))]
        if node.acts_as(ge.Call):
            require(all(node.inputs), "an input is absent")
            lower = self._loop if node.acts_as(ge.While) else self._call
            return lower(node, inputs)
        if any(inputs[port] is None for port, _ in node.connected_inputs()):
            return _stand_ins(node)
        if node.acts_as(ge.Copy):
            return [x for x in inputs if x]
        return nodes.lower_node(node, inputs)

    # Calls and branches

    def _results(self, node: ge.Node, graph: ge.Graph, inputs: Tensors) -> Tensors:
        """What a subgraph gives for each output of its node. Unused ones are None."""
        found = self._lower_graph(graph, inputs)
        for port, value in enumerate(node.outputs):
            is_needed = value.uses or value in self._returned
            require(port in found or not is_needed, f"a subgraph lacks output {port}")
        return [
            (y := found.get(port)) and read_as(y, node.output_desc(port))
            for port in range(node.output_count)
        ]

    def _call(self, node: ge.Node, inputs: Tensors) -> Tensors:
        """A call is inlined, and so is a branch that is known to be taken."""
        graphs, selector = node.subgraphs, inputs[0] if inputs else None
        info = selector and ge.TensorInfo(
            selector.dtype, selector.shape, elements=selector.elements
        )
        require(len(graphs) > node.acts_as(ge.If), "it lacks a subgraph")
        taken = taken_branch(node, info) if len(graphs) > 1 else 0
        if taken is not None:
            return self._results(node, graphs[taken], inputs)
        branches = [self._branch(node, graph, inputs) for graph in graphs]
        if all(branch.failures for branch in branches):
            self._failures += [each for branch in branches for each in branch.failures]
            return ()
        require(inputs, "it has nothing to choose by")
        return choose(node, selector, branches) if selector else ()

    def _branch(self, node: ge.Node, graph: ge.Graph, inputs: Tensors) -> Branch:
        outer, self._failures, block = self._failures, [], Block()
        try:
            with tn.emitting(block):
                return Branch(block, self._results(node, graph, inputs), self._failures)
        finally:
            self._failures = outer

    # Loops

    def _loop(self, node: ge.Node, inputs: Tensors) -> Tensors:
        require(node.output_count <= len(inputs), "it has more outputs than inputs")
        (condition, body), state = node.subgraphs, list(inputs)
        # What the body hands back unchanged stays outside, and stays known if it is.
        changed = {port: x for port in _changed_ports(body) if (x := inputs[port])}

        def with_values(values: Sequence[SSAValue]) -> Tensors:
            tensors = tn.like_each([*changed.values()], values)
            for port, x in zip(changed, tensors, strict=True):
                state[port] = x
            return state

        def holds(values: Sequence[SSAValue]) -> SSAValue:
            found = self._lower_graph(condition, with_values(values))
            require(found, "its condition gives no result")
            first = [*found.values()][-1]
            return truth(first or tn.full((), 0, ge.DataType.BOOL))

        def step(values: Sequence[SSAValue]) -> Sequence[SSAValue]:
            found = self._lower_graph(body, with_values(values))
            return [_next_value(x, found[port] or x) for port, x in changed.items()]

        final = tn.repeat_while(holds, step, [x.value for x in changed.values()])
        return with_values(final)[: node.output_count]


def _changed_ports(body: ge.Graph) -> list[int]:
    """The ports of a loop whose value the body does not just hand back."""

    def is_handed_back(port: int, node: ge.Node, input: int) -> bool:
        while (value := node.input(input)) and not node.reshapes_input(input):
            node, input = ge.producer(value), 0
            if not node.acts_as(ge.Copy) or node.output_count > 1:
                return isinstance(node, ge.Data) and node.parent_index == port
        return False

    results = sorted(subgraphs.results_of(body).items())
    return [port for port, edge in results if not is_handed_back(port, *edge)]


def _next_value(before: Tensor, after: Tensor) -> SSAValue:
    if (after.dtype, after.shape) != (before.dtype, before.shape):
        raise DynamicShape
    return after.value


def _stand_ins(node: ge.Node) -> Tensors:
    """
    For the outputs of a node that is not lowered, so that its readers are still tried.
    Integers may be sizes, without whose values the readers would be blamed in error.
    """
    descs = node.output_descs
    return [
        tn.empty(desc.dtype, desc.shape)
        if desc.dtype in FLOATS and desc.shape and desc.element_count is not None
        else None
        for desc in descs
    ]


def _location_of(node: ge.Node) -> builtin.LocationAttr:
    """Its own, or else its name."""
    if isinstance(node.location, builtin.UnknownLoc):
        return builtin.NameLoc(_ascii(node.node_name), builtin.NoneAttr())
    return node.location


def _names(names: Sequence[str]) -> builtin.ArrayAttr[builtin.DictionaryAttr] | None:
    texts = map(builtin.StringAttr, names)
    found = [builtin.DictionaryAttr({"ge.name": text}) for text in texts]
    return builtin.ArrayAttr(found) if found else None


def _ascii(name: str) -> builtin.StringAttr:
    """xDSL cannot read a location whose name has other characters."""
    return builtin.StringAttr(name.encode("ascii", "backslashreplace").decode())


def obstacle_of_kind(node: ge.Node) -> str | None:
    """Why no such node can be lowered, whatever it reads. `{}` stands for the nodes."""
    has_state = node.acts_as(ge.Variable, ge.Assignment, ge.RefData)
    if has_state or effects_of(node).variables:
        return "a function has no variables: {}"
    if node.acts_as(ge.Branching, ge.AnyMerge, ge.LoopEdge):
        return "TensorFlow 1 control flow is not structured: {}"
    if is_stripped(node):
        return "the file has no weights for {}"
    is_known = (
        nodes.has_pattern(node)
        or node.acts_as(ge.Data, ge.Const, ge.NetOutput, ge.Call)
        or (node.acts_as(ge.Copy) and len(node.data_operands) == node.output_count)
        or (node.acts_as(ge.Signal, ge.StreamActive) and not node.output_count)
    )
    return None if is_known else "there is no pattern for {}"
