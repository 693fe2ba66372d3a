"""
Finds where a wrong output comes from.

The first value that differs is seldom the cause: nearly all differ by some rounding,
and an attention mask may overflow and still mask. So the search starts at the output,
and goes back through the inputs that are wrong enough to account for each error.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.moves import is_inserted_conversion
from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.subgraphs import outermost_source
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.dtypes import LARGEST_HALF, SMALLEST_NORMAL_HALF
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.interpreters.accuracy import faults
from xdsl_ge.interpreters.accuracy.deviation import EQUAL, Deviation
from xdsl_ge.interpreters.accuracy.faults import Fault, Operand
from xdsl_ge.interpreters.accuracy.scales import extreme_of, joined_inputs
from xdsl_ge.interpreters.accuracy.trace import Computation, Trace

_Symptom = Literal["nans", "overflows", "finite_error"]

_LIKELY_SOURCES: dict[_Symptom, tuple[_Symptom, ...]] = {
    "nans": ("nans", "overflows", "finite_error"),
    "overflows": ("overflows", "nans", "finite_error"),
    "finite_error": ("finite_error", "overflows", "nans"),
}
"""What to look for in a node's inputs, the likeliest first."""

_JUMP = 10
"""A node that makes an error this many times larger is a cause itself."""
_MINOR = 4
"""An error this many times under another, or under the tolerance, is not followed."""


class Cause(NamedTuple):
    step: Computation
    fault: Fault


