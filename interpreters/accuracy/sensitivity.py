"""Tells from one float32 run how much harm float16 would do at each node."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.subgraphs import outermost_source, results_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.dtypes import LARGEST_HALF
from xdsl_ge.interpreters.accuracy import faults
from xdsl_ge.interpreters.accuracy.deviation import EQUAL, measure
from xdsl_ge.interpreters.accuracy.faults import ORDINARY_ERROR, Fault, Operand
from xdsl_ge.interpreters.accuracy.rehearsal import Rounder, Rounding
from xdsl_ge.interpreters.accuracy.scales import extreme_of

_FAINT = 2.0**-20
"""Float16 has about one digit for a number this small."""
_FAINT_SHARE = 1e-3
"""Any tensor has a few such numbers by chance."""
_DECAY = 0.5
"""The share of a node's risk that falls to the nodes that feed it."""

ROUNDING = Fault("rounding", "its rounding is ordinary, but adds to that of others")


class Risk(NamedTuple):
    score: float
    """About the error from float16 in this node alone, up to 1. Plain rounding is 0."""
    fault: Fault

    @property
    def is_ordinary(self) -> bool:
        return self.score <= ORDINARY_ERROR


class Sensitivity(Rounder):
    """It computes each node once more, in float16, so a run takes as long as two."""

    def __init__(self, nodes: Mapping[ge.Node, Rounding], max_bytes: int) -> None:
        super().__init__(nodes, max_bytes, None)
        self._own: dict[ge.Node, Risk] = {}
        self._out_of_range: set[ge.Node] = set()

    def apply(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> Sequence[Array]:
        results = super().apply(node, arguments)
        if node in self._roundings and not node.acts_as(ge.Sampling, ge.ListOp):
            risk = self._risk(node, arguments, results)
            if node not in self._own or risk.score > self._own[node].score:
                self._own[node] = risk
        return results

    def _risk(
        self, node: ge.Node, inputs: Sequence[Array | None], expected: Sequence[Array]
    ) -> Risk:
        operands, computed = list[Operand](), list[Array]()
        for port, source in self._roundings[node].inputs.items():
            if (x := inputs[port]) is not None:
                operands.append(Operand(source, extreme_of(x)))
                if not isinstance(source, ge.Const):
                    computed.append(x)
        try:
            deviations = map(measure, expected, self.in_float16(node, inputs))
        except GeError:
            return Risk(1, Fault("sensitive", "it fails once its inputs are rounded"))
        worst = max(deviations, key=lambda x: x.error, default=EQUAL)
        if fault := faults.overflow_fault(operands, worst):
            is_clipped = fault.kind == "constant" and worst.error <= ORDINARY_ERROR
            is_harmless = is_clipped or (
                not worst.overflows and faults.absorbs_overflow(node, inputs)
            )
            if not is_harmless:
                self._out_of_range.add(node)
                return Risk(1, fault)
        off = "NaN or infinity" if worst.error == np.inf else f"{worst.error:.2g}"
        if worst.error > ORDINARY_ERROR:
            in_range = [x for x in operands if x.peak <= LARGEST_HALF]
            text = f"it turns the rounding in its inputs into an error of {off}"
            fault = faults.digits_fault(node, in_range, worst)
            return Risk(min(worst.error, 1), fault or Fault("sensitive", text))
        # These are no error beside larger numbers, until a later node divides by one.
        for role, arrays in (("results", expected), ("inputs", computed)):
            if share := _faint_share(arrays):
                text = f"{share:.1%} of its {role} are too small for float16"
                return Risk(ORDINARY_ERROR, Fault("underflow", text))
        return Risk(0, ROUNDING)

    def risks(self) -> dict[ge.Node, Risk]:
        """
        A node that magnifies errors also magnifies those of the nodes before it, so
        they share its risk. That does not hold for an overflow, which each node shows.
        """
        found = dict(self._own)
        for node, risk in sorted(self._own.items(), key=lambda item: -item[1].score):
            if risk.is_ordinary or node in self._out_of_range:
                continue
            fault = Fault("feeds", f"it feeds {named(node)}, where {risk.fault.text}")
            level, score = {node}, risk.score * _DECAY
            while level and score > ORDINARY_ERROR:
                level = {
                    source
                    for reader in level
                    for source in _feeders(reader)
                    if source not in found or found[source].score < score
                }
                found.update(dict.fromkeys(level, Risk(score, fault)))
                score *= _DECAY
        return found


def _feeders(node: ge.Node) -> Iterator[ge.Node]:
    if not node.subgraphs:
        yield from map(outermost_source, node.data_operands)
    for graph in node.subgraphs:
        for output, port in results_of(graph).values():
            if value := output.input(port):
                yield outermost_source(value)


def _faint_share(arrays: Sequence[Array]) -> float:
    shares = (
        np.count_nonzero((np.abs(x) < _FAINT) & (x != 0)) / x.size
        for x in arrays
        if x.size and x.dtype == np.float32
    )
    return float(share) if (share := max(shares, default=0)) >= _FAINT_SHARE else 0
