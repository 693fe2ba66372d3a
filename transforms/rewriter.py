"""
`GraphRewriter`: the edits that passes make, with all that an edit must carry along.

An edge of a GE graph does more than pass a value. It orders two nodes, it stops its
consumer if it is dead, and it may reshape. A node also has a stream and a location, and
reads a variable at a certain moment. The edits here keep all of that.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import SSAValue

from xdsl_ge.analysis.rewriting import OrderSensitivity, why_own_buffer
from xdsl_ge.analysis.sharing import Sharing
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, quote
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms import calls, ports
from xdsl_ge.transforms.editor import (
    STREAM_LABEL,
    GraphEditor,
    check_value,
    graph_of,
    pin_shape,
    value_at,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NodeT = TypeVar("_NodeT", bound=ge.Node)

# They say that an output lies in another's buffer, which a new node's does not.
_ALIAS_DETAILS = "reuse_input", "reuse_input_index", "ref_var_src_var_name"


def own_buffer(desc: ge.Descriptor) -> ge.Descriptor:
    return desc.without(*_ALIAS_DETAILS)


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


class GraphRewriter(GraphEditor):
    """Make one for each run of a pass: it remembers names and analyses."""

    @property
    def sharing(self) -> Sharing:
        return self.analysis(Sharing)

    def order_matters(self, graph: ge.Graph) -> bool:
        """If not, an edge that a rewrite drops need not live on as a control edge."""
        return self.analysis(OrderSensitivity).order_matters(graph)

    # New nodes

    def add(
        self,
        op_type: str | type[ge.Node],
        inputs: Sequence[SSAValue | None],
        outputs: Sequence[ge.Descriptor] | None = None,
        attributes: Mapping[str, ge.Value] = {},
        *,
        at: ge.Node,
        name: str | None = None,
        input_descs: Sequence[ge.Descriptor] = (),
    ) -> ge.Node:
        """
        A node that does a part of the work of `at`: it stands before `at`, on its
        stream, and waits for the same nodes. By default it has the same outputs.
        """
        graph = graph_of(at)
        if not isinstance(op_type, str):
            op_type = op_type.name.removeprefix("ge.")
        for value in (value for value in inputs if value is not None):
            check_value(value, graph)
        if outputs is None:
            outputs = [own_buffer(at.output_desc(i)) for i in range(at.output_count)]
        name = self.names.fresh(graph, name or f"{at.node_name}_{op_type}")
        node = ge.build_node(
            op_type, name, inputs, outputs, attributes, input_descs=input_descs
        )
        signature = node.declared_signature()
        problem = signature.port_mismatch(len(inputs), node.absent_ports, len(outputs))
        if problem:
            node.operands = ()
            raise GeError(f"the new {op_type} {problem}", at)
        for key in attributes.keys() & node.signature.attributes.keys():
            node.set_attribute(key, node.get(key))
        self.wait(self.insert(node, at), at.control_inputs)
        return node

    def constant(
        self, value: ge.Weights | NDArray[Any], *, at: ge.Node, name: str | None = None
    ) -> SSAValue:
        """The output of a new Const, for a rewrite of `at`."""
        if not isinstance(value, ge.Weights):
            from xdsl_ge.interpreters.arrays import to_weights

            value = to_weights(value)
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
            for port in reversed(range(len(outputs), twin.output_count)):
                twin.drop_output(port)
            twin.set_output_descs(dict(enumerate(outputs)))
        self.insert(twin, node)
        calls.rename_subgraphs(twin)
        self.wait(twin, node.control_inputs if waits is None else waits)
        return twin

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
        if any(value_at(edge) is not value for edge in edges):
            raise GeError("the edges do not all carry the same value", edges[0].node)
        if at is None and len(edges) == 1:
            self.insert(node, edges[0].node, label=label)
        else:
            self.insert(node, at or ge.producer(value), after=True, label=label)
        self.redirect(edges, node.results[0])
        self.keep_read_time(node, edges)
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
        """
        `reader` now reads for these inputs. If it reads a variable, it waits for what
        their nodes all wait for, so that it sees the assignments that they saw.
        """
        if not any(map(self.may_be_assigned, reader.data_operands)):
            return
        common: dict[ge.Node, None] | None = None
        for user in dict.fromkeys(edge.node for edge in edges):
            # A merge runs on its first live input, so the others order nothing.
            inputs = () if user.acts_as(ge.AnyMerge) else user.data_operands
            others = [v for v in inputs if v not in reader.data_operands]
            sources = [*user.control_inputs, *map(ge.producer, others)]
            kept = [s for s in sources if common is None or s in common]
            common = dict.fromkeys(kept)
        self.wait(reader, [s for s in common or () if _imposes_order(s)])

    def may_be_assigned(self, value: SSAValue) -> bool:
        """Whether it matters at which moment the value is read."""
        return self.sharing.may_be_assigned(value)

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
        values = _replacements(node, by)
        given = [value for value in values if value is not None]
        heirs = [by] if isinstance(by, ge.Node) else [*map(ge.producer, given)]
        heirs = list(dict.fromkeys(heirs))
        if node in heirs:
            raise GeError("it cannot be replaced by itself", node)
        is_new = bool(heirs) and all(map(self._is_new, heirs))
        waits = self._waits_of([node, *absorbed], heirs if is_new else (), given)
        name = node.node_name
        if name in graph.listed_names and not (is_new and len(heirs) == 1):
            raise GeError("the graph lists it by name: only one new node will do", node)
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
        sources = [ge.producer(value) for value in node.data_operands]
        self.erase(node)
        if is_new and len(heirs) == 1:
            heirs[0].node_name = name
        self.erase_if_unused(*sources)

    def _is_new(self, node: ge.Node) -> bool:
        return node in self._added and not any(result.uses for result in node.results)

    def _waits_of(
        self, old: Sequence[ge.Node], new: Sequence[ge.Node], values: list[SSAValue]
    ) -> list[ge.Node]:
        """What the old nodes came after, and their replacement so far does not."""
        waits = [source for node in old for source in node.control_inputs]
        if self.order_matters(old[0].graph):
            kept = {*values, *(value for node in new for value in node.data_operands)}
            for node in old:
                # All inputs of a merge but one are dead.
                for value in () if node.acts_as(ge.AnyMerge) else node.data_operands:
                    if value not in kept and ge.producer(value) not in old:
                        waits += self.gates_of(value, node)
        return [source for source in dict.fromkeys(waits) if source not in old]

    def gates_of(self, value: SSAValue, at: ge.Node) -> list[ge.Node]:
        """What to wait for, so as to run after the value exists and only if it does."""
        source = ge.producer(value)
        if source.acts_as(ge.Const):
            return source.control_inputs
        if source.acts_as(ge.Switch, ge.SwitchN):
            # A switch's control result is live whichever side it takes.
            name = self.names.fresh(source.graph, f"{source.node_name}_taken")
            return [self.insert(make_copy(ge.Identity, name, [value]), at)]
        return [source] if _imposes_order(source) else []

    def _pass_waits_on(
        self, node: ge.Node, values: list[SSAValue | None], waits: list[ge.Node]
    ) -> list[SSAValue | None]:
        """The values have other readers, who must not start to wait."""
        if node.control is not None:
            gates = [g for v in values if v for g in self.gates_of(v, node)]
            self.move_control_successors(node, [*waits, *gates])
        passed = list(values)
        for port, value in enumerate(values if waits else ()):
            users = [edge.node for edge in ge.consumers(node.results[port])]
            if value is not None and any(map(_reads_inputs_singly, users)):
                name = self.names.fresh(node.graph, f"{node.node_name}_gate")
                users = [self.insert(make_copy(ge.Identity, name, [value]), node)]
                passed[port] = users[0].results[0]
            for user in users:
                self.wait(user, waits)
        return passed

    def bypass(self, node: ge.Node, *, through: Sequence[ge.Node] = ()) -> None:
        """
        Removes a node whose output equals its input 0, or, with `through`, that of the
        last of a chain of its producers. Where `why_copy` objects, an Identity stays.
        """
        first = [node, *through][-1]
        source, read = value_at(ge.InputPort(first, 0)), first.input_desc(0)
        if node.output_count != 1:
            outputs = counted(node.output_count, "output")
            raise GeError(f"it has {outputs}, so it cannot be bypassed", node)
        if node.output_desc(0).element_count is None and first.reshapes_input(0):
            pin_shape(ge.consumers(node.results[0]), read)
        if self.why_copy(node, source):
            copy = make_copy(ge.Identity, node.node_name, [source])
            source = self.insert(copy, node).results[0]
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
        if any(map(self.may_be_assigned, inner.data_operands)):
            return f"{name} reads a variable, which may change in between"
        if any(map(self.may_be_assigned, inner.outputs)):
            return f"another node writes into the output of {name}"
        if inner.get(STREAM_LABEL) != into.get(STREAM_LABEL):
            return f"{name} runs on another stream"
        for port, value in into.connected_inputs():
            if ge.producer(value) is inner and into.reshapes_input(port):
                return f"the edge from {name} reshapes"
        return None

    # Ports and subgraphs

    add_input = ports.add_input
    remove_input = ports.remove_input
    remove_output = ports.remove_output
    inline = calls.inline
    why_not_inline = staticmethod(calls.why_not_inline)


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


def _reads_inputs_singly(node: ge.Node) -> bool:
    """Whether one dead input leaves the node alive, so that it cannot wait for one."""
    is_model_output = isinstance(node, ge.NetOutput) and node.graph.holder is None
    return is_model_output or node.acts_as(ge.AnyMerge)


def _imposes_order(node: ge.Node) -> bool:
    """Inputs, constants and variables are there from the start, unless they wait."""
    is_source = node.acts_as(ge.Const, ge.Data, ge.Variable)
    return not is_source or bool(node.operand_values)
