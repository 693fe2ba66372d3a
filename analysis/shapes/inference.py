"""Carries the shape rules through a graph, its branches and its loops."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.writes import Writes
from xdsl_ge.analysis.order import CutEdge, cut_back_edges, topological_order
from xdsl_ge.analysis.shapes.declared import Declarations, contradicts, is_blank
from xdsl_ge.analysis.shapes.infos import (
    Known,
    either,
    elements_of,
    info_of,
    next_iteration,
)
from xdsl_ge.analysis.shapes.rules import (
    Evaluate,
    Inferred,
    apply_rule,
    has_rule,
    nodes_that_shape,
    reads_axis_names,
)
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import TensorInfo


class Problem(NamedTuple):
    message: str
    is_certain: bool
    """Whether the node runs in every run, as against in a branch or a loop's body."""


_Inputs = Sequence[Known | None]


class ShapeInference:
    """
    It changes nothing in the graph.

    `ignore_blanks` is for a graph that never had shapes. `keep_declared` is for a
    check: a descriptor that its rule contradicts is then a problem, and still counts.
    `given` replaces what some of the model's inputs declare. With `only_shapes`,
    elements are followed only where they can lead to a shape.
    """

    def __init__(
        self,
        evaluate: Evaluate | None = None,
        *,
        ignore_blanks: bool = False,
        keep_declared: bool = False,
        given: Mapping[ge.Node, TensorInfo] = {},
        only_shapes: bool = False,
    ) -> None:
        self._evaluate, self._given = evaluate, given
        self.ignores_blanks = ignore_blanks
        self._declared = Declarations(ignore_blanks, keep_declared)
        self.known: dict[SSAValue, Known] = {}
        self.inputs: dict[ge.Node, _Inputs] = {}
        """What each node reads, which differs from `known` where an edge reshapes."""
        self.problems: dict[ge.Node, Problem] = {}
        self.stops: dict[ge.Node, str] = {}
        """The nodes at which shapes are lost, with the reason."""
        self._overwritten: Mapping[SSAValue, object] = {}
        self._shaping: set[ge.Node] | None = set() if only_shapes else None
        self._undescribed: ge.Node | None = None
        self._loop_states: dict[ge.Node, _Inputs] = {}
        self._cut_edges: dict[ge.Node, CutEdge] = {}
        self._answers: dict[Hashable, tuple[Inferred, object]] = {}

    def info(self, value: SSAValue) -> TensorInfo:
        return self._known(value).info

    def run(self, root: ge.Graph) -> ShapeInference:
        self._overwritten = Writes().overwritten(root)
        self._visit_graph(root, (), True)
        return self

    def visit(
        self, node: ge.Node, arguments: _Inputs = (), is_certain: bool = True
    ) -> None:
        """Infers one node, after its producers. `arguments` are its graph's."""
        inputs = self.inputs[node] = [x and self._known(x) for x in node.inputs]
        is_stale, follows_fault, guards = False, False, 0
        for x in inputs:
            if x is not None:
                is_stale |= x.is_stale
                follows_fault |= x.follows_fault
                guards = max(guards, x.guards)
        for source in node.control_inputs:
            if (x := self.known.get(source.ensure_control())) is not None:
                guards = max(guards, x.guards)
        is_certain &= not guards
        context = Known(TensorInfo(), is_stale, follows_fault, guards)
        # A fault in a loop blurs the node's own inputs, which is no cure.
        if (self.problems or self.stops) and not follows_fault:
            self.problems.pop(node, None)
            self.stops.pop(node, None)
        try:
            for port, recorded in node.ports("inputs").items():
                if recorded.type is not None and (x := inputs[port]) is not None:
                    inputs[port] = self._declared.as_read(node, port, x)
            for port, x in enumerate(inputs):
                # A format that spreads from a neighbour must not change the meaning.
                if x and x.info.format != "ND" and reads_axis_names(node):
                    inputs[port] = self._declared.in_own_format(node, port, x)
            outputs = self._infer(node, inputs, context, arguments, is_certain)
        except ge.OpError as error:
            self.problems[node] = Problem(str(error), is_certain)
            outputs = self._failed(node, inputs, context)
        for value, found in zip(node.outputs, outputs, strict=True):
            if node is self._undescribed:
                found = found._replace(is_stale=False)
            else:
                found, fault = self._declared.as_given(node, value.index, found)
                if fault:
                    self.problems.setdefault(node, Problem(fault, True))
            if found.info.elements and (
                value in self._overwritten or not self._follows_elements(node)
            ):
                found = found._replace(info=found.info._replace(elements=None))
            self.known[value] = found
        if (control := node.control) is not None:
            is_branching = node.acts_as(ge.Branching)
            self.known[control] = context._replace(
                guards=outputs[0].guards if outputs else guards + is_branching
            )

    def infer_anew(self, node: ge.Node) -> None:
        """For a builder: visits a node whose output descriptors mean nothing yet."""
        self._undescribed = node
        self.visit(node)
        self._undescribed = None

    def declare(self, node: ge.Node) -> None:
        """For a builder: takes a node's outputs as it describes them."""
        sources = self._infer_source(node, Known(TensorInfo()), ())
        self.known.update(zip(node.outputs, sources, strict=True))

    def _known(self, value: SSAValue) -> Known:
        """A value on a cycle, or from outside a builder, is what it says it is."""
        if (found := self.known.get(value)) is None:
            desc = ge.descriptor_of(value)
            found = Known(
                TensorInfo() if self._declared.is_void(desc) else info_of(desc)
            )
        return found

    def _follows_elements(self, node: ge.Node) -> bool:
        return self._shaping is None or node in self._shaping

    def _visit_graph(
        self, graph: ge.Graph, arguments: _Inputs, is_certain: bool
    ) -> dict[int | None, Known]:
        """Gives the graph's results, by the parent's output. A condition's is None."""
        order = topological_order(graph)
        if self._shaping is not None:
            self._shaping |= nodes_that_shape(order)
        back_edges = [
            y for n in order if n.acts_as(ge.NextIteration) for y in n.outputs
        ]
        if back_edges:
            self._cut_edges |= cut_back_edges(order)
        while True:
            before = [self.known.get(value) for value in back_edges]
            for node in order:
                self.visit(node, arguments, is_certain)
            if before == [self.known.get(value) for value in back_edges]:
                break
        if not isinstance(output := graph.net_output, ge.NetOutput):
            return {}
        return {
            output.parent_index(port): found
            for port, found in enumerate(self.inputs[output])
            if found is not None
        }

    # Nodes

    def _infer(
        self,
        node: ge.Node,
        inputs: _Inputs,
        context: Known,
        arguments: _Inputs,
        is_certain: bool,
    ) -> Sequence[Known]:
        op, count = node.definition, node.output_count
        if node.regions:
            return self._infer_holder(node, inputs, context, is_certain)
        if has_rule(node):
            return self._by_rule(node, inputs, context)
        connected = [x for x in inputs if x is not None]
        if not connected or issubclass(op, ge.Variable | ge.RefData):
            return self._infer_source(node, context, arguments)
        if issubclass(op, ge.AnyMerge):
            return self._infer_merge(node, inputs)[:count]
        if issubclass(op, ge.AnySwitch):
            return [connected[0]._replace(guards=context.guards + 1)] * count
        if issubclass(op, ge.Copy | ge.LoopEdge) and len(connected) == count:
            guards = context.guards
            # A loop's Switch guards its body, and the loop ends at an Exit.
            guards -= guards > 0 and issubclass(op, ge.Exit | ge.NextIteration)
            return [x._replace(guards=guards) for x in connected]
        if issubclass(op, ge.NetOutput):
            # Older files give it outputs, which nothing reads or keeps up to date.
            is_mirrored = len(connected) == count and not self._declared.are_binding
            return connected if is_mirrored else [context] * count
        return self._by_rule(node, inputs, context)

    def _by_rule(self, node: ge.Node, inputs: _Inputs, context: Known) -> list[Known]:
        infos = tuple(x and x.info for x in inputs)
        # Nodes share their attributes and types, and identity is quicker than equality.
        parts = (
            *node.attributes.values(),
            *node.result_types,
            node.properties.get("type"),
            node.properties.get("inputs"),
        )
        key = type(node), infos, tuple(node.attributes), tuple(map(id, parts))
        if (answer := self._answers.get(key)) is None:
            found = apply_rule(node, infos, self._evaluate)
            answer = self._answers[key] = found, parts
        outputs, stopped = answer[0]
        if stopped and outputs and all(x.shape is not None for x in infos if x):
            self.stops[node] = stopped
        return [Known(info, *context[1:]) for info in outputs]

    def _failed(self, node: ge.Node, inputs: _Inputs, context: Known) -> list[Known]:
        """The element types may still be plain, and keep what follows readable."""
        dtype = ge.DataType.UNDEFINED
        if has_rule(node):
            op = node.unwrapped
            try:
                groups = op.signature.inputs.group([x and x.info for x in inputs])
                found = op.infer_dtype(*groups)
                dtype = dtype if isinstance(found, list) else found
            except (ge.OpError, ge.NotKnown):
                pass
        lost = context._replace(info=TensorInfo(dtype), follows_fault=True)
        return [lost] * node.output_count

    def _infer_source(
        self, node: ge.Node, context: Known, arguments: _Inputs
    ) -> list[Known]:
        descs = node.output_descs
        if (info := self._given.get(node)) is not None:
            return [Known(info, is_stale=contradicts(info, info_of(descs[0])))]
        if isinstance(node, ge.Data) and node.graph.holder and not node.geared_dims:
            index = node.parent_index
            if index is not None and index < len(arguments) and (x := arguments[index]):
                return [x._replace(guards=0)]
        infos = list(map(info_of, descs))
        if isinstance(node, ge.Const) and (weights := node.weights) is not None:
            if is_blank(descs[0]):
                infos = [info_of(weights.desc)]
            stored = weights.desc.dtype, weights.desc.element_count
            is_same = (infos[0].dtype, infos[0].size) == stored
            # Sizes are integers, or a list of scales. A matrix of floats is weights.
            is_weights = len(descs[0].shape) > 1 and not stored[0].is_integer
            is_wanted = self._shaping is None or (
                not is_weights and node in self._shaping
            )
            if is_same and is_wanted:
                infos = [infos[0]._replace(elements=elements_of(weights))]
        return [Known(info, guards=context.guards) for info in infos]

    def _infer_merge(self, node: ge.Node, inputs: _Inputs) -> list[Known]:
        forward: list[Known] = []
        back: list[Known] = []
        for value, x in zip(node.inputs, inputs, strict=True):
            if value is None or x is None:
                continue
            if not ge.producer(value).acts_as(ge.NextIteration):
                forward.append(x)
            elif value in self.known:
                back.append(x)
        if (cut := self._cut_edges.get(node)) and cut.value in self.known:
            back.append(self.known[cut.value])
        merged = either(forward or back or [Known(TensorInfo())])
        if back:
            # Starting from the last answer, the sweeps only widen, and so they end.
            last = self._loop_states.get(node, [None])[0] or merged
            merged = next_iteration(either([merged, last]), either(back), "its value")
            self._loop_states[node] = [merged]
        guards = forward[0].guards if forward else 0
        if len(forward) > 1:
            guards = max(min(x.guards for x in forward) - 1, 0)
        merged = merged._replace(
            info=merged.info._replace(elements=None), guards=guards
        )
        return [merged, merged._replace(info=TensorInfo(ge.DataType.INT32, ()))]

    # Nodes with subgraphs

    def _infer_holder(
        self, node: ge.Node, inputs: _Inputs, context: Known, is_certain: bool
    ) -> list[Known]:
        if node.acts_as(ge.While) and len(node.subgraphs) == 2:
            results = self._infer_loop(node, inputs, is_certain)
        elif node.acts_as(ge.Call):
            results = self._infer_call(node, inputs, is_certain)
        else:
            for graph in node.subgraphs:
                self._visit_graph(graph, (), False)
            return self._by_rule(node, inputs, context)
        return [
            results.get(port, context)._replace(guards=context.guards)
            for port in range(node.output_count)
        ]

    def _infer_call(
        self, node: ge.Node, inputs: _Inputs, is_certain: bool
    ) -> dict[int, Known]:
        graphs = node.subgraphs
        taken = taken_branch(node, inputs[0].info if inputs and inputs[0] else None)
        results: dict[int, list[Known]] = {}
        for number, graph in enumerate(graphs):
            found = self._visit_graph(graph, inputs, is_certain and number == taken)
            if taken in (None, number):
                for port, result in found.items():
                    if port is not None:
                        results.setdefault(port, []).append(result)
        joined: dict[int, Known] = {}
        for port, choices in results.items():
            try:
                is_lost = all(x.follows_fault for x in choices)
                joined[port] = either(choices)._replace(follows_fault=is_lost)
            except ge.OpError as error:
                raise ge.OpError(f"output {port}: {error}") from None
            infos = [x.info for x in choices]
            if node.as_op(ge.Call).has_gears and min(x.size for x in infos) >= 0:
                # Each gear writes the start of a buffer that has room for them all.
                largest = max(infos, key=lambda x: x.size)._replace(elements=None)
                joined[port] = joined[port]._replace(info=largest)
        return joined

    def _infer_loop(
        self, node: ge.Node, inputs: _Inputs, is_certain: bool
    ) -> dict[int, Known]:
        condition, body = node.subgraphs
        # An inner loop starts where it last settled, or nesting would be exponential.
        last = self._loop_states.get(node, inputs)
        state = [x and y and either([x, y]) for x, y in zip(inputs, last, strict=True)]
        while True:
            self._visit_graph(condition, state, is_certain)
            results = self._visit_graph(body, state, False)
            widened = [
                next_iteration(x, results[port], f"input {port}")
                if x and port in results
                else x
                for port, x in enumerate(state)
            ]
            if widened == state:
                break
            state = widened
        self._loop_states[node] = state
        return {
            port: x._replace(follows_fault=first.follows_fault)
            for port, (first, x) in enumerate(zip(inputs, state, strict=True))
            if first and x
        }


def taken_branch(node: ge.Node, selector: TensorInfo | None) -> int | None:
    """The subgraph that a call runs, if that is known. `selector` is its input 0."""
    if node.acts_as(ge.PartitionedCall):
        return 0
    if selector is None or not node.acts_as(ge.Conditional):
        return None
    if node.as_op(ge.Call).has_gears:
        return None
    if node.acts_as(ge.If) and selector.shape != ():
        # A condition that is no scalar holds unless it is empty.
        return None if selector.size < 0 else int(selector.size == 0)
    if selector.size != 1 or not selector.is_constant:
        return None
    value, last = selector.ints[0], len(node.subgraphs) - 1
    if node.acts_as(ge.If):
        return int(not value)
    return int(value) if 0 <= value <= last else last
