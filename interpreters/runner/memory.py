"""Where a run by value keeps its tensors: each on its own, but for variables."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.runner.program import Plan, Program


@dataclass(eq=False, slots=True)
class Cell:
    """A place in memory. A write replaces `contents`, and never changes an array."""

    contents: Array | None = None
    variable: ge.Node | None = None
    is_assigned: bool = False

    def store(self, array: Array, form: Form | None) -> Slot:
        # An empty tensor takes up none of a buffer that it shares.
        if array.size or form is None:
            self.contents, self.is_assigned = array, True
        return Slot(self, form)

    def poison(self) -> None:
        if self.contents is not None:
            self.contents = Form.of(self.contents).poison()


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


class Slot(NamedTuple):
    """What flows along a live edge: an address, and how to read what is there."""

    cell: Cell
    form: Form | None
    """None for a reference to a variable, which is whatever was last assigned."""
    view: tuple[int, ...] | None = None
    """The shape in which such a reference shows its variable, if that is another."""


class ValueMemory:
    """Every tensor keeps its value for good. Only variables change."""

    shares_buffers = False

    def __init__(self, load: Callable[[ge.Node], Array]) -> None:
        """`load` gives what a constant or a variable holds before the first run."""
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

    # Tensors that have a fixed location

    def input(self, node: ge.Node) -> Slot:
        array = self._inputs.get(node)
        return self.variable(node) if array is None else own_cell(array)

    def constant(self, node: ge.Node) -> Slot:
        return own_cell(self._load(node))

    def variable(self, node: ge.Node) -> Slot:
        cell = self._variables.setdefault(variable_name(node), Cell(variable=node))
        return Slot(cell, None)

    def result(self, value: SSAValue, tensor: Slot) -> Array:
        """What the caller finds in an output of the root graph."""
        return self.read(tensor)

    # Reads and writes

    def read(self, tensor: Slot) -> Array:
        cell, form, view = tensor
        if cell.contents is None and cell.variable is not None:
            cell.contents = self._load(cell.variable)
        found = cell.contents
        if found is not None and view is not None and found.size == math.prod(view):
            return found.reshape(view)
        if found is not None and (form is None or form == (found.dtype, found.shape)):
            return found
        assert form is not None
        if found is None or found.nbytes % form.dtype.itemsize:
            return form.poison()
        return resized(found.ravel().view(form.dtype), form.shape)

    def prepare(self, value: SSAValue) -> None:
        """An op is about to read its inputs, and will then write `value`."""

    def write(self, value: SSAValue, array: Array) -> Slot:
        return own_cell(array)

    def write_over(self, target: Slot, array: Array) -> Slot:
        """A declared write into the buffer of an input."""
        if target.form:
            return own_cell(array)
        old = target.cell.contents
        if target.view is not None and old is not None and old.size == array.size:
            array = array.reshape(old.shape)
        target.cell.store(array, None)
        return target

    def write_variable(self, name: str, value: SSAValue, array: Array) -> Slot:
        """A write to an output that is the variable `name`."""
        cell = self._variables.setdefault(name, Cell(variable=ge.producer(value)))
        return cell.store(array, None)

    def clobber(self, target: Slot) -> None:
        """A declared write of no stated value."""

    # Edges that share a buffer on the device

    def reshaped(self, tensor: Slot, array: Array) -> Slot:
        return own_cell(array)

    def joined(self, value: SSAValue, tensor: Slot) -> Slot:
        """`value` is one of several tensors, and this time it is `tensor`."""
        return tensor

    def settled(self, tensor: Slot) -> Slot:
        """Makes a reference to a variable the value that the variable has now."""
        return tensor if tensor.form else own_cell(self.read(tensor))

    def pinned(self, value: SSAValue, tensor: Slot) -> Slot:
        """What a stream op finds at the address that it was given once."""
        return tensor


def resized(array: Array, shape: tuple[int, ...]) -> Array:
    """The first elements of the array in another shape, and zeros if they run out."""
    elements = array.ravel()[: (count := math.prod(shape))]
    if missing := count - elements.size:
        elements = np.concatenate([elements, np.zeros(missing, array.dtype)])
    return elements.reshape(shape)


def own_cell(array: Array) -> Slot:
    return Slot(Cell(array), Form(array.dtype, array.shape))
