"""Where a run keeps its tensors: each on its own, or in the device's shared buffers."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliases import variable_name
from xdsl_ge.analysis.memory.buffers import Buffer, Buffers, FixedLocation
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.runner.program import Plan, Program

Loader = Callable[[ge.Node], Array]
"""Gives what a constant or a variable holds before the first run."""


@dataclass(eq=False, slots=True)
class Cell:
    """A place in memory. A write replaces `contents`, and never changes an array."""

    contents: Array | None = None
    variable: ge.Node | None = None
    is_assigned: bool = False


class Form(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @staticmethod
    def of(array: Array) -> Form:
        return Form(array.dtype, array.shape)

    def poison(self) -> Array:
        """NaN, true, or an integer so large that it ends a counting loop."""
        if self.dtype.kind in "iu":
            element = np.frombuffer(b"\x7f" * self.dtype.itemsize, self.dtype)
        else:
            with np.errstate(all="ignore"):
                element = np.array([np.nan]).astype(self.dtype)
        return np.broadcast_to(element.reshape(()), self.shape)


class Tensor(NamedTuple):
    """What flows along a live edge: an address, and how to read what is there."""

    cell: Cell
    form: Form | None
    """None for a reference to a variable, which is whatever was last assigned."""
    view: tuple[int, ...] | None = None
    """The shape in which such a reference shows its variable, if that is another."""


class ValueMemory:
    """Every tensor keeps its value for good. Only variables change."""

    shares_buffers = False

    def __init__(self, load: Loader) -> None:
        self._load = load
        self._variables: dict[str, Cell] = {}
        self._inputs: dict[ge.Node, Array] = {}

    def start_run(self, inputs: Mapping[ge.Node, Array]) -> None:
        self._inputs = {}
        for node, array in inputs.items():
            if not isinstance(node, ge.RefData):
                self._inputs[node] = array
            elif (cell := self.variable(node).cell).contents is None:
                # The caller keeps it from run to run, so it is a variable to us.
                cell.contents = array

    def plan(self, program: Program, graph: ge.Graph) -> Plan:
        """The order in which this run takes a graph's nodes."""
        return program.plan_by_value(graph)

    def assigned_variables(self) -> dict[str, Array]:
        return {
            name: cell.contents
            for name, cell in sorted(self._variables.items())
            if cell.is_assigned and cell.contents is not None
        }

    def read_only(self) -> Iterator[tuple[str, ge.Node, Array, Array]]:
        """What could be overwritten but must not be: what it held, and holds now."""
        return iter(())

    # Tensors that have a fixed location

    def input(self, node: ge.Node) -> Tensor:
        return (
            _alone(self._inputs[node]) if node in self._inputs else self.variable(node)
        )

    def constant(self, node: ge.Node) -> Tensor:
        return _alone(self._load(node))

    def variable(self, node: ge.Node) -> Tensor:
        cell = self._variables.setdefault(variable_name(node), Cell(variable=node))
        return Tensor(cell, None)

    def result(self, value: SSAValue, tensor: Tensor) -> Array:
        """What the caller finds in an output of the root graph."""
        return self.read(tensor)

    # Reads and writes

    def read(self, tensor: Tensor) -> Array:
        cell, form, view = tensor
        if cell.contents is None and cell.variable is not None:
            cell.contents = self._load(cell.variable)
        found = cell.contents
        if found is not None and view is not None and found.size == math.prod(view):
            return found.reshape(view)
        if found is not None and (form is None or form == (found.dtype, found.shape)):
            return found
        assert form is not None
        if found is None or found.nbytes != form.dtype.itemsize * math.prod(form.shape):
            return form.poison()
        return found.ravel().view(form.dtype).reshape(form.shape)

    def prepare(self, value: SSAValue) -> None:
        """An op is about to read its inputs, and will then write `value`."""

    def write(self, value: SSAValue, array: Array) -> Tensor:
        return _alone(array)

    def write_over(self, target: Tensor, array: Array) -> Tensor:
        """A declared write into the buffer of an input."""
        if target.form:
            return _alone(array)
        old = target.cell.contents
        if target.view is not None and old is not None and old.size == array.size:
            array = array.reshape(old.shape)
        _store(target.cell, array, None)
        return target

    def write_variable(self, name: str, value: SSAValue, array: Array) -> Tensor:
        """A write to an output that is the variable `name`."""
        cell = self._variables.setdefault(name, Cell(variable=ge.producer(value)))
        return _store(cell, array, None)

    def clobber(self, target: Tensor) -> None:
        """A declared write of no stated value."""

    # Edges that share a buffer on the device

    def reshaped(self, tensor: Tensor, array: Array) -> Tensor:
        return _alone(array)

    def joined(self, value: SSAValue, tensor: Tensor) -> Tensor:
        """`value` is one of several tensors, and this time it is `tensor`."""
        return tensor

    def settled(self, tensor: Tensor) -> Tensor:
        """Makes a reference to a variable the value that the variable has now."""
        return tensor if tensor.form else _alone(self.read(tensor))

    def pinned(self, value: SSAValue, tensor: Tensor) -> Tensor:
        """What a stream op finds at the address that it was given once."""
        return tensor


