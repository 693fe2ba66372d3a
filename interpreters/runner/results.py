"""What counts as the result of a graph, and how two results differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.equivalence.samples import OPAQUE
from xdsl_ge.interpreters.runner.evaluator import describe_array

_TOLERANCES = {2: 4e-3, 4: 1e-5, 8: 1e-12}
"""The relative error that rounding explains, by the bytes of a float."""


class Result(NamedTuple):
    value: SSAValue
    reader: ge.InputPort | None
    """The input of the NetOutput, if the graph has one."""

    @property
    def desc(self) -> ge.Descriptor:
        if self.reader is None:
            return ge.descriptor_of(self.value)
        return self.reader.node.input_desc(self.reader.port)


def has_declared_results(root: ge.Graph) -> bool:
    return root.net_output is not None or bool(root.listed("output"))


def results_of(root: ge.Graph) -> list[Result]:
    """The NetOutput's inputs, or else the listed outputs, or else the sinks'."""
    nodes = root.nodes
    if outputs := [node for node in nodes if isinstance(node, ge.NetOutput)]:
        return [
            Result(value, ge.InputPort(node, port))
            for node in outputs
            for port, value in node.connected_inputs()
        ]
    if listed := root.listed("output"):
        values = {
            (node.node_name, str(port)): value
            for node in nodes
            for port, value in enumerate(node.outputs)
        }
        names = {node.node_name for node in nodes}
        if lost := [name for name, _ in listed if name not in names]:
            raise GeError(f"it lists the output {quote(lost[0])}, but lacks it", root)
        # A target that only has to run is listed too, and has no such output.
        return [Result(values[entry], None) for entry in listed if entry in values]
    return [
        Result(value, None)
        for node in nodes
        if not isinstance(node, ge.Data | ge.Variable | ge.Assignment)
        and not any(result.uses for result in node.results)
        for value in node.outputs
    ]


def output_name(position: int) -> str:
    """By position, since a pass may put another node in front of the NetOutput."""
    return f"output_{position}"


@dataclass
class Run:
    """What one run of a graph left behind."""

    number: int
    """Counting from 1."""
    outputs: dict[str, Array | None] = field(default_factory=lambda: {})
    """`output_0`, `output_1` and so on. None is a dead value."""
    variables: dict[str, Array] = field(default_factory=lambda: {})
    """The variables that this run or an earlier one wrote."""
    faults: list[str] = field(default_factory=lambda: [])
    """On device memory, each way in which the run went wrong."""


def format_elements(array: Array) -> str:
    """In nested brackets, on one line, each with as few digits as identify it."""
    if array.ndim == 0:
        return str(array[()]).lower()
    return f"[{', '.join(format_elements(array[i, ...]) for i in range(len(array)))}]"


def _unequal(expected: Array, found: Array, is_exact: bool) -> Array:
    with np.errstate(all="ignore"):
        unequal = (expected != found) & ((expected == expected) | (found == found))
        is_rounded = "float" in expected.dtype.name or expected.dtype.kind == "c"
        if is_exact or not is_rounded or not unequal.any():
            return np.asarray(unequal)
        tolerance = _TOLERANCES[max(2, np.abs(expected).itemsize)]
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        a, b = expected.astype(wide), found.astype(wide)
        # A sum that cancels keeps the rounding error of its terms.
        sizes = np.abs(a[np.isfinite(a)])
        typical = float(np.median(sizes)) if sizes.size else 0.0
        return unequal & ~np.isclose(b, a, tolerance, tolerance * typical)


def mismatch(
    expected: Array | None, found: Array | None, *, is_exact: bool = True
) -> str | None:
    """How `found` is wrong, as the rest of a sentence about it. NaN equals NaN."""
    if expected is found:
        return None
    if expected is None or found is None:
        return f"is {'dead' if found is None else 'live'}, but should not be"
    if OPAQUE in (expected.dtype, found.dtype):
        is_same = expected.dtype == found.dtype and expected == found
        return None if is_same else "is computed in another way"
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"is {describe_array(found)}, but should be {describe_array(expected)}"
    unequal = _unequal(expected, found, is_exact)
    if not (count := np.count_nonzero(unequal)):
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(unequal), expected.shape)))
    wrong, right = (format_elements(x[*index, ...]) for x in (found, expected))
    if not index:
        return f"is {wrong}, but should be {right}"
    return (
        f"has {wrong} at {list(index)}, but should have {right} "
        f"({count} of {expected.size} elements differ)"
    )


def variable_mismatches(
    expected: Mapping[str, Array], found: Mapping[str, Array], *, is_exact: bool = True
) -> Iterator[tuple[str, str]]:
    """Each variable that is wrong, and how."""
    for name in {**expected, **found}:
        if name not in found:
            yield name, "is not written, but should be"
        elif name not in expected:
            yield name, "is written, but should not be"
        elif how := mismatch(expected[name], found[name], is_exact=is_exact):
            yield name, how


def run_differences(expected: Run, found: Run) -> list[str]:
    if len(found.outputs) != len(expected.outputs):
        return [f"{len(found.outputs)} outputs came out, not {len(expected.outputs)}"]
    wrong = [
        f"{name} {how}"
        for name, array in expected.outputs.items()
        if (how := mismatch(array, found.outputs[name]))
    ]
    variables = variable_mismatches(expected.variables, found.variables)
    return wrong + [f"variable {quote(name)} {how}" for name, how in variables]


def differences(expected: Sequence[Run], found: Sequence[Run]) -> list[str]:
    """All that sets two series of runs apart, the faults of the second included."""
    return [
        f"run {run.number}: {text}"
        for reference, run in zip(expected, found, strict=False)
        for text in dict.fromkeys(run_differences(reference, run) + run.faults)
    ]
