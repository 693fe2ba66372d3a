"""What `ge-run` does with the results of a run: it judges, saves or shows them."""

import numpy as np

from xdsl_ge.analysis.interface import VARIABLE_PREFIX, model_results
from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted, printable, quote
from xdsl_ge.dialects.ge.arrays import Array, to_bytes
from xdsl_ge.interpreters.runner import Run
from xdsl_ge.interpreters.runner.evaluator import describe_array
from xdsl_ge.interpreters.runner.results import format_elements
from xdsl_ge.tools import command
from xdsl_ge.tools.array_files import npy_bytes, npz_bytes

_MAX_SHOWN_ELEMENTS = 16
_MAX_FAULTS = 10

report = Reporter()


def judge_device_run(graph: ge.Graph, result: Run, zero_copy: bool) -> None:
    """Says what went wrong, and what a run cannot show."""
    found = find_conflicts(graph, zero_copy=zero_copy)
    warnings = [conflict for conflict in found if conflict.is_warning]
    count = counted(len(found) - len(warnings), "conflict")
    advice = f"`ge-opt -p check-memory` explains {count}"
    if not result.faults:
        if len(warnings) < len(found):
            report.warning(None, f"no run went wrong, but one could: {advice}")
        return
    for fault in result.faults[:_MAX_FAULTS]:
        report.error(None, f"run {result.number}: {fault}")
    if (rest := len(result.faults) - _MAX_FAULTS) > 0:
        report.error(None, f"run {result.number}: and {rest} more")
    for conflict in warnings[:_MAX_FAULTS]:
        report.warning(conflict.node, conflict.message)
    advice = f"; {advice}" if len(warnings) < len(found) else ""
    raise GeError(f"shared buffers change the results{advice}")


def holds_one_array(path: str | None) -> bool:
    return (path or "").lower().endswith((".npy", ".bin"))


def save(path: str, result: Run) -> None:
    arrays = {name: x for name, x in result.outputs.items() if x is not None}
    for name in result.outputs:
        if name not in arrays:
            report.warning(None, f"{printable(name)} is dead, so it is not saved")
    if not holds_one_array(path):
        arrays |= {VARIABLE_PREFIX + name: x for name, x in result.variables.items()}
        command.write_output(path, [npz_bytes(arrays)])
        return
    if not arrays:
        raise GeError("there is no output to save")
    if result.variables:
        report.warning(None, "the variables are not saved, which needs an .npz file")
    encode = to_bytes if path.lower().endswith(".bin") else npy_bytes
    command.write_output(path, map(encode, arrays.values()))


def summarize(graph: ge.Graph, run: Run) -> list[str]:
    sources = (ge.producer(value).node_name for value, *_ in model_results(graph))
    lines = [
        f"{printable(name)} from {quote(source)}: {_summary(array)}"
        for source, (name, array) in zip(sources, run.outputs.items(), strict=True)
    ]
    variables = run.variables.items()
    return lines + [f"variable {quote(name)}: {_summary(x)}" for name, x in variables]


def _summary(array: Array | None) -> str:
    if array is None:
        return "dead"
    text = describe_array(array)
    if not array.size:
        return f"{text}, empty"
    if array.size <= _MAX_SHOWN_ELEMENTS:
        return f"{text} = {format_elements(array)}"
    if array.dtype == bool:
        return f"{text}, {np.count_nonzero(array)} of {array.size} true"
    with np.errstate(all="ignore"):
        if array.dtype.kind == "c":
            text, array = f"{text} in magnitude", np.abs(array)
        finite = array[np.isfinite(array)]
        if finite.size:
            mean = float(finite.mean(dtype=np.float64))
            text += f", min {finite.min()!s}, max {finite.max()!s}, mean {mean:.6g}"
        counts = {"NaN": np.isnan(array).sum(), "infinite": np.isinf(array).sum()}
    return text + "".join(f", {n} {what}" for what, n in counts.items() if n)
