"""Follows a run, and measures each value against its counterpart in a recorded one."""

import os
import pickle
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.subgraphs import results_of
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.accuracy.counterparts import counterparts
from xdsl_ge.interpreters.accuracy.deviation import EQUAL, Deviation, Metric, measure
from xdsl_ge.interpreters.layouts import to_origin

_MAX_BYTES_IN_MEMORY = 2**26


class Recording:
    """
    An observer for the runner. A network's values can add up to many times what is live
    at once, so all but the first few go to `spill`, a temporary file.
    """

    def __init__(self, spill: IO[bytes], budget: int = _MAX_BYTES_IN_MEMORY) -> None:
        self._spill, self._budget = spill, budget
        self.values: dict[SSAValue, list[Array | int]] = {}
        """In the order of the run, and for each time: the array, or its offset."""

    def __call__(self, node: ge.Node, arrays: Sequence[Array | None]) -> None:
        for value, array in zip(node.outputs, arrays, strict=False):
            if array is not None:
                # The model holds its constants anyway.
                kept = array if isinstance(node, ge.Const) else self._store(array)
                self.values.setdefault(value, []).append(kept)

    def _store(self, array: Array) -> Array | int:
        if array.nbytes <= self._budget:
            self._budget -= array.nbytes
            return array
        offset = self._spill.seek(0, os.SEEK_END)
        pickle.dump(array, self._spill, protocol=5)
        return offset

    def get(self, value: SSAValue | None, time: int) -> Array | None:
        """What a value was when it was computed for that time, counting from 0."""
        if value is None or time >= len(entries := self.values.get(value, [])):
            return None
        if not isinstance(entry := entries[time], int):
            return entry
        self._spill.seek(entry)
        return pickle.load(self._spill)


class Computation(NamedTuple):
    """One time that a value was computed."""

    tick: int
    """Its place in the run, by which computations sort."""
    value: OpResult
    time: int
    """How often the value had been computed before, which is 0 outside loops."""
    deviation: Deviation = EQUAL
    is_measured: bool = False
    """Whether the other run has such a value."""

    @property
    def node(self) -> ge.Node:
        return ge.producer(self.value)


class Trace:
    """An observer for the runner."""

    def __init__(self, root: ge.Graph, reference: Recording, metric: Metric) -> None:
        self.reference = reference
        self.metric: Metric = metric
        nodes = (node for g in root.all_graphs() for node in topological_order(g))
        values = (value for node in nodes for value in node.outputs)
        self.counterparts = counterparts(reference.values, values)
        self.steps: dict[SSAValue, list[Computation]] = {}
        self.constants: dict[SSAValue, Array] = {}
        self.ticks = 0

    def __call__(self, node: ge.Node, arrays: Sequence[Array | None]) -> None:
        for value, array in zip(node.outputs, arrays, strict=False):
            if array is None:
                continue
            if isinstance(node, ge.Const):
                self.constants[value] = array
            steps = self.steps.setdefault(value, [])
            step = Computation(self.ticks, value, len(steps))
            other = self.counterparts.get(value)
            if other and (deviation := self.measure(other, step.time, value, array)):
                step = step._replace(deviation=deviation, is_measured=True)
            steps.append(step)
            self.ticks += 1

    def measure(
        self, other: SSAValue, time: int, value: SSAValue, array: Array
    ) -> Deviation | None:
        """`array`, which `value` holds, against `other` of the recorded run."""
        if (expected := self.reference.get(other, time)) is None:
            return None
        descs = ge.descriptor_of(other), ge.descriptor_of(value)
        try:
            expected, array = map(to_origin, (expected, array), descs)
        except ge.OpError:
            return None
        expected, array = expected.squeeze(), array.squeeze()
        is_static = all(desc.element_count is not None for desc in descs)
        if expected.shape != array.shape and (is_static or expected.size == array.size):
            # A pass has rearranged the value. Only a dynamic size can go wrong.
            return None
        return measure(expected, array, self.metric)

    def latest(self, values: Iterable[SSAValue], before: int) -> Computation | None:
        """The last time before a tick that any of the values was computed."""
        found: list[Computation] = []
        for value in values:
            steps = self.steps.get(value, [])
            if count := bisect_left(steps, before, key=lambda step: step.tick):
                found.append(steps[count - 1])
        return max(found, default=None)

    def inputs(self, step: Computation) -> list[Computation]:
        """The steps that gave a step its inputs, across the borders of subgraphs."""
        found = (self.latest(values, step.tick) for values in _sources(step.value))
        return list(filter(None, found))

    def measured(self, steps: Iterable[Computation]) -> list[Computation]:
        """These steps, with the nearest measured ones for each that is not."""
        found = reached(steps, lambda x: () if x.is_measured else self.inputs(x))
        return sorted(step for step in found if step.is_measured)


def _sources(value: OpResult) -> Iterator[list[SSAValue]]:
    """For each thing that a value depends on, the values of which one gives it."""
    node = ge.producer(value)
    if isinstance(node, ge.Data) and (edge := node.parent_input) is not None:
        yield _carried(*edge)
    elif node.acts_as(ge.While):
        yield _carried(node, value.index)
        if (condition := node.subgraphs[0].net_output) is not None:
            yield [*condition.data_operands]
    elif node.subgraphs:
        yield _returned(node.subgraphs, value.index)
        if node.acts_as(ge.Conditional):
            yield [node.data_operands[0]]
    else:
        yield from ([operand] for operand in node.data_operands)


def _carried(holder: ge.Node, port: int) -> list[SSAValue]:
    """A subgraph's argument: the holder's input, or what a loop's body made of it."""
    bodies = holder.subgraphs[1:] if holder.acts_as(ge.While) else []
    return [*filter(None, [holder.input(port)]), *_returned(bodies, port)]


def _returned(graphs: Iterable[ge.Graph], port: int) -> list[SSAValue]:
    edges = filter(None, (results_of(graph).get(port) for graph in graphs))
    return [value for node, index in edges if (value := node.input(index))]
