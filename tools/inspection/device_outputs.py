"""`ge-inspect compare --outputs`: whether float16 explains what a device gave."""

from typing import cast

import numpy as np

from xdsl_ge.analysis.naming import named
from xdsl_ge.dialects.diagnostics import GeError, Reporter, UsageError, listing, quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.accuracy.comparison import ModelComparison
from xdsl_ge.interpreters.runner import Run
from xdsl_ge.interpreters.runner.evaluator import describe_array
from xdsl_ge.tools.array_files import read_arrays
from xdsl_ge.tools.inspection import accuracy
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.wording import Json

_LEEWAY = 4
"""A device's kernels round in their own order, so only an error's size is foreseen."""

_RARE_TYPES = "f8 i1 i2 i4 i8 u1 u2 u4 u8".split()
"""The rest of what --output_type can ask for."""

_VERDICTS = {
    "within": "within {}",
    "float16": "over {}, and float16 explains an error of this size",
    "unexplained": "over {}, and float16 does not explain it",
}


def _read(path: str, name: str, right: Array, max_bytes: int) -> Array:
    """
    Raw bytes have the output's own type, or one that --output_type gives. With gears,
    the buffer is the largest gear's, and the result is packed at its start.
    """

    def near(x: Array) -> float:
        """Only the true reading gives the right numbers, but any may give zeros."""
        with np.errstate(all="ignore"):
            is_near = np.isclose(x[: right.size], right.ravel(), rtol=0.25, atol=0)
        return is_near[right.ravel() != 0].sum() / (np.count_nonzero(right) or 1)

    if isinstance(data := read_arrays(path, max_bytes), memoryview):
        found: list[Array] = []
        usual = [right.dtype, *map(np.dtype, ("f4", "f2"))]
        for dtype in *usual, *map(np.dtype, _RARE_TYPES):
            x = np.frombuffer(cast(bytes, data), dtype, data.nbytes // dtype.itemsize)
            is_likely = dtype in (usual if x.size == right.size else usual[:1])
            if x.nbytes == data.nbytes and x.size >= right.size:
                found += [x] * bool(is_likely or near(x) > 0.5)
    else:
        array, dims = np.asarray(data).squeeze(), right.squeeze().shape
        is_whole = array.size == right.size and (array.ndim < 2 or array.shape == dims)
        found = [array.ravel()] * (is_whole or array.size > right.size)
    if not found or found[0].dtype.kind not in "biufc":
        wanted = f"output {quote(name)}, which is {describe_array(right)}"
        raise GeError(f"its size or shape is not that of {wanted}", source=path)
    best = max(found, key=lambda x: near(x) + (x.size == right.size) / 4)
    if best.size > right.size:
        part = f"the first {right.size:,} of its {best.size:,} {best.dtype} numbers"
        text = f"{quote(path)}: {part} are judged, as for a smaller gear"
        Reporter().note(None, text)
    return best[: right.size].reshape(right.shape)


def judge_device(call: Invocation, predicted: ModelComparison) -> int:
    args, report, expected = call.args, call.report, predicted.reference.run
    live = {name: y for name, y in expected.outputs.items() if y is not None}
    if len(args.outputs) != len(live):
        names = listing([*map(quote, live)])
        raise UsageError(f"--outputs needs a file for each of {names}, in this order")
    files = zip(args.outputs, live.items(), strict=True)
    arrays = {name: _read(path, name, y, args.max_bytes) for path, (name, y) in files}
    run = Run(1, expected.outputs | arrays, expected.variables)
    judged = predicted.reference.judge(run)
    outputs, verdicts = list[Json](), set[str]()
    for name in arrays:
        # A prediction that stopped, as at an index out of range, has no outputs.
        foreseen = predicted.outputs[name].error if predicted.outputs else np.inf
        error = (device := judged[name]).error
        verdict = "float16" if min(error, 1) <= _LEEWAY * foreseen else "unexplained"
        verdicts.add(verdict := "within" if error <= args.tolerance else verdict)
        if args.json:
            outputs.append(
                {"output": name, "verdict": verdict, "cosine": device.cosine}
                | {"predicted_error": accuracy.error_as_json(foreseen)}
                | accuracy.deviation_as_json(device)
            )
            continue
        errors = map(accuracy.error_text, (error, foreseen))
        both = "{} on the device, {} predicted".format(*errors)
        report.line(f"output {quote(name)}: {accuracy.error_noun(args)} {both}")
        if error < np.inf:
            report.line(f"    {accuracy.likeness_text(device)}")
        text = _VERDICTS[verdict].format(accuracy.tolerance_text(args))
        report.line(f"    {text}", "green" if verdict == "within" else "red")
    is_within = verdicts == {"within"}
    if args.json:
        report.json({"within_tolerance": is_within, "outputs": outputs})
    elif "float16" in verdicts and predicted.causes:
        step, fault = predicted.causes[0]
        report.line(f"in our run, {named(step.node)}: {fault.text}")
    return int(not is_within)
