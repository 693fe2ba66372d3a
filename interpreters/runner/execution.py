"""Walks a graph's control flow. Memory keeps the tensors, and an evaluator computes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import cast

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.effects import Effects, Role, effects_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.runner.evaluator import STREAM_SWITCHES, Evaluator, is_call
from xdsl_ge.interpreters.runner.memory import Cell, Tensor, ValueMemory
from xdsl_ge.interpreters.runner.results import Result, Run, output_name
from xdsl_ge.interpreters.runner.schedule import Frame, Step, nodes_of, outermost_frame

Tensors = Sequence[Tensor | None]
"""None is a dead value or an absent input."""

Observer = Callable[[ge.Node, Sequence[Array | None]], None]
"""Is told of each node that ran, and its outputs: None if dead or a variable."""

_DONE = Tensor(Cell(), None)
"""The value of a live control edge."""


class EndlessLoopError(GeError):
    """A loop ran into the limit on iterations."""


@dataclass
class _Activation:
    """One run of one graph."""

    arguments: Tensors | None
    """The inputs of the node that holds the graph, or None in the root."""
    values: dict[SSAValue, Tensor | None] = field(default_factory=lambda: {})
    returned: list[tuple[ge.NetOutput, Tensors]] = field(default_factory=lambda: [])


class Executor:
    """Runs a root graph, as often as it is asked to."""

    def __init__(
        self,
        root: ge.Graph,
        results: Sequence[Result],
        memory: ValueMemory,
        evaluator: Evaluator,
        max_iterations: int,
        observer: Observer | None = None,
    ) -> None:
        self.stream_reads: dict[tuple[ge.Node, int], Array] = {}
        """What each input of a stream switch last read. Nothing else shows it."""
        self._root, self._results = root, results
        self.memory, self._evaluator, self._observer = memory, evaluator, observer
        self._max_iterations = max_iterations
        self._iterations = self._open_loops = 0
        self._effects = cache(effects_of)
        self._frame = cache(outermost_frame)
        self._order = cache(self._pick_order)
        self._plan = cache(self._plan_releases)

    def run(self, number: int, inputs: Mapping[ge.Node, Array]) -> Run:
        self.memory.start_run(inputs)
        self._order.cache_clear()
        self._plan.cache_clear()
        self.stream_reads = {}
        values = self._run_graph(self._root, None).values
        run = Run(number, variables=self.memory.assigned_variables())
        for position, (value, reader) in enumerate(self._results):
            array = None
            if (tensor := values.get(value)) is not None and reader is None:
                array = self.memory.read(tensor)
            elif tensor is not None and reader is not None:
                array = self._evaluator.read(reader, self.memory.result(value, tensor))
            run.outputs[output_name(position)] = array
        return run

    # Graphs and TensorFlow 1 loops

    def _pick_order(self, frame: Frame) -> list[Step]:
        return frame.order(self.memory.priority)

    def _plan_releases(self, graph: ge.Graph) -> dict[Step, list[SSAValue]]:
        """The graph's steps in order, each with the values that no later one needs."""
        order = self._order(self._frame(graph))
        last_use = {
            value: step
            for step in order
            for node in nodes_of(step)
            for value in (*node.results, *node.operand_values)
        }
        if graph is self._root:
            for value, _ in self._results:
                last_use.pop(value, None)
        plan: dict[Step, list[SSAValue]] = {step: [] for step in order}
        for value, step in last_use.items():
            plan[step].append(value)
        return plan

    def _run_graph(self, graph: ge.Graph, arguments: Tensors | None) -> _Activation:
        activation = _Activation(arguments)
        values = activation.values
        for step, released in self._plan(graph).items():
            if isinstance(step, Frame):
                self._run_frame(step, activation)
            else:
                values.update(self._run_node(step, activation))
            for value in released:
                values.pop(value, None)
        return activation

    def _run_frame(self, frame: Frame, activation: _Activation) -> None:
        values, order = activation.values, self._order(frame)
        own = (step for step in order if isinstance(step, ge.Node))
        values.update({value: None for node in own for value in node.results})
        self._open_loop()
        is_first = True
        while True:
            carried: dict[SSAValue, Tensor | None] = {}
            for step in order:
                if isinstance(step, Frame):
                    self._run_frame(step, activation)
                    continue
                role = self._effects(step).role
                outputs = self._run_node(step, activation)
                if role is Role.NEXT_ITERATION:
                    carried.update(outputs)
                elif role is Role.ENTER and not (is_first or _is_invariant(step)):
                    values.update(dict.fromkeys(outputs))
                elif role is not Role.EXIT or any(outputs.values()):
                    values.update(outputs)
            if not any(carried.values()):
                break
            values.update(carried)
            is_first = False
            self._count_iteration(next(frame.nodes()))
        self._open_loops -= 1

    def _open_loop(self) -> None:
        # Nested loops share the count, or each level would multiply the limit.
        if not self._open_loops:
            self._iterations = 0
        self._open_loops += 1

    def _count_iteration(self, loop: ge.Node) -> None:
        self._iterations += 1
        if self._iterations > self._max_iterations:
            limit = f"the limit of {self._max_iterations} iterations"
            raise EndlessLoopError(f"the loop did not end within {limit}", loop)

    # Nodes

    def _run_node(
        self, node: ge.Node, activation: _Activation
    ) -> dict[SSAValue, Tensor | None]:
        values, effects = activation.values, self._effects(node)
        inputs = [None if value is None else values.get(value) for value in node.inputs]
        if effects.role is Role.MERGE:
            outputs = self._merge(node, inputs)
        elif isinstance(node, ge.NetOutput):
            # Each result is live or dead on its own.
            activation.returned.append((node, inputs))
            outputs = inputs
        elif all(map(values.get, node.operand_values)):
            outputs = self._outputs(node, effects, inputs, activation.arguments)
        else:
            outputs = None
        found: dict[SSAValue, Tensor | None] = dict.fromkeys(node.results)
        if outputs is None:
            return found
        found.update(zip(node.outputs, outputs, strict=False))
        if (control := node.control) is not None:
            found[control] = _DONE
        if self._observer is not None:
            # A variable that is only passed on may not have a value yet.
            made = [t if t and (t.form or effects.in_place) else None for t in outputs]
            self._observer(node, self._read_all(made))
        return found

    def _outputs(
        self,
        node: ge.Node,
        effects: Effects,
        inputs: Tensors,
        arguments: Tensors | None,
    ) -> Tensors:
        memory = self.memory
        match effects.role:
            case Role.DATA if arguments is not None:
                return [arguments[cast(int, node.get(PARENT_INDEX))]]
            case Role.DATA:
                return [memory.input(node)]
            case Role.CONSTANT:
                return [memory.constant(node)]
            case Role.VARIABLE:
                return [memory.variable(node)]
            case Role.ENTER | Role.EXIT | Role.NEXT_ITERATION:
                return inputs[:1]
            case Role.SWITCH:
                is_true = self._choice(node, 1, inputs) != 0
                return [None, inputs[0]] if is_true else [inputs[0], None]
            case Role.RESHAPE:
                array = self._evaluator.compute(node, self._read_all(inputs))[0]
                return [memory.reshaped(_needed(node, 0, inputs), array)]
            case Role.ASSIGNMENT:
                return self._assign(node, inputs)
            case Role.WHILE:
                return self._while(node, inputs)
            case Role.CALL if is_call(node):
                return self._call(node, inputs)
            case _:
                return self._compute(node, effects, inputs)

    def _read_all(self, tensors: Tensors) -> list[Array | None]:
        return [tensor and self.memory.read(tensor) for tensor in tensors]

    def _choice(self, node: ge.Node, port: int, inputs: Tensors) -> int:
        array = self.memory.read(_needed(node, port, inputs))
        return self._evaluator.choice(ge.InputPort(node, port), array)

    def _compute(self, node: ge.Node, effects: Effects, inputs: Tensors) -> Tensors:
        memory, results = self.memory, node.outputs
        # A kernel may start to write before it has read everything.
        for port in effects.fresh:
            memory.prepare(results[port])
        if node.acts_as(*STREAM_SWITCHES):
            for port, value in node.connected_inputs():
                pinned = memory.pinned(value, _needed(node, port, inputs))
                self.stream_reads[node, port] = memory.read(pinned)
        arrays = self._read_all(inputs)
        computed: list[Array | None] = [None] * len(results)
        if isinstance(node, ge.SwitchN):
            computed[_or_last(self._choice(node, 1, inputs), len(results))] = arrays[0]
        else:
            computed[:] = self._evaluator.compute(node, arrays)
        for port in effects.clobbers:
            memory.clobber(_needed(node, port, inputs))
        targets = {output: inputs[port] for port, output in effects.in_place}
        outputs: list[Tensor | None] = []
        for port, (value, array) in enumerate(zip(results, computed, strict=False)):
            if array is None:
                outputs.append(None)
            elif (target := targets.get(port)) is not None:
                outputs.append(memory.write_over(target, array))
            else:
                outputs.append(memory.write(value, array))
        return outputs

    def _assign(self, node: ge.Node, inputs: Tensors) -> Tensors:
        target, source = _needed(node, 0, inputs), _needed(node, 1, inputs)
        # A plain Assign may be what gives the variable its first value.
        old = None if node.acts_as(ge.Assign) else self.memory.read(target)
        new = self._evaluator.assigned(node, old, self.memory.read(source))
        return [self.memory.write_over(target, new)]

    def _merge(self, node: ge.Node, inputs: Tensors) -> Tensors | None:
        port = next((port for port, tensor in enumerate(inputs) if tensor), None)
        if port is None:
            return None
        memory, (value, *rest) = self.memory, node.outputs
        tensor = memory.joined(value, _needed(node, port, inputs))
        if not node.acts_as(ge.RefMerge):
            tensor = memory.settled(tensor)
        if node.acts_as(ge.StreamMerge):
            tensor = memory.pinned(value, tensor)
        index = np.array(port, np.int32)
        return [tensor, *(memory.write(output, index) for output in rest)]

    # Subgraphs

    def _results_of(self, graph: ge.Graph, inputs: Tensors) -> dict[int, Tensor | None]:
        """Runs a subgraph, and gives what it has for each output of its holder."""
        return {
            index: tensor
            for output, tensors in self._run_graph(graph, inputs).returned
            for port, tensor in enumerate(tensors)
            if (index := output.parent_index(port)) is not None
        }

    def _call(self, node: ge.Node, inputs: Tensors) -> Tensors:
        memory, graphs, branch = self.memory, node.subgraphs, 0
        if node.acts_as(ge.If):
            branch = int(self._choice(node, 0, inputs) == 0)
        elif node.acts_as(ge.Case):
            branch = _or_last(self._choice(node, 0, inputs), len(graphs))
        found = self._results_of(graphs[branch], inputs) if branch < len(graphs) else {}
        outputs: list[Tensor | None] = []
        for port, value in enumerate(node.outputs):
            if port not in found and value.uses:
                raise GeError(
                    f"subgraph {branch} gives nothing for output {port}", node
                )
            tensor = found.get(port)
            outputs.append(tensor and memory.settled(memory.joined(value, tensor)))
        return outputs

    def _while(self, node: ge.Node, inputs: Tensors) -> Tensors:
        memory, (condition, body) = self.memory, node.subgraphs
        state, outputs = list(inputs), node.outputs
        if len(outputs) > len(state):
            raise GeError("a While cannot have more outputs than inputs", node)
        for port, value in enumerate(outputs):
            state[port] = (tensor := state[port]) and memory.joined(value, tensor)
        self._open_loop()
        while self._holds(node, condition, state):
            self._count_iteration(node)
            for port, tensor in self._results_of(body, state).items():
                if tensor is not None and tensor != state[port]:
                    tensor = memory.settled(memory.joined(outputs[port], tensor))
                state[port] = tensor
        self._open_loops -= 1
        return state[: len(outputs)]

    def _holds(self, loop: ge.Node, condition: ge.Graph, state: Tensors) -> bool:
        for output, tensors in self._run_graph(condition, state).returned:
            if tensors:
                return self._choice(output, 0, tensors) != 0
        raise GeError("its condition, the first subgraph, gives no result", loop)


def _is_invariant(enter: ge.Node) -> bool:
    return enter.is_marked("is_constant")


def _or_last(index: int, count: int) -> int:
    return index if 0 <= index < count else count - 1


def _needed(node: ge.Node, port: int, inputs: Tensors) -> Tensor:
    if port >= len(inputs) or (tensor := inputs[port]) is None:
        raise GeError(f"it needs input {port}, which is absent or dead", node)
    return tensor
