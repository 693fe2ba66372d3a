"""
The single steps of which `GraphRewriter` makes its edits. Each checks its arguments,
tells xDSL's rewriter, and takes time in the edges that it touches.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeVar, cast
from weakref import WeakSet

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from xdsl_ge.analysis.aliasing.sharing import Sharing
from xdsl_ge.analysis.aliasing.timing import Timing
from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.descriptor import ABSENT_INPUT
from xdsl_ge.dialects.ge.edges import is_control, users
from xdsl_ge.dialects.ge.marks import INNER_STEP, STREAM_LABEL
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.rewriting.names import Names

_T = TypeVar("_T")
_NodeT = TypeVar("_NodeT", bound=ge.Node)
_Inputs = list[tuple[SSAValue | None, ge.Descriptor]]


class GraphEditor:
    def __init__(self, stock: PatternRewriter | None = None) -> None:
        """`stock` is the rewriter that a walker gave to a pattern, if there is one."""
        self.stock = stock or PatternRewriter(InsertPoint.at_end(Block()))
        self.names = Names()
        self._added: set[ge.Node] = set()
        self._erased = WeakSet[ge.Node]()
        self._analyses: dict[object, Any] = {}

    @classmethod
    def over(cls, stock: PatternRewriter) -> Self:
        """The one for a walker's rewriter, which lasts for a sweep of the walker."""
        # xDSL gives a pattern no state, but an editor can be found as a listener.
        for handler in stock.operation_insertion_handler:
            if isinstance(editor := getattr(handler, "__self__", None), cls):
                return editor
        editor = cls(stock)
        stock.operation_insertion_handler.append(editor._note_name)
        return editor

    def _note_name(self, op: Operation) -> None:
        if isinstance(op, ge.Node):
            self.names.note(op)

    def analysis(self, make: Callable[..., _T], *args: object) -> _T:
        """The result of `make(*args)`, which is called once for this rewriter."""
        if (key := (make, args) if args else make) not in self._analyses:
            self._analyses[key] = make(*args)
        return self._analyses[key]

    @property
    def sharing(self) -> Sharing:
        return self.analysis(Sharing)

    @property
    def timing(self) -> Timing:
        return self.analysis(Timing)

    def forget_analyses(self) -> None:
        self._analyses.clear()

    def modified(self, node: ge.Node) -> None:
        """Tells the walker of a change that was made on the node itself."""
        self.stock.notify_op_modified(node)

    # Nodes

    def insert(
        self, node: _NodeT, at: ge.Node, *, after: bool = False, label: bool = True
    ) -> _NodeT:
        """
        Puts a finished node before or after `at`. It takes the location of `at`, and
        its stream label unless `label` is false. The name is the caller's concern.
        """
        graph = graph_of(at)
        if node.parent is not None:
            raise GeError("it is in a graph already", node)
        for value in node.data_operands:
            check_value(value, graph)
        self.adopt(node, at, label=label)
        place = InsertPoint.after(at) if after else InsertPoint.before(at)
        self.stock.insert(node, place)
        self.names.note(node)
        return node

    def adopt(self, node: ge.Node, origin: ge.Node, *, label: bool = True) -> None:
        """Takes a node that was inserted by other means as one of this rewriter's."""
        inherit(node, origin, label=label)
        self._added.add(node)

    def is_new(self, node: ge.Node) -> bool:
        """Whether it was added here, and nothing depends on it yet."""
        return node in self._added and not node.is_used

    def rename(self, node: ge.Node, name: str) -> str:
        """Gives the node `name`, or a numbered one if that is taken."""
        graph = graph_of(node)
        if not name:
            raise GeError("a node needs a name", node)
        if name != node.node_name:
            if node.node_name in graph.listed_names:
                raise GeError("the graph lists it by name, so it keeps that", node)
            node.node_name = self.names.fresh(graph, name)
            self.modified(node)
        return node.node_name

    def erase(self, *nodes: ge.Node) -> None:
        """Removes nodes that no other reads or waits for. They may form a cycle."""
        gone = set(nodes)
        for node in nodes:
            graph_of(node)
            for user in [user for y in node.results for user in users(y)]:
                if user not in gone:
                    name = quote(user.node_name)
                    raise GeError(f"it cannot be removed while {name} uses it", node)
        for node in nodes:
            node.drop_control_inputs()
        # Consumers usually come last, and a node without any is quicker to erase.
        for node in reversed(nodes):
            self.stock.erase(node, safe_erase=False)
            self._added.discard(node)
            self._erased.add(node)
            if isinstance(node, ge.Const):
                # The node lives on until it is collected, but its weights need not.
                node.unset("value")

    def erase_if_unused(self, *nodes: ge.Node) -> None:
        """Removes those that are pure and unused, and so on with their producers."""
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if node.parent is None or node.is_used:
                continue
            if node.acts_as(ge.Compute, ge.Const) and not must_stay(node):
                pending += map(ge.producer, node.data_operands)
                self.erase(node)

    # Data edges

    def redirect(self, edges: Iterable[ge.InputPort], value: SSAValue) -> None:
        """Connects inputs to another value. Each keeps its own descriptor."""
        edges = list(edges)
        for graph in {graph_of(edge.node) for edge in edges}:
            check_value(value, graph)
        self._connect(edges, value)

    def _connect(self, edges: Iterable[ge.InputPort], value: SSAValue) -> None:
        ports: dict[ge.Node, dict[int, SSAValue]] = {}
        for node, port in edges:
            ports.setdefault(node, {})[port] = value
        for node, values in ports.items():
            node.set_inputs(values)
            self.modified(node)

    def set_inputs(self, node: ge.Node, values: Mapping[int, SSAValue]) -> None:
        """`redirect` for several connected inputs of one node."""
        graph = graph_of(node)
        for value in values.values():
            check_value(value, graph)
        node.set_inputs(values)
        self.modified(node)

    def replace_uses(self, old: SSAValue, new: SSAValue) -> None:
        """
        Makes every consumer of `old` read `new`, in the shape that it saw before: if
        the two shapes differ, the edge now does that reshape.
        """
        check_value(old, None)
        check_value(new, None)
        # A pattern may leave it to xDSL's rewriter to insert the producer afterwards.
        if ge.producer(new).parent is not None or ge.producer(new) in self._erased:
            check_value(new, graph_of(ge.producer(old)))
        if old is new:
            return
        if not ge.producer(old).is_marked(INNER_STEP):
            # The step's value leaves its op now, and so is one of that op's results.
            ge.producer(new).unset(INNER_STEP)
        edges, desc = ge.consumers(old), ge.descriptor_of(old)
        is_retyped = old.type is not new.type
        if is_retyped and desc.stored[:2] != ge.descriptor_of(new).stored[:2]:
            pin_shape(edges, desc)
        self._connect(edges, new)

    def set_output_desc(
        self,
        node: ge.Node,
        port: int,
        desc: ge.Descriptor,
        *,
        keep_readers: bool = False,
    ) -> None:
        """`Node.set_output_desc`, and the walker looks at the consumers again."""
        node.set_output_desc(port, desc, keep_readers=keep_readers)
        self.modified(node)
        for edge in ge.consumers(node.results[port]):
            self.modified(edge.node)

    # Ports

    def add_input(
        self,
        node: ge.Node,
        value: SSAValue,
        port: int | None = None,
        desc: ge.Descriptor | None = None,
    ) -> int:
        """Connects an absent input, by default one after the last. Gives its port."""
        check_value(value, graph_of(node))
        inputs = _inputs_of(node)
        port = len(inputs) if port is None else port
        if port < 0 or node.input(port) is not None:
            raise GeError(f"input {port} is not free", node)
        inputs += [(None, ABSENT_INPUT)] * (port + 1 - len(inputs))
        inputs[port] = value, desc or ge.Descriptor.of(value.type)
        _check_ports(node, inputs, node.output_count)
        self._reconnect(node, inputs)
        return port

    def remove_input(self, node: ge.Node, *ports: int) -> None:
        """
        An optional input becomes absent. After any other, the later ones move up, and
        the subgraphs' Data follow. A While loses the outputs of those numbers too.
        """
        graph_of(node)
        inputs, removed = _inputs_of(node), set(ports)
        declared, order = node.signature.inputs.ports, sorted(removed)
        for port in reversed(order):
            if not 0 <= port < len(inputs):
                raise GeError(f"it has no input {port}", node)
            is_fixed = not any(p.is_variadic for p in declared[: port + 1])
            if is_fixed and port < len(inputs) - 1:
                inputs[port] = None, ABSENT_INPUT
            else:
                del inputs[port]
        is_loop = node.acts_as(ge.While)
        _check_ports(node, inputs, node.output_count - is_loop * len(removed))
        arguments = [data for graph in node.subgraphs for data in arguments_of(graph)]
        gone = [data for data in arguments if data.parent_index in removed]
        for data in gone:
            for user, at in ge.consumers(data.results[0]):
                is_result = isinstance(user, ge.NetOutput)
                if not (is_loop and is_result and user.parent_index(at) in removed):
                    port, reader = data.parent_index, quote(user.node_name)
                    raise GeError(f"input {port} is still read by {reader}", node)
        if is_loop:
            self._remove_outputs(node, removed)
        for data in gone:
            self.move_control_successors(data, data.control_inputs)
            self.erase(data)
        for data in arguments:
            index = data.parent_index
            if index is not None and (gap := bisect(order, index)):
                data.set(PARENT_INDEX, index - gap)
                if data.index:
                    data.set("index", max(data.index - gap, 0))
        self._reconnect(node, inputs)

    def remove_output(self, node: ge.Node, *ports: int) -> None:
        """Removes outputs that nothing reads, also from the subgraphs' results."""
        graph_of(node)
        if node.acts_as(ge.While):
            raise GeError("a While loses an output together with its input", node)
        _check_ports(node, _inputs_of(node), node.output_count - len(set(ports)))
        self._remove_outputs(node, set(ports))

    def _remove_outputs(self, node: ge.Node, ports: set[int]) -> None:
        order = sorted(ports)
        for port in order:
            if not 0 <= port < node.output_count:
                raise GeError(f"it has no output {port}", node)
            if node.results[port].uses:
                raise GeError(f"output {port} cannot be removed while it is read", node)
        for output in (graph.net_output for graph in node.subgraphs):
            if not isinstance(output, ge.NetOutput):
                continue
            kept: _Inputs = []
            for at, (value, desc) in enumerate(_inputs_of(output)):
                if (index := output.parent_index(at)) in ports:
                    continue
                if index is not None and (gap := bisect(order, index)):
                    moved = {PARENT_INDEX: ge.to_attribute(index - gap)}
                    desc = desc.with_details(moved)
                kept.append((value, desc))
            self._reconnect(output, kept)
        node.drop_output(*ports)
        _forget_port_names(node, "output")
        self.modified(node)

    def _reconnect(self, node: ge.Node, inputs: _Inputs) -> None:
        is_resized = len(inputs) != len(node.inputs)
        node.reconnect([value for value, _ in inputs], [desc for _, desc in inputs])
        if node.regions or node.acts_as(ge.AnyMerge, ge.NetOutput):
            self.forget_analyses()  # They know by port where these pass a buffer on.
        if is_resized:
            _forget_port_names(node, "input")
            if "N" in node.attributes and (count := node.derive_attribute("N")):
                node.set("N", count)
        self.modified(node)

    # Control edges

    def wait(self, node: ge.Node, sources: Iterable[ge.Node]) -> None:
        """Adds a control edge from each source, unless there is one."""
        for source in sources:
            if graph_of(source) is not graph_of(node):
                name = quote(source.node_name)
                raise GeError(f"it cannot wait for {name} of another graph", node)
            if source is not node:
                node.wait_for(source)
                self.modified(node)

    def stop_waiting(self, node: ge.Node, source: ge.Node) -> None:
        if source not in node.control_inputs:
            raise GeError(f"it does not wait for {quote(source.node_name)}", node)
        node.stop_waiting_for(source)
        self.modified(node)
        self.modified(source)

    def move_control_successors(self, old: ge.Node, new: Sequence[ge.Node]) -> None:
        """Whatever waited for `old` waits for each of `new` instead."""
        for successor in old.drop_control_successors():
            self.wait(successor, new)
            self.modified(successor)