def _alone(array: Array) -> Tensor:
    return Tensor(Cell(array), Form(array.dtype, array.shape))


def _store(cell: Cell, array: Array, form: Form | None) -> Tensor:
    # An empty tensor takes up none of a buffer that it shares.
    if array.size or form is None:
        cell.contents, cell.is_assigned = array, True
    return Tensor(cell, form)


def _poison(cell: Cell) -> None:
    if cell.contents is not None:
        cell.contents = Form.of(cell.contents).poison()


class DeviceMemory(ValueMemory):
    """
    One cell for each buffer of the memory model. A buffer with several fixed locations
    lies in only one, which the seed picks; what the others hold never gets there.
    Where shapes are unknown, GE gives each tensor a buffer of its own as it runs.
    """

    shares_buffers = True

    def __init__(
        self, load: Loader, root: ge.Graph, seed: int, zero_copy: bool
    ) -> None:
        super().__init__(load)
        self._rng = random.Random(seed)
        self._zero_copy = zero_copy
        self._buffers = Buffers(root)
        self._dynamic = _placed_at_run_time(root)
        self._locations = {
            buffer: locations
            for buffer in self._buffers
            if (locations := _fixed_locations(buffer))
        }
        self._chosen = {
            b: self._rng.choice(locations) for b, locations in self._locations.items()
        }
        self._constants: dict[ge.Node, tuple[Tensor, Array]] = {}
        self._callers: dict[ge.Node, Tensor] = {}
        self._first_callers: dict[ge.Node, Tensor] = {}
        self._scratch: dict[Buffer, Cell] = {}

    def start_run(self, inputs: Mapping[ge.Node, Array]) -> None:
        # The caller has put its old buffers to other use.
        for tensor in self._callers.values():
            _poison(tensor.cell)
        super().start_run(inputs)
        self._callers = {node: _alone(array) for node, array in self._inputs.items()}
        self._first_callers = self._first_callers or self._callers
        self._scratch = {}

    def plan(self, program: Program, graph: ge.Graph) -> Plan:
        return program.plan(graph, lambda steps: [self._rng.random() for _ in steps])

    def read_only(self) -> Iterator[tuple[str, ge.Node, Array, Array]]:
        for node, tensor in self._callers.items():
            yield "the caller's input", node, self._inputs[node], self.read(tensor)
        for node, (tensor, array) in self._constants.items():
            yield "constant", node, array, self.read(tensor)

    def _tensor_at(self, location: FixedLocation) -> Tensor:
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

    def input(self, node: ge.Node) -> Tensor:
        return self._callers.get(node) or self.variable(node)

    def constant(self, node: ge.Node) -> Tensor:
        if node not in self._constants:
            array = self._load(node)
            self._constants[node] = _alone(array), array
        return self._constants[node][0]

    def result(self, value: SSAValue, tensor: Tensor) -> Array:
        array = self.read(tensor)
        # If the buffer lies elsewhere, nothing writes the one that the caller reads.
        is_elsewhere = self._first_location(value, "input", "constant")
        return Form.of(array).poison() if is_elsewhere else array

    def prepare(self, value: SSAValue) -> None:
        if ge.Descriptor.of(value.type).element_count != 0:
            _poison(self._cell(value))

    def write(self, value: SSAValue, array: Array) -> Tensor:
        if value in self._dynamic:
            return _alone(array)
        return _store(self._cell(value), array, Form.of(array))

    def write_over(self, target: Tensor, array: Array) -> Tensor:
        if target.form is None:
            return super().write_over(target, array)
        return _store(target.cell, array, Form.of(array))

    def clobber(self, target: Tensor) -> None:
        if target.cell.variable is None:
            _poison(target.cell)

    def reshaped(self, tensor: Tensor, array: Array) -> Tensor:
        return Tensor(tensor.cell, Form.of(array))

    def joined(self, value: SSAValue, tensor: Tensor) -> Tensor:
        cell = tensor.cell if value in self._dynamic else self._cell(value)
        return (
            tensor if cell is tensor.cell else Tensor(cell, self.settled(tensor).form)
        )

    def settled(self, tensor: Tensor) -> Tensor:
        return (
            tensor if tensor.form else Tensor(tensor.cell, Form.of(self.read(tensor)))
        )

    def pinned(self, value: SSAValue, tensor: Tensor) -> Tensor:
        if (
            not self._zero_copy
            or (location := self._first_location(value, "input")) is None
        ):
            return tensor
        return Tensor(
            self._first_callers[location.node].cell, self.settled(tensor).form
        )


def _placed_at_run_time(root: ge.Graph) -> set[SSAValue]:
    memory = Memory(root)
    unchecked = memory.unchecked_buffers
    return {value for value, buffer in memory.buffers.of.items() if buffer in unchecked}


def _fixed_locations(buffer: Buffer) -> list[FixedLocation]:
    """Those that hold something before a run: inputs, constants, then variables."""
    locations = [
        location
        for location in buffer.locations
        if location.kind != "output"
        and ge.Descriptor.of(location.value.type).element_count != 0
    ]
    return sorted(
        locations,
        key=lambda location: ("input", "constant", "variable").index(location.kind),
    )
