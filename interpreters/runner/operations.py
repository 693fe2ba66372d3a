"""What each kind of node does to memory when it runs, but for those with subgraphs."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.runner.evaluator import Evaluator
from xdsl_ge.interpreters.runner.memory import Slot, ValueMemory, own_cell, resized
from xdsl_ge.interpreters.runner.program import Program

Tensors = Sequence[Slot | None]
"""None is a dead value or an absent input."""


class Operations:
    """The base of `Executor`. A method named for an op gives a node's outputs."""

    def __init__(
        self, program: Program, memory: ValueMemory, evaluator: Evaluator
    ) -> None:
        self._memory, self._evaluator = memory, evaluator
        self._program, self._effects = program, program.effects
        self.stream_reads: dict[tuple[ge.Node, int], Array] = {}
        """What each input of a stream switch last read. Nothing else shows it."""
        self.crowded_merges: dict[ge.Node, list[int]] = {}
        """Those that had several live inputs at once, with these ports."""

    # The two ends of an edge may give the same bytes different shapes. That also counts
    # at a node that only hands a buffer on, though a variable stays a reference there.

    def _received(self, node: ge.Node, port: int, tensor: Slot) -> Slot:
        if tensor.form is None:
            return tensor
        array = self._memory.read(tensor)
        read = self._evaluator.read(node, port, array)
        return tensor if read is array else self._memory.reshaped(tensor, read)

    def _all_received(self, node: ge.Node, inputs: Tensors) -> list[Slot | None]:
        return [t and self._received(node, port, t) for port, t in enumerate(inputs)]

    def _given(self, node: ge.Node, port: int, tensor: Slot) -> Slot:
        if tensor.form is None or port >= node.output_count:
            return tensor
        array = self._memory.read(tensor)
        declared = self._evaluator.as_declared(node, port, array)
        return tensor if declared is array else self._memory.reshaped(tensor, declared)

    def _resized(self, value: SSAValue, tensor: Slot) -> Slot:
        """A gear's tensor lies at the start of a buffer with room for the largest."""
        array, desc = self._memory.read(tensor), ge.descriptor_of(value)
        if desc.element_count in (None, array.size):
            return tensor
        if (desc.byte_count or 0) > (limit := self._evaluator.max_bytes):
            problem = f"{desc} is over the limit of {limit} bytes"
            raise GeError(problem, ge.producer(value))
        return self._memory.reshaped(tensor, resized(array, desc.shape))

    def _joined(self, value: SSAValue, tensor: Slot) -> Slot:
        """A variable that becomes `value` is read now, unless it is to be written."""
        tensor = self._memory.joined(value, tensor)
        if self._stays_reference(value, tensor):
            return tensor
        return self._memory.settled(tensor)

    def _stays_reference(self, value: SSAValue, tensor: Slot) -> bool:
        return tensor.form is None and self._program.sharing.may_be_written(value)

    def _read_all(self, tensors: Tensors) -> list[Array | None]:
        read = self._memory.read
        return [tensor and read(tensor) for tensor in tensors]

    def _choice(self, node: ge.Node, port: int, inputs: Tensors) -> int:
        array = self._memory.read(_needed(node, port, inputs))
        return self._evaluator.choice(node, port, array)

    def _holds(self, node: ge.Node, inputs: Tensors) -> bool:
        """Whether input 0 is true, as the condition of an If or a While."""
        return self._evaluator.holds(node, self._memory.read(_needed(node, 0, inputs)))

    def _constant(self, node: ge.Node, _: Tensors) -> Tensors:
        return [self._given(node, 0, self._memory.constant(node))]

    def _variable(self, node: ge.Node, _: Tensors) -> Tensors:
        return [self._memory.variable(node)]

    def _forward(self, node: ge.Node, inputs: Tensors, port: int = 0) -> Tensors:
        """Hands input 0 on to an output."""
        tensor = self._received(node, 0, _needed(node, 0, inputs))
        return [self._given(node, port, tensor)]

    def _switch(self, node: ge.Node, inputs: Tensors) -> Tensors:
        port = int(self._choice(node, 1, inputs) != 0)
        (tensor,) = self._forward(node, inputs, port)
        return [None, tensor] if port else [tensor, None]

    def _stream_switch(self, node: ge.Node, inputs: Tensors) -> Tensors | None:
        pinned: list[Slot] = []
        for port, value in node.connected_inputs():
            pinned.append(self._memory.pinned(value, _needed(node, port, inputs)))
            self.stream_reads[node, port] = self._memory.read(pinned[-1])
        if (holds := node.as_op(ge.AnyStreamSwitch).comparison) is None:
            return []
        first, second = (self._choice(node, port, pinned) for port in range(2))
        return [] if holds(first, second) else None

    def _view(self, node: ge.Node, inputs: Tensors) -> Tensors:
        array = self._evaluator.compute(node, self._read_all(inputs))[0]
        tensor = _needed(node, 0, inputs)
        if self._stays_reference(node.results[0], tensor):
            return [tensor._replace(view=array.shape)]
        return [self._memory.reshaped(tensor, array)]

    def _merge(self, node: ge.Node, inputs: Tensors) -> Tensors | None:
        if not (live := [port for port, tensor in enumerate(inputs) if tensor]):
            return None
        if len(live) > 1:
            self.crowded_merges[node] = live
        port, memory, (value, *rest) = live[0], self._memory, node.outputs
        join = memory.joined if node.acts_as(ge.RefMerge) else self._joined
        tensor = join(value, _needed(node, port, inputs))
        if node.acts_as(ge.StreamMerge):
            tensor = memory.pinned(value, tensor)
        if node.input(port) is not None:
            tensor = self._received(node, port, tensor)
        tensor = self._given(node, 0, tensor)
        index = np.array(port, np.int32)
        return [tensor, *(memory.write(output, index) for output in rest)]

    def _assign(self, node: ge.Node, inputs: Tensors) -> Tensors:
        memory = self._memory
        target, source = _needed(node, 0, inputs), _needed(node, 1, inputs)
        # A plain Assign may be what gives the variable its first value.
        old = None if node.acts_as(ge.Assign) else memory.read(target)
        new = self._evaluator.assigned(node, old, memory.read(source))
        tensor = memory.write_over(target, new)
        if name := self._effects(node).variables.get(0):
            tensor = memory.write_variable(name, node.results[0], new)
        return [tensor]

    def _pure(self, node: ge.Node, inputs: Tensors) -> Tensors:
        """`_compute` where no buffer is shared and no variable exists."""
        arrays = [tensor and tensor.cell.contents for tensor in inputs]
        return list(map(own_cell, self._evaluator.compute(node, arrays)))

    def _compute(self, node: ge.Node, inputs: Tensors) -> Tensors:
        memory, results = self._memory, node.outputs
        effects = self._effects(node)
        # A kernel may start to write before it has read everything, unless it has
        # declared the write.
        for port in effects.fresh:
            if port not in effects.variables:
                memory.prepare(results[port])
        computed = self._arrays(node, inputs)
        for port in effects.clobbers:
            memory.clobber(_needed(node, port, inputs))
        targets = {output: inputs[port] for port, output in effects.in_place}
        outputs: list[Slot | None] = []
        for port, (value, array) in enumerate(zip(results, computed, strict=False)):
            tensor = None
            if array is not None:
                if (target := targets.get(port)) is not None:
                    tensor = memory.write_over(target, array)
                if (name := effects.variables.get(port)) is not None:
                    tensor = memory.write_variable(name, value, array)
                tensor = tensor or memory.write(value, array)
            outputs.append(tensor)
        return outputs

    def _arrays(self, node: ge.Node, inputs: Tensors) -> Sequence[Array | None]:
        if not node.acts_as(ge.SwitchN):
            return self._evaluator.compute(node, self._read_all(inputs))
        count, evaluator = node.output_count, self._evaluator
        taken = or_last(self._choice(node, 1, inputs), count)
        data = evaluator.read(node, 0, self._memory.read(_needed(node, 0, inputs)))
        data = evaluator.as_declared(node, taken, data)
        return [data if port == taken else None for port in range(count)]


def or_last(index: int, count: int) -> int:
    return index if 0 <= index < count else count - 1


def _needed(node: ge.Node, port: int, inputs: Tensors) -> Slot:
    if port >= len(inputs) or (tensor := inputs[port]) is None:
        raise GeError(f"it needs input {port}, which is absent or dead", node)
    return tensor