class CauseFinder:
    def __init__(self, trace: Trace, tolerance: float) -> None:
        self._trace, self._tolerance = trace, tolerance

    def causes(self, ends: Iterable[Computation]) -> list[Cause]:
        """Of the errors at these steps, in the order of the run, and one for a node."""
        stack: list[tuple[Computation, _Symptom]] = [(x, _symptom(x)) for x in ends]
        seen: set[tuple[int, _Symptom]] = set()
        roots: list[Computation] = []
        while stack:
            step, symptom = stack.pop()
            if (step.tick, symptom) in seen:
                continue
            seen.add((step.tick, symptom))
            sources, found = self._blamed(step, symptom)
            stack.extend((source, found) for source in sources)
            # An overflow stays a fault of its own when the inputs are wrong as well.
            is_own = symptom == "overflows" and step.deviation.is_out_of_range
            if not sources or (is_own and found == "finite_error"):
                roots.append(step)
        first: dict[ge.Node, Computation] = {}
        for root in sorted(roots, key=lambda root: root.tick):
            first.setdefault(root.node, root)
        causes = {c.step.node: c for c in map(self._explain, first.values())}
        return sorted(causes.values(), key=lambda cause: cause.step.tick)

    def _inputs(self, step: Computation) -> list[Computation]:
        return self._trace.measured(self._trace.inputs(step))

    def _blamed(
        self, step: Computation, symptom: _Symptom
    ) -> tuple[list[Computation], _Symptom]:
        """The inputs that account for a symptom, and what is wrong with them."""
        inputs, is_finite = self._inputs(step), symptom == "finite_error"
        if is_finite and (moving := self._moving(step, inputs)):
            return moving, symptom
        own = min(step.deviation.finite_error, 1) if is_finite else 1
        worst = min(_worst_error(inputs), 1)
        least = max(own / _JUMP, worst / _MINOR, self._tolerance / _MINOR)
        for sought in _LIKELY_SOURCES[symptom]:
            floor = least if sought == "finite_error" else 0
            found = [x for x in inputs if getattr(x.deviation, sought) > floor]
            is_hidden = is_finite and sought == "overflows"
            if found and is_hidden and self._absorbs_overflow(step):
                found = [x for x in found if not x.deviation.is_out_of_range]
            if found:
                return found, sought
        return [], symptom

    def _moving(
        self, step: Computation, inputs: list[Computation]
    ) -> list[Computation]:
        """
        Where a node only adds or joins its inputs, their differences reach its result
        as they are. A small input moves that little, however wrong it is.
        """
        own, is_join = step.deviation, len(joined_inputs(step.node)) > 1
        if not (is_join or step.node.acts_as(*faults.SUMS)):
            return []
        least = max(min(own.finite_error, 1) / _JUMP, self._tolerance / _MINOR)

        def moves(x: Deviation) -> bool:
            is_felt = x.finite_error > least and x.difference * _MINOR >= own.difference
            return is_felt or (is_join and x.finite_error > self._tolerance)

        return [x for x in inputs if moves(x.deviation)]

    def _absorbs_overflow(self, step: Computation) -> bool:
        if (other := self._trace.counterparts.get(step.value)) is None:
            return False
        node = ge.producer(other)
        inputs = [self._recorded(value, step) for value in node.inputs]
        is_complete = sum(x is not None for x in inputs) == len(node.data_operands)
        return is_complete and faults.absorbs_overflow(node, inputs)

    def _recorded(self, value: SSAValue | None, reader: Computation) -> Array | None:
        """A value that comes into a loop from outside has been computed only once."""
        reference = self._trace.reference
        array = reference.get(value, reader.time)
        return reference.get(value, 0) if array is None else array

    def _explain(self, step: Computation) -> Cause:
        node, deviation = step.node, step.deviation
        operands, before = list(self._operands(step)), _worst_error(self._inputs(step))
        has_jumped = deviation.error > _JUMP * before
        fault = faults.overflow_fault(operands, deviation)
        if fault and deviation.error < np.inf and self._absorbs_overflow(step):
            fault = fault if deviation.overflows else None
            operands = [x for x in operands if x.peak <= LARGEST_HALF]
        fault = fault or self._other_constant(step)
        if fault is None and _rounds_to_half(node):
            fault = faults.digits_fault(node, operands, deviation)
        if fault is None and has_jumped and (source := self._first_to_vanish(step)):
            lost = source.deviation
            text = (
                f"{lost.underflows:,} of its {lost.size:,} results are too small for "
                f"float16 and become 0, which ruins {named(node)}"
            )
            return Cause(source, Fault("underflow", text))
        return Cause(step, fault or self._plain_fault(step, before))

    def _plain_fault(self, step: Computation, before: float) -> Fault:
        node, deviation, other = step.node, step.deviation, self._counterpart(step)
        if other is not None and other.real_type != node.real_type:
            text = f"its op type in the first model is {other.real_type}"
            return Fault("differs", text)
        if not deviation.size:
            return Fault("differs", "its result has another shape")
        if deviation.error == np.inf and not (deviation.nans or deviation.overflows):
            text = "it gives NaN or infinity in the first model, which should be right"
            return Fault("differs", text)
        if ge.descriptor_of(step.value).dtype is ge.DataType.BOOL and before:
            text = f"an error of {before:.2g} in its inputs changes its answer"
            return Fault("sensitive", text)
        after = f"{deviation.error:.2g}"
        if deviation.nans or deviation.overflows:
            after = "NaN" if deviation.nans else "infinity"
        if deviation.error <= _JUMP * before:
            text = f"no single node is at fault: rounding adds up to {after} by here"
            return Fault("rounding", text)
        if not before and not _rounds_to_half(node):
            text = f"its inputs are the same, but its result is off by {after}"
            return Fault("differs", text)
        given = f"an error of {before:.2g}" if before else "the rounding"
        return Fault("sensitive", f"it turns {given} in its inputs into {after}")

    def _counterpart(self, step: Computation) -> ge.Node | None:
        """The node of the first model, unless one of the two does the work of more."""
        if (value := self._trace.counterparts.get(step.value)) is None:
            return None
        other = ge.producer(value)
        return other if original_names(other) == original_names(step.node) else None

    def _operands(self, step: Computation) -> Iterator[Operand]:
        node, other = step.node, self._counterpart(step)
        for port, value in node.connected_inputs():
            if node.input_desc(port).dtype is not ge.DataType.FLOAT16:
                continue
            value = _before_conversions(value)
            given = other and other.input(port)
            if given and (array := self._recorded(given, step)) is not None:
                source = outermost_source(_before_conversions(given))
                yield Operand(source, extreme_of(array))
            elif (array := self._trace.constants.get(value)) is not None:
                # Folding has left no trace of what these weights should have been.
                if np.isinf(array).any():
                    yield Operand(ge.producer(value), np.inf)
            elif (last := self._trace.latest([value], step.tick)) and last.is_measured:
                yield Operand(last.node, last.deviation.peak)

    def _other_constant(self, step: Computation) -> Fault | None:
        trace, other = self._trace, self._counterpart(step)
        for port, value in step.node.connected_inputs():
            given = other and other.input(port)
            array = trace.constants.get(value := _before_conversions(value))
            if given is None or array is None:
                continue
            found = trace.measure(given, 0, value, array) or EQUAL
            is_tiny = array.dtype == np.float16 and found.peak < SMALLEST_NORMAL_HALF
            if found.error > self._tolerance / _MINOR and not is_tiny:
                name = quote(outermost_source(given).node_name)
                text = f"its constant {name} is off by {found.error:.2g}"
                return Fault("differs", text)
        return None

    def _first_to_vanish(self, step: Computation) -> Computation | None:
        """Zeros among larger numbers are a small error, until one is divided by."""
        first, inputs = None, self._inputs(step)
        while lost := [x for x in inputs if x.deviation.underflows]:
            first = max(lost, key=lambda x: x.deviation.underflows / x.deviation.size)
            inputs = self._inputs(first)
        return first


def _worst_error(steps: Iterable[Computation]) -> float:
    return max((step.deviation.finite_error for step in steps), default=0)


def _symptom(step: Computation) -> _Symptom:
    if step.deviation.nans:
        return "nans"
    return "overflows" if step.deviation.overflows else "finite_error"


def _rounds_to_half(node: ge.Node) -> bool:
    descs = (node.input_desc(port) for port, _ in node.connected_inputs())
    return any(desc.dtype is ge.DataType.FLOAT16 for desc in descs)


def _before_conversions(value: SSAValue) -> SSAValue:
    while is_inserted_conversion(node := ge.producer(value)):
        value = node.data_operands[0]
    return value
