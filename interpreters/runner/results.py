"""What counts as the result of a graph, and how two results differ."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.runner.evaluator import describe_array
from xdsl_ge.interpreters.runner.samples import OPAQUE


@dataclass
class Run:
    """What one run of a graph left behind."""

    number: int
    """Counting from 1."""
    outputs: dict[str, Array | None] = field(default_factory=lambda: {})
    """In order, by the model's names or as `output_0` and so on. None is dead."""
    variables: dict[str, Array] = field(default_factory=lambda: {})
    """The variables that this run or an earlier one wrote."""
    faults: list[str] = field(default_factory=lambda: [])
    """On device memory, each way in which the run went wrong."""


def format_elements(array: Array) -> str:
    """In nested brackets, on one line, each with as few digits as identify it."""
    if array.ndim == 0:
        return str(array[()]).lower()
    return f"[{', '.join(format_elements(array[i, ...]) for i in range(len(array)))}]"


def unequal(expected: Array, found: Array) -> Array:
    """For each element, whether it differs. NaN equals NaN."""
    with np.errstate(all="ignore"):
        differs = (expected != found) & ((expected == expected) | (found == found))
    return np.asarray(differs)


def mismatch(
    expected: Array | None, found: Array | None, where: Array | None = None
) -> str | None:
    """
    How `found` is wrong, as the rest of a sentence about it. `where` marks the
    elements that count as wrong, which by default are all that differ.
    """
    if expected is found:
        return None
    if expected is None or found is None:
        return f"is {'dead' if found is None else 'live'}, but should not be"
    if OPAQUE in (expected.dtype, found.dtype):
        is_same = expected.dtype == found.dtype and expected == found
        return None if is_same else "is computed in another way"
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"is {describe_array(found)}, but should be {describe_array(expected)}"
    where = unequal(expected, found) if where is None else where
    if not (count := np.count_nonzero(where)):
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(where), expected.shape)))
    wrong, right = (format_elements(x[*index, ...]) for x in (found, expected))
    if not index:
        return f"is {wrong}, but should be {right}"
    return (
        f"has {wrong} at {list(index)}, but should have {right} "
        f"({count} of {expected.size} elements differ)"
    )


def variable_lack(is_expected: bool) -> str:
    """What is wrong with a variable that only one of two runs wrote."""
    if is_expected:
        return "is not written, but should be"
    return "is written, but should not be"


def run_differences(expected: Run, found: Run) -> Iterator[str]:
    """For two runs with as many outputs."""
    outputs = zip(expected.outputs.items(), found.outputs.values(), strict=True)
    for (name, array), other in outputs:
        if how := mismatch(array, other):
            yield f"{name} {how}"
    for name in expected.variables | found.variables:
        old, new = expected.variables.get(name), found.variables.get(name)
        if old is None or new is None:
            yield f"variable {quote(name)} {variable_lack(old is not None)}"
        elif how := mismatch(old, new):
            yield f"variable {quote(name)} {how}"
