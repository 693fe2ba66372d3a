"""Warns of the constants that float16 cannot hold."""

from collections.abc import Iterable

from xdsl.ir import SSAValue

from xdsl_ge.analysis.subgraphs import outermost_source
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted, quote

_OVERFLOWS_FROM = 65520
"""Halfway from the largest float16, 65504, to the next power of two."""
_VANISHES_UP_TO = 2**-25


def warn_of_range(readers: Iterable[ge.InputPort], report: Reporter) -> None:
    """One warning for each float32 constant that these inputs round to ruin."""
    constants: dict[ge.Const, dict[ge.Node, None]] = {}
    for node, port in readers:
        if (value := node.input(port)) and (constant := _constant_behind(value)):
            constants.setdefault(constant, {})[node] = None
    for constant, nodes in constants.items():
        weights = constant.weights
        if weights and (problem := _why_it_does_not_fit(weights)):
            first, *others = nodes
            names = quote(first.node_name)
            names += f" and {counted(len(others), 'other')}" if others else ""
            report.warning(constant, f"{problem}; it is read by {names}")


def _constant_behind(value: SSAValue) -> ge.Const | None:
    """Looks through the float32 nodes that only hand a constant's elements on."""
    seen: set[ge.Node] = set()
    node = outermost_source(value)
    while node not in seen and ge.descriptor_of(value).dtype is ge.DataType.FLOAT:
        seen.add(node)
        if isinstance(node, ge.Const):
            return node
        if not node.acts_as(ge.View, ge.Transposition, ge.Copy, ge.Enter):
            break
        node = outermost_source(value := node.operands[0])
    return None


def _why_it_does_not_fit(weights: ge.Weights) -> str | None:
    import numpy as np

    if weights.desc.dtype is not ge.DataType.FLOAT or not weights.desc.element_count:
        return None
    values = weights.to_numpy()
    values = values.flat[:1] if weights.is_splat else values
    if not -_OVERFLOWS_FROM < values.min() <= values.max() < _OVERFLOWS_FROM:
        values = values[np.isfinite(values)]
    extreme = max(values.min(initial=0), values.max(initial=0), key=abs)
    if abs(extreme) >= _OVERFLOWS_FROM:
        return f"{extreme:g} does not fit in float16, whose range ends at 65504"
    # Trained weights always hold a few tiny numbers, which do no harm among the others.
    if 0 < abs(extreme) <= _VANISHES_UP_TO:
        return f"{extreme:g} does not fit in float16, where it becomes 0"
    return None
