"""
`GraphRewriter`: the edits that passes make, with all that an edit must carry along.

An edge of a GE graph does more than pass a value. It orders two nodes, it stops its
consumer if it is dead, and it may reshape. A node also has a stream and a location, and
reads a variable at a certain moment. The edits here keep all of that.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from xdsl_ge.analysis.aliasing.sharing import Sharing, why_own_buffer
from xdsl_ge.analysis.aliasing.timing import imposes_order
from xdsl_ge.analysis.walks import successors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, quote
from xdsl_ge.dialects.ge.effects import declares_write
from xdsl_ge.dialects.ge.marks import (
    INNER_STEP,
    KEEP_DTYPE,
    KEPT_BY_GE,
    OUTPUT_COUNTS,
    STREAM_LABEL,
)
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.ops.specialization import record_specialization
from xdsl_ge.transforms.rewriting import inlining
from xdsl_ge.transforms.rewriting.editor import (
    GraphEditor,
    check_value,
    graph_of,
    pin_shape,
    value_at,
)
from xdsl_ge.transforms.rewriting.nodes import (
    Input,
    as_values,
    duplicate,
    make_copy,
    make_node,
    port_problem,
    type_name,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NodeT = TypeVar("_NodeT", bound=ge.Node)


class GraphRewriter(GraphEditor):
    """Make one for each run of a pass: it remembers names and analyses."""

    def __init__(self, stock: PatternRewriter | None = None) -> None:
        super().__init__(stock)
        self._inferred: set[ge.Node] = set()
        self._specialized: set[ge.Graph] = set()

    def rely_on_sizes(self, graph: ge.Graph) -> None:
        """For a rewrite that would be wrong if the model's inputs had other sizes."""
        if (root := graph.root) not in self._specialized:
            self._specialized.add(root)
            record_specialization(root)

    def order_matters(self, graph: ge.Graph) -> bool:
        """If not, an edge that a rewrite drops need not live on as a control edge."""
        return self.timing.order_matters(graph)

    # New nodes

    def add(
        self,
        op_type: str | type[ge.Node],
        inputs: Sequence[Input],
        outputs: Sequence[ge.Descriptor] | int | None = None,
        attributes: Mapping[str, ge.Value] = {},
        *,
        at: ge.Node,
        name: str | None = None,
        input_descs: Sequence[ge.Descriptor] = (),
        **keywords: ge.Value,
    ) -> ge.Node:
        """
        A node that does a part of the work of `at`: it stands before `at`, on its
        stream, and waits for the same nodes. Unless `outputs` describes them, they are
        inferred. Where nothing can be inferred, they are as those of `at`.
        """
        graph, op_type = graph_of(at), type_name(op_type)
        values, attributes = as_values(inputs, graph), {**attributes, **keywords}
        name = self.names.fresh(graph, name or f"{at.node_name}_{op_type}")
        op = ge.NODE_CLASSES.get(op_type, ge.Op)
        # Where the op leaves the number of its outputs open, `at` tells it.
        ports = op.declared_signature().outputs
        is_open = ports.least != ports.most and not issubclass(op, ge.Copy | ge.ShapeN)
        if outputs is None and is_open and attributes.keys().isdisjoint(OUTPUT_COUNTS):
            outputs = max(ports.least, min(at.output_count, ports.most or sys.maxsize))
        try:
            node = make_node(
                op_type, name, values, outputs, attributes, input_descs=input_descs
            )
        except ge.OpError as error:
            raise GeError(f"the new {op_type}: {error}", at) from error
        if problem := port_problem(node):
            node.operands = ()
            raise GeError(f"the new {problem}", at)
        for mark in (INNER_STEP, KEEP_DTYPE):
            if mark in at.attributes:
                node.attributes.setdefault(mark, at.attributes[mark])
        self.wait(self.insert(node, at), at.control_inputs)
        if outputs is None or isinstance(outputs, int):
            self._inferred.add(node)
            # An attribute that is set afterwards may yet make the inputs fit.
            is_complete = node.signature.attributes.keys() <= attributes.keys()
            if (problem := self._infer(node, at)) and is_complete:
                self.erase(node)
                raise GeError(f"the new {op_type}: {problem}", at)
        return node

    def _infer(
        self, node: ge.Node, at: ge.Node, *, is_heir: bool = False
    ) -> str | None:
        from xdsl_ge.transforms.rewriting.new_outputs import NewOutputs

        return self.analysis(NewOutputs).describe(node, at, is_heir=is_heir)

    def constant(
        self,
        value: ge.Weights | NDArray[Any],
        *,
        at: ge.Node,
        name: str | None = None,
    ) -> SSAValue:
        """The output of a new Const, for a rewrite of `at`."""
        if not isinstance(value, ge.Weights):
            value = ge.Weights.from_numpy(value)
        name = self.names.fresh(graph_of(at), name or f"{at.node_name}_const")
        node = ge.Const(name, [], [value.desc], {"value": value})
        return self.insert(node, at).results[0]

    def clone(
        self,
        node: _NodeT,
        inputs: Sequence[SSAValue | None] | None = None,
        outputs: Sequence[ge.Descriptor] | None = None,
        *,
        name: str | None = None,
        input_descs: Sequence[ge.Descriptor] | None = None,
        waits: Iterable[ge.Node] | None = None,
    ) -> _NodeT:
        """A twin just before the node. What is not given is as on the node."""
        graph = graph_of(node)
        inputs = node.inputs if inputs is None else inputs
        for value in (value for value in inputs if value is not None):
            check_value(value, graph)
        if input_descs is None:
            same = range(min(len(inputs), len(node.inputs)))
            input_descs = [node.input_desc(port) for port in same]
        twin = duplicate(node)
        twin.node_name = self.names.fresh(graph, name or node.node_name)
        twin.reconnect(inputs, input_descs)
        if outputs is not None:
            if unwanted := range(len(outputs), twin.output_count):
                twin.drop_output(*unwanted)
            twin.set_output_descs(dict(enumerate(outputs)))
        self.insert(twin, node)
        rename_subgraphs(twin)
        self.wait(twin, node.control_inputs if waits is None else waits)
        return twin

    # Nodes on edges. A variable is read when its consumer runs. A node in between reads
    # it earlier, and hands on a value that no longer is the variable. So it must wait
    # as the consumer did, and some edges can have none at all.

    def protective_copy(self, value: SSAValue, at: ge.Node, name: str) -> ge.Node:
        """An Identity before `at` that nothing reads yet, and that GE keeps."""
        name = self.names.fresh(at.graph, name)
        return self.insert(make_copy(ge.Identity, name, [value], KEPT_BY_GE), at)

    def insert_on_edges(
        self,
        edges: Sequence[ge.InputPort],
        node: _NodeT,
        *,
        at: ge.Node | None = None,
        label: bool = True,
    ) -> _NodeT:
        """
        Puts a finished node, which reads the edges' value, between that and them. It
        stands before a lone consumer and else after the producer, or after `at`.
        """
        value = value_at(edges[0])
        if any(value_at(edge) is not value for edge in edges[1:]):
            raise GeError("the edges do not all carry the same value", edges[0].node)
        waits = self._common_waits([value], edges)
        if at is None and len(edges) == 1:
            self.insert(node, edges[0].node, label=label)
        else:
            self.insert(node, at or ge.producer(value), after=True, label=label)
        self.redirect(edges, node.results[0])
        self.wait(node, waits)
        return node

    def copy_on_edge(
        self,
        edge: ge.InputPort,
        kind: type[ge.Copy],
        name: str,
        attributes: Mapping[str, ge.Value] = {},
    ) -> ge.Copy:
        """Copies on one edge, under the name as given. As in GE, it gets no label."""
        copy = make_copy(kind, name, [value_at(edge)], attributes)
        return self.insert_on_edges([edge], copy, label=False)

    def keep_read_time(self, reader: ge.Node, edges: Sequence[ge.InputPort]) -> None:
        """`reader` now reads for these inputs, so it waits for the writes they saw."""
        self.wait(reader, self._common_waits(reader.data_operands, edges))

    def why_no_copy(self, edge: ge.InputPort) -> str | None:
        """Why a copy or a conversion on this edge would change a result, if so."""
        value, sharing = value_at(edge), self.sharing
        if not sharing.changes(value):
            return None
        if sharing.may_be_variable(value):
            if sharing.leads_to_write(edge):
                return "it is a variable, and is written further on"
            if sharing.passes_reference(edge):
                return "it is a variable, and is read further on"
        if edge.node.acts_as(ge.AnyMerge, ge.NetOutput) and any(
            map(self.timing.may_be_dead, self._read_after(edge.node))
        ):
            return "its value changes, and a copy cannot wait for what may be dead"
        return None

    def _common_waits(
        self, values: Sequence[SSAValue], edges: Sequence[ge.InputPort]
    ) -> list[ge.Node]:
        """What all the consumers wait for, if a value changes during the run."""
        if not edges or not any(map(self.sharing.changes, values)):
            return []
        first, *others = dict.fromkeys(edge.node for edge in edges)
        common = dict.fromkeys(self._read_after(first))
        for user in others:
            common = dict.fromkeys(s for s in self._read_after(user) if s in common)
        own = set(map(ge.producer, values))
        return [source for source in common if source not in own]

    def _read_after(self, node: ge.Node) -> list[ge.Node]:
        """The nodes that are sure to have run when this one reads its inputs."""
        sources = node.control_inputs
        if isinstance(node, ge.NetOutput) and node.graph.holder is None:
            # A model's outputs are read last, with or without an edge.
            return sources + self.analysis(_writers, node.graph)
        # A merge runs on its first live input, so the others order nothing.
        if not node.acts_as(ge.AnyMerge):
            sources += map(ge.producer, node.data_operands)
        return [source for source in sources if imposes_order(source)]

    # Replacing

    def replace(
        self,
        node: ge.Node,
        by: ge.Node | SSAValue | Sequence[SSAValue | None],
        *,
        absorbed: Sequence[ge.Node] = (),
    ) -> None:
        """
        Erases a node, whose consumers read `by` instead: a node's outputs, or a value
        for each output (None for an unread one). `absorbed` are the producers whose
        work `by` does too. They and other producers go if they are pure and now unused.

        A lone new node takes over the name and the control edges. Where the values had
        readers before, the node's consumers take over its control inputs.
        """
        graph = graph_of(node)
        if isinstance(by, ge.Node) and by.parent is None:
            by.node_name = self.names.fresh(graph, by.node_name or node.node_name)
            self.insert(by, node)
        sources = [ge.producer(value) for value in node.data_operands]
        sources += (ge.producer(x) for inner in absorbed for x in inner.data_operands)
        self.substitute(node, by, absorbed=absorbed)
        self.erase_if_unused(*sources)
        # Nothing is known of an op without a class, but the caller vouches for these.
        while spent := [n for n in dict.fromkeys(absorbed) if _is_spent(n)]:
            self.erase(*spent)
            self.erase_if_unused(*sources)

    def substitute(
        self,
        node: ge.Node,
        by: ge.Node | SSAValue | Sequence[SSAValue | None],
        *,
        absorbed: Sequence[ge.Node] = (),
        keep_name: bool = True,
    ) -> None:
        """`replace`, but it erases no other node."""
        values = _replacements(node, by)
        given = [value for value in values if value is not None]
        heirs = [by] if isinstance(by, ge.Node) else [*map(ge.producer, given)]
        heirs = list(dict.fromkeys(heirs))
        if node in heirs:
            raise GeError("it cannot be replaced by itself", node)
        is_new = bool(heirs) and all(map(self.is_new, heirs))
        name = node.node_name
        is_listed = name in node.graph.listed_names
        has_heir = is_new and len(heirs) == 1
        if is_listed and not has_heir:
            raise GeError("the graph lists it by name: only one new node will do", node)
        waits = self._waits_of([node, *absorbed], given)
        if has_heir and heirs[0] in self._inferred and values == list(heirs[0].outputs):
            self._infer(heirs[0], node, is_heir=True)
        if is_new:
            for heir in heirs:
                self.wait(heir, waits)
            self.move_control_successors(node, heirs)
        else:
            values = self._pass_waits_on(node, values, waits)
        for old, new in zip(node.outputs, values, strict=True):
            if new is not None:
                if Sharing in self._analyses:
                    self.sharing.note_replaced(old, new)
                new.name_hint = new.name_hint or (old.name_hint if is_new else None)
                self.replace_uses(old, new)
        self.erase(node)
        if has_heir and (keep_name or is_listed):
            heirs[0].node_name = name

    def _waits_of(self, old: list[ge.Node], values: list[SSAValue]) -> list[ge.Node]:
        """What the old nodes came after, and their replacement so far does not."""
        gone = set(old)
        if not self.order_matters(old[0].graph):
            sources = dict.fromkeys(s for node in old for s in node.control_inputs)
            return [source for source in sources if source not in gone]
        inputs = {value for node in old for value in node.data_operands}
        reads = [self._made_from(value, inputs) for value in values]
        kept = set[SSAValue].intersection(*reads) if reads else set[SSAValue]()
        waits: list[ge.Node] = []
        for node in old:
            waits += node.control_inputs
            # All inputs of a merge but one are dead.
            if node.acts_as(ge.AnyMerge):
                continue
            for value in node.data_operands:
                if value in kept or (source := ge.producer(value)) in gone:
                    continue
                if _serves_only(source, gone):
                    gone.add(source)
                    old.append(source)
                else:
                    waits += self.gates_of(value, node)
        return [source for source in dict.fromkeys(waits) if source not in gone]

    def _made_from(self, value: SSAValue, inputs: set[SSAValue]) -> set[SSAValue]:
        """The value, and what the new nodes between `inputs` and it read."""
        found, pending = {value}, [value]
        while pending:
            source = ge.producer(value := pending.pop())
            if value not in inputs and source in self._added:
                pending += (v for v in source.data_operands if v not in found)
                found.update(source.data_operands)
        return found

    def gates_of(self, value: SSAValue, at: ge.Node) -> list[ge.Node]:
        """What to wait for, so as to run after the value exists and only if it does."""
        source = ge.producer(value)
        if source.acts_as(ge.Const):
            return source.control_inputs
        if source.acts_as(ge.AnySwitch):
            # A switch's control result is live whichever side it takes.
            return [self.protective_copy(value, at, f"{source.node_name}_taken")]
        return [source] if imposes_order(source) else []

    def _pass_waits_on(
        self, node: ge.Node, values: list[SSAValue | None], waits: list[ge.Node]
    ) -> list[SSAValue | None]:
        """The values have other readers, who must not start to wait."""
        if node.control is not None:
            gates = [g for v in values if v for g in self.gates_of(v, node)]
            self.move_control_successors(node, [*waits, *gates])
        if not waits:
            return values
        passed = list(values)
        for port, value in enumerate(values):
            users = [edge.node for edge in ge.consumers(node.results[port])]
            if value is not None and not self.can_wait(users, waits):
                users = [self.protective_copy(value, node, f"{node.node_name}_gate")]
                passed[port] = users[0].results[0]
            for user in users:
                self.wait(user, waits)
        return passed

    def can_wait(self, users: Sequence[ge.Node], sources: Sequence[ge.Node]) -> bool:
        """
        Whether consumers can wait in the place of a producer. A merge outlives a dead
        input, and so do a graph's other outputs.
        """
        if any(user.acts_as(ge.AnyMerge) for user in users):
            return not sources
        is_output = any(isinstance(user, ge.NetOutput) for user in users)
        return not (is_output and any(map(self.timing.may_be_dead, sources)))

    def bypass(
        self, node: ge.Node, *, through: Sequence[ge.Node] = (), may_copy: bool = True
    ) -> None:
        """
        Removes a node whose output equals its input 0, or, with `through`, that of the
        last of a chain of its producers. Where `why_copy` objects, an Identity stays,
        unless the caller knows better and turns `may_copy` off.
        """
        first = [node, *through][-1]
        source, read = value_at(ge.InputPort(first, 0)), first.input_desc(0)
        if node.output_count != 1:
            outputs = counted(node.output_count, "output")
            raise GeError(f"it has {outputs}, so it cannot be bypassed", node)
        if node.output_desc(0).element_count is None and first.reshapes_input(0):
            pin_shape(ge.consumers(node.results[0]), read)
        if may_copy and self.why_copy(node, source):
            source = self.protective_copy(source, node, node.node_name).results[0]
        self.replace(node, source, absorbed=through)

    def why_copy(self, node: ge.Node, source: SSAValue) -> str | None:
        """Why the node's consumers cannot read the equal `source` itself, if so."""
        if node.node_name in node.graph.listed_names:
            return "the graph lists it by name"
        return why_own_buffer(self.sharing, node, source)

    def why_not_absorb(self, inner: ge.Node, into: ge.Node) -> str | None:
        """Why the consumer `into` cannot do its producer's work too, if so."""
        name = quote(inner.node_name)
        if reason := must_stay(inner):
            return f"{name} must stay: {reason}"
        if any(map(self.sharing.may_be_assigned, inner.data_operands)):
            return f"{name} reads a variable, which may change in between"
        if any(map(self.sharing.may_be_assigned, inner.outputs)):
            return f"another node writes into the output of {name}"
        is_shared = any(user is not into for user in successors(inner))
        if is_shared and not inner.acts_as(ge.Compute, ge.Const, ge.Copy):
            return f"{name} has other users, and may not give the same when run twice"
        if inner.get(STREAM_LABEL) != into.get(STREAM_LABEL):
            return f"{name} runs on another stream"
        for port, value in into.connected_inputs():
            if ge.producer(value) is inner and into.reshapes_input(port):
                return f"the edge from {name} reshapes"
        return None

    def inline(self, call: ge.Node, graph: ge.Graph) -> list[ge.Node]:
        """Replaces a node by the nodes of one of its subgraphs, and gives those."""
        return inlining.inline(cast(Any, self), call, graph)

    def why_not_inline(self, call: ge.Node, graph: ge.Graph) -> str | None:
        return inlining.why_not_inline(call, graph)


