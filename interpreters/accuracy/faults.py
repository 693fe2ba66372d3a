"""The ways in which float16 ruins a node, told from the sizes of what it works on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.dtypes import LARGEST_HALF, SMALLEST_NORMAL_HALF
from xdsl_ge.dialects.limits import MAX_TENSOR_BYTES
from xdsl_ge.interpreters.accuracy.deviation import Deviation, measure
from xdsl_ge.interpreters.runner.evaluator import Evaluator

Kind = Literal[
    "constant",
    "overflow",
    "underflow",
    "cancellation",
    "sensitive",
    "feeds",
    "rounding",
    "differs",
    "size",
]
ORDINARY_ERROR = 2e-3
"""Rounding a node's inputs and results seldom does more than this."""

SUMS = ge.Add, ge.AddV2, ge.Sub, ge.AddN, ge.BiasAdd, ge.ReduceSum

_BEYOND = "and float16 ends at 65504"
_CANCELS_FROM = 10
"""A result this many times smaller than its terms has lost a digit of the three."""


class Fault(NamedTuple):
    kind: Kind
    text: str
    """A clause about the node, such as `its result reaches 1.18e+05`."""


class Operand(NamedTuple):
    """An input that a node reads as float16."""

    source: ge.Node
    extreme: float
    """Its element furthest from 0, before it was rounded."""

    @property
    def is_constant(self) -> bool:
        return isinstance(self.source, ge.Const)

    @property
    def peak(self) -> float:
        return abs(self.extreme)

    def __str__(self) -> str:
        role = "constant" if self.is_constant else "input"
        return f"its {role} {quote(self.source.node_name)}"


def overflow_fault(operands: Sequence[Operand], result: Deviation) -> Fault | None:
    for operand in sorted(operands, key=lambda operand: not operand.is_constant):
        if operand.peak > LARGEST_HALF:
            kind = "constant" if operand.is_constant else "overflow"
            return Fault(kind, f"{operand} reaches {operand.extreme:.3g}, {_BEYOND}")
    if result.overflows and result.is_out_of_range:
        return Fault("overflow", f"its result reaches {result.peak:.3g}, {_BEYOND}")
    return None


def digits_fault(
    node: ge.Node, operands: Sequence[Operand], result: Deviation
) -> Fault | None:
    """For a node whose result is wrong though all that it works on is in range."""
    too_small = "which is too small for float16"
    for operand in operands:
        if 0 < operand.peak < SMALLEST_NORMAL_HALF / 16:
            kind = "constant" if operand.is_constant else "underflow"
            return Fault(kind, f"{operand} is at most {operand.peak:.3g}, {too_small}")
    if 0 < result.peak < SMALLEST_NORMAL_HALF:
        text = f"its result is at most {result.peak:.3g}, {too_small}"
        return Fault("underflow", text)
    sizes = [operand.peak for operand in operands]
    if node.acts_as(*SUMS) and max(sizes, default=0) > _CANCELS_FROM * result.peak:
        return Fault(
            "cancellation",
            f"terms of up to {max(sizes):.3g} cancel to at most {result.peak:.3g}, "
            "and float16 keeps only three digits of each",
        )
    return None


def absorbs_overflow(node: ge.Node, inputs: Sequence[Array | None]) -> bool:
    """Whether infinity does as well as each huge input, as a mask does in a softmax."""
    evaluator = Evaluator(MAX_TENSOR_BYTES)
    try:
        expected = evaluator.compute(node, inputs)
        found = evaluator.compute(node, list(map(_overflowed, inputs)))
    except GeError:
        return False
    return all(x.error <= ORDINARY_ERROR for x in map(measure, expected, found))


def _overflowed(array: Array | None) -> Array | None:
    if array is None or array.dtype.kind != "f":
        return array
    return np.where(np.abs(array) > LARGEST_HALF, np.copysign(np.inf, array), array)
