"""Keeps a run's tensors in the buffers that they would share on the device."""

import random
from collections.abc import Callable, Iterator, Mapping

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.buffers import Buffer, Buffers, FixedLocation
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.runner.memory import Cell, Form, Slot, ValueMemory, own_cell
from xdsl_ge.interpreters.runner.program import Plan, Program


class SharedBuffers(ValueMemory):
    """
    One cell for each buffer of the memory model. A buffer with several fixed locations
    lies in only one, which the seed picks; what the others hold never gets there.
    Where shapes are unknown, GE gives each tensor a buffer of its own as it runs.
    """

    shares_buffers = True

    def __init__(
        self,
        load: Callable[[ge.Node], Array],
        root: ge.Graph,
        seed: int,
        zero_copy: bool,
    ) -> None:
        super().__init__(load)
        self._rng = random.Random(seed)
        self._zero_copy = zero_copy
        self._buffers = Buffers(root)
        memory = Memory(root)
        unchecked = memory.unchecked_buffers
        self._dynamic = {y for y, b in memory.buffers.of.items() if b in unchecked}
        """The values that are placed at run time."""
        self._locations = {
            buffer: locations
            for buffer in self._buffers
            if (locations := _fixed_locations(buffer))
        }
        self._chosen = {
            b: self._rng.choice(locations) for b, locations in self._locations.items()
        }
        self._constants: dict[ge.Node, tuple[Slot, Array]] = {}
        self._callers: dict[ge.Node, Slot] = {}
        self._first_callers: dict[ge.Node, Slot] = {}
        self._scratch: dict[Buffer, Cell] = {}

    def start_run(self, inputs: Mapping[ge.Node, Array]) -> None:
        # The caller has put its old buffers to other use.
        for tensor in self._callers.values():
            tensor.cell.poison()
        super().start_run(inputs)
        self._callers = {node: own_cell(array) for node, array in self._inputs.items()}
        self._first_callers = self._first_callers or self._callers
        self._scratch = {}

    def plan(self, program: Program, graph: ge.Graph) -> Plan:
        return program.plan(graph, lambda steps: [self._rng.random() for _ in steps])

    def read_only(self) -> Iterator[tuple[str, ge.Node, Array, Array]]:
        """What could be overwritten but must not be: what it held, and holds now."""
        for node, tensor in self._callers.items():
            yield "the caller's input", node, self._inputs[node], self.read(tensor)
        for node, (tensor, array) in self._constants.items():
            yield "constant", node, array, self.read(tensor)

    def _tensor_at(self, location: FixedLocation) -> Slot:
        find = {"input": self.input, "constant": self.constant}
        return find.get(location.kind, self.variable)(location.node)

    def _cell(self, value: SSAValue) -> Cell:
        if value in self._dynamic:
            return Cell()
        buffer = self._buffers.of[value]
        if (location := self._chosen.get(buffer)) is not None:
            return self._tensor_at(location).cell
        return self._scratch.setdefault(buffer, Cell())

    def _first_location(self, value: SSAValue, *kinds: str) -> FixedLocation | None:
        if value in self._dynamic:
            return None
        locations = self._locations.get(self._buffers.of[value])
        return locations[0] if locations and locations[0].kind in kinds else None

    def input(self, node: ge.Node) -> Slot:
        return self._callers.get(node) or self.variable(node)

    def constant(self, node: ge.Node) -> Slot:
        if node not in self._constants:
            array = self._load(node)
            self._constants[node] = own_cell(array), array
        return self._constants[node][0]

    def result(self, value: SSAValue, tensor: Slot) -> Array:
        array = self.read(tensor)
        # If the buffer lies elsewhere, nothing writes the one that the caller reads.
        is_elsewhere = self._first_location(value, "input", "constant")
        return Form.of(array).poison() if is_elsewhere else array

    def prepare(self, value: SSAValue) -> None:
        if ge.Descriptor.of(value.type).element_count != 0:
            self._cell(value).poison()

    def write(self, value: SSAValue, array: Array) -> Slot:
        if value in self._dynamic:
            return own_cell(array)
        return self._cell(value).store(array, Form.of(array))

    def write_over(self, target: Slot, array: Array) -> Slot:
        if target.form is None:
            return super().write_over(target, array)
        return target.cell.store(array, Form.of(array))

    def clobber(self, target: Slot) -> None:
        if target.cell.variable is None:
            target.cell.poison()

    def reshaped(self, tensor: Slot, array: Array) -> Slot:
        return Slot(tensor.cell, Form.of(array))

    def joined(self, value: SSAValue, tensor: Slot) -> Slot:
        if value in self._dynamic:
            return own_cell(self.read(tensor)) if tensor.form else tensor
        cell = self._cell(value)
        return tensor if cell is tensor.cell else Slot(cell, self.settled(tensor).form)

    def settled(self, tensor: Slot) -> Slot:
        return tensor if tensor.form else Slot(tensor.cell, Form.of(self.read(tensor)))

    def pinned(self, value: SSAValue, tensor: Slot) -> Slot:
        location = self._first_location(value, "input")
        if location is None or not self._zero_copy:
            return tensor
        return Slot(self._first_callers[location.node].cell, self.settled(tensor).form)


def _fixed_locations(buffer: Buffer) -> list[FixedLocation]:
    """Those that hold something before a run: inputs, constants, then variables."""
    return [
        location
        for kind in ("input", "constant", "variable")
        for location in buffer.locations
        if location.kind == kind and ge.descriptor_of(location.value).element_count != 0
    ]