_running = ContextVar[Callable[[], GraphRewriter]]("rewriter", default=GraphRewriter)


@contextmanager
def running(rewriter: Callable[[], GraphRewriter]) -> Generator[None]:
    """Inside the block, `current_rewriter` gives this one."""
    token = _running.set(rewriter)
    try:
        yield
    finally:
        _running.reset(token)


def current_rewriter() -> GraphRewriter:
    """That of the pattern or pass that is running, or else a new one."""
    return _running.get()()


def _replacements(
    node: ge.Node, by: ge.Node | SSAValue | Sequence[SSAValue | None]
) -> list[SSAValue | None]:
    values: list[SSAValue | None]
    if isinstance(by, ge.Node):
        values = list(by.outputs)
    else:
        values = [by] if isinstance(by, SSAValue) else list(by)
    if len(values) != node.output_count:
        outputs, given = counted(node.output_count, "output"), len(values)
        raise GeError(f"it has {outputs}, but its replacement has {given}", node)
    for old, new in zip(node.outputs, values, strict=True):
        if new is not None:
            check_value(new, node.graph)
        elif old.uses:
            raise GeError(f"output {old.index} is read, but gets no value", node)
    return values


def _is_spent(node: ge.Node) -> bool:
    is_open = node.acts_as(ge.Op, ge.FrameworkOp) and node.parent is not None
    return is_open and not node.is_used and not must_stay(node)


def _serves_only(node: ge.Node, users: set[ge.Node]) -> bool:
    """Whether it goes with them, so that only what it waited for still counts."""
    is_pure = node.acts_as(ge.Compute) and not must_stay(node)
    return is_pure and all(u.operation in users for r in node.results for u in r.uses)


def rename_subgraphs(twin: ge.Node) -> None:
    """A graph's name is unique in its whole model, so those of a clone need others."""
    if not twin.regions:
        return
    taken = {graph.graph_name for graph in twin.graph.root.all_graphs()}
    for graph in (g for subgraph in twin.subgraphs for g in subgraph.all_graphs()):
        if graph.graph_name:
            names = (f"{graph.graph_name}_{number}" for number in count())
            taken.add(name := next(name for name in names if name not in taken))
            graph.properties["name"] = StringAttr(name)


def _writers(graph: ge.Graph) -> list[ge.Node]:
    """The graph's nodes that declare a write, or hold a node that does."""
    return [
        node
        for node in graph.nodes
        if declares_write(node) or any(map(_writers, node.subgraphs))
    ]
