"""Walks a graph's control flow. Memory keeps the tensors, and an evaluator computes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from xdsl_ge.analysis.order import Frame
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.runner.draws import Draws
from xdsl_ge.interpreters.runner.evaluator import Evaluator
from xdsl_ge.interpreters.runner.memory import Cell, Slot, ValueMemory
from xdsl_ge.interpreters.runner.operations import Operations, Tensors, or_last
from xdsl_ge.interpreters.runner.options import Observer
from xdsl_ge.interpreters.runner.program import Plan, Program, Steps, Wiring
from xdsl_ge.interpreters.runner.results import Run

_Operation = Callable[[ge.Node, Tensors], Tensors | None]
_Values = dict[int, Slot | None]
"""By the `id` of each value."""

_DONE = Slot(Cell(), None)
"""The value of a live control edge."""


class EndlessLoopError(GeError):
    """A loop ran into the limit on iterations."""


@dataclass
class _Activation:
    """One run of one graph."""

    arguments: Tensors
    """The inputs of the node that holds the graph."""
    values: _Values = field(default_factory=lambda: {})
    returned: list[tuple[ge.NetOutput, Tensors]] = field(default_factory=lambda: [])


class Executor(Operations):
    """Runs a root graph, as often as it is asked to."""

    def __init__(
        self,
        program: Program,
        memory: ValueMemory,
        evaluator: Evaluator,
        draws: Draws,
        max_iterations: int,
        observer: Observer | None = None,
    ) -> None:
        super().__init__(program, memory, evaluator)
        self._observer = observer
        self._draws, self._max_iterations = draws, max_iterations
        self._iterations = self._open_loops = 0
        self._activation = _Activation(())
        self._plans: dict[ge.Graph, Plan] = {}
        self._operations: dict[type[ge.Node], tuple[_Operation, bool]] = {}
        self._is_pure = not (memory.shares_buffers or program.has_variables)
        self._by_class: dict[type, _Operation] = {
            ge.Data: self._data,
            ge.NetOutput: self._net_output,
            ge.AnyConst: self._constant,
            ge.Variable: self._variable,
            ge.Assignment: self._assign,
            ge.View: self._view,
            ge.Sampling: self._draw,
            ge.Switch: self._switch,
            ge.AnyMerge: self._any_merge,
            ge.AnyStreamSwitch: self._stream_switch,
            ge.While: self._while,
            **dict.fromkeys([ge.Enter, ge.Exit, ge.NextIteration], self._forward),
            **dict.fromkeys([ge.If, ge.Case, ge.PartitionedCall], self._call),
        }

    def run(self, number: int, inputs: Mapping[ge.Node, Array]) -> Run:
        memory = self._memory
        memory.start_run(inputs)
        self._plans.clear()
        self.stream_reads = {}
        values = self._run_graph(self._program.root, ()).values
        run = Run(number, variables=memory.assigned_variables())
        for value, reader, name in self._program.results:
            if (tensor := values.get(id(value))) is None:
                array = None
            elif reader is None:
                array = memory.read(tensor)
            else:
                array = self._evaluator.read(*reader, memory.result(value, tensor))
            run.outputs[name] = _unless_list(array)
        values.clear()
        return run

    # Graphs and TensorFlow 1 loops

    def _run_graph(self, graph: ge.Graph, arguments: Tensors) -> _Activation:
        if (plan := self._plans.get(graph)) is None:
            plan = self._plans[graph] = self._memory.plan(self._program, graph)
        outer, steps = self._activation, plan.steps
        activation = self._activation = _Activation(arguments)
        if self._is_pure and self._observer is None and self._evaluator.is_steady:
            fixed, steps = self._program.split_plan(graph)
            activation.values = dict(self._folded(graph, fixed, plan))
        self._run_steps(steps, plan)
        self._activation = outer
        return activation

    def _folded(self, graph: ge.Graph, steps: Steps, plan: Plan) -> _Values:
        folded, key = self._program.folded, (self._evaluator, graph)
        if key not in folded:
            self._run_steps(steps, plan)
            folded[key] = self._activation.values
            # Or a caller who changed a result could change the next run.
            for tensor in folded[key].values():
                if tensor and (array := tensor.cell.contents) is not None:
                    array.flags.writeable = False
        return folded[key]

    def _run_steps(self, steps: Steps, plan: Plan) -> None:
        values = self._activation.values
        for step, released in steps:
            if isinstance(step, Frame):
                self._run_frame(step, plan)
            else:
                self._run_node(step, values)
            for value in released:
                values.pop(value, None)

    def _run_frame(self, frame: Frame, plan: Plan) -> None:
        values, order = self._activation.values, plan.orders[frame]
        own = (step for step in order if isinstance(step, ge.Node))
        values.update({id(value): None for node in own for value in node.results})
        self._open_loop()
        is_first = True
        while True:
            carried: _Values = {}
            for step in order:
                if isinstance(step, Frame):
                    self._run_frame(step, plan)
                    continue
                outputs: _Values = {}
                self._run_node(self._program.wiring(step), outputs)
                op = step.definition
                if issubclass(op, ge.NextIteration):
                    carried.update(outputs)
                elif issubclass(op, ge.Enter) and not (
                    is_first or step.is_marked("is_constant")
                ):
                    values.update(dict.fromkeys(outputs))
                elif not issubclass(op, ge.Exit) or any(outputs.values()):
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

    def _find_operation(self, op: type[ge.Node]) -> tuple[_Operation, bool]:
        """What runs an op, and whether it does so even with dead inputs."""
        bases = (self._by_class[base] for base in op.__mro__ if base in self._by_class)
        found = next(bases, self._compute)
        is_kernel = found in (self._compute, self._view)
        if self._is_pure and is_kernel and not issubclass(op, ge.SwitchN):
            found = self._pure
        self._operations[op] = found, issubclass(op, ge.AnyMerge | ge.NetOutput)
        return self._operations[op]

    def _run_node(self, wiring: Wiring, found: _Values) -> None:
        """Puts all the node's results into `found`, the dead ones as None."""
        node, op, operands, inputs, results, control = wiring
        value_of = self._activation.values.get
        operation, takes_dead = self._operations.get(op) or self._find_operation(op)
        outputs = None
        if takes_dead or all(map(value_of, operands)):
            outputs = operation(node, list(map(value_of, inputs)))
        given = iter(outputs or ())
        for value in results:
            found[value] = next(given, None)
        if control is not None:
            found[control] = None if outputs is None else _DONE
        if self._observer is not None and outputs is not None:
            # A variable that is only passed on may not have a value yet.
            made = [
                t if t and (t.form or self._effects(node).has_declared_write) else None
                for t in outputs
            ]
            self._observer(node, list(map(_unless_list, self._read_all(made))))

    def _data(self, node: ge.Node, _: Tensors) -> Tensors:
        assert isinstance(node, ge.Data)
        if node.graph is self._program.root:
            return [self._memory.input(node)]
        if (edge := node.parent_input) is not None:
            tensor = self._activation.arguments[edge.port]
            if tensor and node.geared_dims:
                tensor = self._resized(node.results[0], tensor)
            return [tensor and self._given(node, 0, tensor)]
        if isinstance(node, ge.RefData):
            return [self._memory.variable(node)]
        raise GeError("it reads no input of the node that holds its graph", node)

    def _any_merge(self, node: ge.Node, inputs: Tensors) -> Tensors | None:
        if (cut := self._program.cut_edges.get(node)) is not None:
            carried = self._activation.values.get(id(cut.value))
            inputs = [*inputs[: cut.port], carried, *inputs[cut.port + 1 :]]
        return self._merge(node, inputs)

    def _draw(self, node: ge.Node, inputs: Tensors) -> Tensors:
        with self._draws.next(node):
            return self._compute(node, inputs)

    def _net_output(self, node: ge.Node, inputs: Tensors) -> Tensors:
        """Each result is live or dead on its own."""
        assert isinstance(node, ge.NetOutput)
        self._activation.returned.append((node, inputs))
        return inputs

    # Subgraphs

    def _results_of(self, graph: ge.Graph, inputs: Tensors) -> dict[int, Slot | None]:
        """Runs a subgraph, and gives what it has for each output of its holder."""
        return {
            index: tensor and self._received(output, port, tensor)
            for output, tensors in self._run_graph(graph, inputs).returned
            for port, tensor in enumerate(tensors)
            if (index := output.parent_index(port)) is not None
        }

    def _call(self, node: ge.Node, inputs: Tensors) -> Tensors:
        graphs, branch = node.subgraphs, 0
        if node.acts_as(ge.If):
            branch = 0 if self._holds(node, inputs) else 1
        elif node.acts_as(ge.Case):
            branch = or_last(self._choice(node, 0, inputs), len(graphs))
        found: dict[int, Slot | None] = {}
        if 0 <= branch < len(graphs):
            found = self._results_of(graphs[branch], self._all_received(node, inputs))
        outputs: list[Slot | None] = []
        for port, value in enumerate(node.outputs):
            if port not in found and value.uses:
                problem = f"subgraph {branch} gives nothing for output {port}"
                raise GeError(problem, node)
            if (tensor := found.get(port)) is not None:
                tensor = self._joined(value, tensor)
                if node.as_op(ge.Call).has_gears:
                    tensor = self._resized(value, tensor)
            outputs.append(tensor and self._given(node, port, tensor))
        return outputs

    def _while(self, node: ge.Node, inputs: Tensors) -> Tensors:
        memory, outputs = self._memory, node.outputs
        if len(node.subgraphs) != 2:
            raise GeError("a While needs a condition and a body", node)
        condition, body = node.subgraphs
        state = self._all_received(node, inputs)
        if len(outputs) > len(state):
            raise GeError("a While cannot have more outputs than inputs", node)
        for port, value in enumerate(outputs):
            state[port] = (tensor := state[port]) and memory.joined(value, tensor)
        self._open_loop()
        while self._goes_on(node, condition, state):
            self._count_iteration(node)
            for port, tensor in self._results_of(body, state).items():
                if tensor is not None and tensor != state[port]:
                    tensor = self._joined(outputs[port], tensor)
                state[port] = tensor
        self._open_loops -= 1
        final = enumerate(state[: len(outputs)])
        return [tensor and self._given(node, port, tensor) for port, tensor in final]

    def _goes_on(self, loop: ge.Node, condition: ge.Graph, state: Tensors) -> bool:
        for output, tensors in self._run_graph(condition, state).returned:
            if tensors:
                return self._holds(output, tensors)
        raise GeError("its condition, the first subgraph, gives no result", loop)


def _unless_list(array: Array | None) -> Array | None:
    """A list has no numbers to compare. Its items show when they are read."""
    return None if array is None or array.dtype.hasobject else array
