"""
What an error is measured against.

One tensor may hold things of different kinds, such as boxes in pixels beside scores up
to 1, or logits beside a mask. Against the largest value, the smaller kind would never
be judged. Against its own size, each number that is merely near 0 would raise an alarm.
So a tensor is cut into parts, and each is measured against its own largest value.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.analysis.interface import Result
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.interpreters.runner.evaluator import Evaluator

_GAP = 16
"""Magnitudes that are this many times apart, with none between, are of two kinds."""
_FEW = 4
"""Fewer numbers than this may lie so far below the others by chance."""
_NEAR_ZERO = 1e-2
"""Of what lies below a gap, in a tensor that is larger than 1."""
_FAINT_PART = 1e-3
"""Of a part that the model joins to others, as a share of them or of 1."""
_UNLIKELY = 0.1
"""A sigmoid that finds nothing gives tiny scores, whose digits do not matter."""


def widened(array: Array) -> Array:
    """In a type that numpy is fast at, and in which a difference does not wrap."""
    return array.astype(np.float32) if array.itemsize < 4 else array


def extreme_of(array: Array) -> float:
    """The finite element that is furthest from 0, with its sign."""
    array = np.abs(array) if array.dtype.kind == "c" else widened(array)
    ends = float(array.max(initial=0)), float(array.min(initial=0))
    if all(map(math.isfinite, ends)):
        return max(ends, key=abs)
    return extreme_of(array[np.isfinite(array)])


def scales_of(array: Array, peak: float) -> Array | float:
    """
    From the numbers alone: they fall apart where the sizes of the slices along an axis
    leave a gap, or else those of the elements. No part then counts as smaller than 1.
    """
    if peak < _GAP or array.dtype.kind in "biu":
        return peak or 1
    sizes = np.nan_to_num(np.abs(widened(array)), nan=0, posinf=0)
    axes = range(array.ndim)
    for axis in axes:
        slices = sizes.max(tuple(a for a in axes if a != axis), keepdims=True)
        if (found := _by_gaps(slices, sizes.size // slices.size, _FEW)) is not None:
            return found
    # What stands out only in the negative is a mask, however few elements it leaves.
    is_mask = float(np.nanmax(widened(array))) * _GAP < peak
    found = _by_gaps(sizes, 1, 1 if is_mask else _FEW)
    return peak if found is None else found


def _by_gaps(sizes: Array, weight: int, least: int) -> Array | None:
    """For each size, the largest of its kind. Each stands for `weight` elements."""
    ordered = np.sort(sizes[sizes > _NEAR_ZERO])
    with np.errstate(over="ignore"):
        (below,) = np.nonzero(np.maximum(ordered[:-1], 1) * _GAP <= ordered[1:])
    if not (below := below[(below + 1) * weight >= least]).size:
        return None
    tops = np.append(ordered[below], ordered[-1])
    return np.maximum(tops, 1)[np.searchsorted(tops, sizes)]


def joined_inputs(node: ge.Node) -> list[SSAValue]:
    """The inputs whose elements the node only hands on, or none if it computes."""
    if node.acts_as(ge.Copy, ge.Conversion):
        return list(node.data_operands)
    if not node.definition.moves_elements:
        return []
    ports = node.signature.inputs.expand(len(node.inputs))
    pairs = zip(ports, node.inputs, strict=False)
    return [value for port, value in pairs if value and port.role is PortRole.DATA]


def assembly(results: Iterable[SSAValue]) -> set[SSAValue]:
    """These values, and those whose elements are only moved into them."""
    return reached(results, lambda value: joined_inputs(ge.producer(value)))


class OutputScales:
    """
    An observer for the run that is taken to be right. The graph tells more than the
    numbers: what a model concatenates into an output, it has computed apart. So each
    such part gets its own scale, which is then moved as its elements are.
    """

    def __init__(self, results: Sequence[Result], max_bytes: int) -> None:
        self._results, self._evaluator = results, Evaluator(max_bytes)
        self._assembly = assembly(result.value for result in results)
        nodes = map(ge.producer, self._assembly)
        self._wanted = self._assembly.union(
            *(node.data_operands for node in nodes if joined_inputs(node))
        )
        self._arrays: dict[SSAValue, Array] = {}
        self._scales: dict[SSAValue, Array] = {}

    def __call__(self, node: ge.Node, arrays: Sequence[Array | None]) -> None:
        for value, array in zip(node.outputs, arrays, strict=False):
            if array is not None and value in self._wanted:
                self._arrays[value] = array
        if not self._assembly.isdisjoint(node.outputs):
            moved = self._moved(node)
            for value in filter(self._arrays.__contains__, node.outputs):
                array = self._arrays[value]
                scale = moved[value.index] if moved else _own_scale(node, array)
                self._scales[value] = scale

    def _moved(self, node: ge.Node) -> Sequence[Array]:
        """A kernel takes only its node's type, so the scales go as numbers of that."""
        joined = joined_inputs(node)
        if not joined or not all(map(self._scales.__contains__, joined)):
            return ()
        if node.acts_as(ge.Copy, ge.Cast):
            return [self._scales[value] for value in joined]
        inputs = [value and self._arrays.get(value) for value in node.inputs]
        with np.errstate(all="ignore"):
            for port, value in node.connected_inputs():
                if value in joined:
                    inputs[port] = self._scales[value].astype(self._arrays[value].dtype)
        try:
            return self._evaluator.compute(node, inputs)
        except GeError:
            return ()

    def of(self, name: str, array: Array) -> Array | None:
        """For an output, given as its caller gets it."""
        value = next(result.value for result in self._results if result.name == name)
        scales = self._scales.get(value)
        if scales is None or scales.size != array.size or array.dtype.kind in "biuc":
            return None
        scales = widened(scales).reshape(array.shape)
        unit = min(abs(extreme_of(scales)), 1) or 1
        # Padding, and parts that are all but 0, have no scale of their own.
        scales = np.where(scales >= _FAINT_PART * unit, scales, unit)
        # The output may hold only the smaller elements of a part, as a slice does.
        return np.minimum(scales, scales_of(array, abs(extreme_of(array))))


def _own_scale(node: ge.Node, array: Array) -> Array:
    peak = abs(extreme_of(array))
    if node.acts_as(ge.Sigmoid):
        peak = max(peak, _UNLIKELY)
    return np.broadcast_to(scales_of(array, peak) if peak else 0.0, array.shape)