def inherit(node: ge.Node, origin: ge.Node, *, label: bool = True) -> None:
    """Gives a node the location and the stream of another, if it has none."""
    node.source = node.source or origin.source
    if isinstance(node.location, UnknownLoc):
        node.location = origin.location
    if label and (stream := origin.attributes.get(STREAM_LABEL)) is not None:
        node.attributes.setdefault(STREAM_LABEL, stream)


def pin_shape(edges: Iterable[ge.InputPort], desc: ge.Descriptor) -> None:
    """Readers of unknown shape take what they are given. These now ask for `desc`'s."""
    if desc.element_count is None:
        return
    for node, port in edges:
        if (read := node.input_desc(port)).element_count is None:
            node.set_input_descs({port: read.changed(shape=desc.shape)})


def graph_of(node: object) -> ge.Graph:
    """The graph of an argument that must be a node in one."""
    if not isinstance(node, ge.Node):
        kind = type(node)
        hint = ", such as ge.producer(value)" if issubclass(kind, OpResult) else ""
        raise TypeError(f"expected a node{hint}, but got {kind.__name__}")
    if node.parent is None:
        raise GeError("it is in no graph: it was erased, or never inserted", node)
    return node.graph


def check_value(value: object, graph: ge.Graph | None) -> None:
    """Refuses an argument that is no data value, or none of this graph."""
    if not isinstance(value, OpResult):
        hint = ", such as node.outputs[0]" if isinstance(value, ge.Node) else ""
        raise TypeError(f"expected a value{hint}, but got {type(value).__name__}")
    source = ge.producer(result := cast(SSAValue, value))
    if is_control(result):
        raise GeError("its control result cannot be used as data", source)
    if graph is not None and source.graph is not graph:
        graph_of(source)
        problem = f"its value cannot be read in another graph, {graph.describe()}"
        raise GeError(problem, source)


def value_at(edge: ge.InputPort) -> SSAValue:
    if (value := edge.node.input(edge.port)) is None:
        raise GeError(f"input {edge.port} is not connected", edge.node)
    return value


def _inputs_of(node: ge.Node) -> _Inputs:
    return [(value, node.input_desc(port)) for port, value in enumerate(node.inputs)]


def _check_ports(node: ge.Node, inputs: _Inputs, outputs: int) -> None:
    absent = [port for port, (value, _) in enumerate(inputs) if value is None]
    if problem := node.declared_signature().port_mismatch(len(inputs), absent, outputs):
        raise GeError(f"after this edit, {node.op_type} {problem}", node)


def _forget_port_names(node: ge.Node, side: str) -> None:
    """GE's record of them no longer fits, and the op's signature has them too."""
    for spelling in ("name_key", "name_value", "name_idx_key", "name_idx_value"):
        node.unset(f"_{side}_{spelling}")
