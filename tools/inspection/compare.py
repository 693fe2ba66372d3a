"""`ge-inspect compare`: the error at each node of a model, and where it starts."""

import math
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from xdsl_ge.analysis.moves import main_type
from xdsl_ge.analysis.naming import label, named
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, UsageError, counted, quote
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.interpreters.accuracy.causes import Cause
from xdsl_ge.interpreters.accuracy.comparison import ModelComparison
from xdsl_ge.interpreters.accuracy.deviation import Deviation
from xdsl_ge.interpreters.accuracy.interface import paired_outputs
from xdsl_ge.interpreters.accuracy.trace import Computation
from xdsl_ge.tools.inspection import accuracy
from xdsl_ge.tools.inspection.device_outputs import judge_device
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.inspection.wording import Json, node_as_json
from xdsl_ge.tools.run_arguments import run_options
from xdsl_ge.tools.running import choose_graph, transformed
from xdsl_ge.transforms.ascend.ascend_pipeline import AscendPipelinePass
from xdsl_ge.transforms.ascend.widening import in_float32
from xdsl_ge.transforms.ops.infer_shapes import with_shapes

_SHORT_TABLE = 40
"""Up to this many rows are all shown."""
_AROUND_A_CAUSE = range(-2, 4)
_MAX_CAUSES = 4
_LONG_PREFIX = 16


def run(call: Invocation) -> int:
    args = call.args
    if args.first == args.second == "-":
        raise UsageError("only one of the models can come from standard input")
    first = with_shapes(choose_graph(call.read(args.first), args.graph))
    if args.second is None:
        call.progress.step("compiling")
        pipeline = AscendPipelinePass(
            soc_version=args.soc_version,
            keep_dtype=args.keep_dtype,
            spare_sizes=not args.outputs,  # atc made the device's model.
        )
        second = transformed(first, pipeline)
    elif args.keep_dtype:
        raise UsageError("--keep-dtype has no use with a second model")
    else:
        second = with_shapes(choose_graph(call.read(args.second), args.graph))
    # That the models differ is better news than that the inputs do not suit one.
    paired_outputs(first, second)
    if (wide := in_float32(first)) is not first:
        Reporter().note(None, "the first model has float16, so it is run in float32")
    show = partial(call.progress.step, "running both models")
    options = run_options(args, first)
    found = ModelComparison(wide, second, options, args.tolerance, args.metric, show)
    if args.outputs:
        return judge_device(call, found)
    if args.json:
        call.report.json(_as_json(found, args))
    else:
        _report(call.report, found, args)
    return int(not found.is_within_tolerance)


def _mark(deviation: Deviation) -> str:
    if deviation.nans:
        return "NaN"
    if deviation.overflows:
        return "overflow" if deviation.is_out_of_range else "infinity"
    return "underflow" if deviation.underflows and deviation.error > 0.5 else ""


def _error_cell(error: float) -> str:
    return f"{error:7.1e}" if error else f"{0:7}"


def _rows_to_show(found: ModelComparison) -> set[int]:
    """The surroundings of a cause, and where the error reaches a new level."""
    causes = {cause.step.value for cause in found.causes[:_MAX_CAUSES]}
    shown, level, marks = {len(found.values) - 1}, 0.0, {""}
    for row, shared in enumerate(found.values):
        if shared.value in causes:
            shown.update(row + offset for offset in _AROUND_A_CAUSE)
        error = min(shared.deviation.finite_error, 1)
        if error > 2 * level or error > found.tolerance >= level:
            shown.add(row)
            level = error
        if (mark := _mark(shared.deviation)) not in marks:
            shown.add(row)
            marks.add(mark)
    return shown


def _shared_prefix(found: ModelComparison) -> str:
    """The path that most of the names start with, if it is long enough to matter."""
    names = [shared.node.node_name for shared in found.values]
    paths = Counter(
        name[: end + 1] for name in names for end, c in enumerate(name) if c == "/"
    )
    common = (path for path, count in paths.items() if count > max(len(names) / 2, 1))
    prefix = max(common, key=len, default="")
    return prefix if len(prefix) >= _LONG_PREFIX else ""


def _rows(
    found: ModelComparison, prefix: str, shows_all: bool
) -> Iterator[tuple[str, ...]]:
    causes = {cause.step.value for cause in found.causes}
    is_short = shows_all or len(found.values) <= _SHORT_TABLE
    shown = range(len(found.values)) if is_short else _rows_to_show(found)
    for is_shown, group in groupby(enumerate(found.values), lambda x: x[0] in shown):
        values = [shared for _, shared in group]
        if not is_shown and len(values) > 1:
            worst = max((x.deviation for x in values), key=lambda x: x.error)
            skipped = f"(the worst of {len(values)} nodes)"
            yield "", _error_cell(worst.error), "", _mark(worst), "...", skipped
            continue
        for shared in values:
            deviation = shared.deviation
            yield (
                ">" if shared.value in causes else "",
                _error_cell(deviation.error),
                f"{deviation.peak:9.3g}",
                _mark(deviation),
                main_type(shared.node),
                _value_label(found, shared).replace(prefix, "~/" if prefix else ""),
            )


def _counterpart(found: ModelComparison, shared: Computation) -> str:
    return ge.producer(found.trace.counterparts[shared.value]).node_name


def _value_label(found: ModelComparison, shared: Computation) -> str:
    text, other = label(shared.node), _counterpart(found, shared)
    if shared.value.index:
        text += f", output {shared.value.index}"
    if other != shared.node.node_name:
        text += f" (against {other})"
    return text + (f" ({shared.time + 1} times)" if shared.time else "")


def _report(report: Report, found: ModelComparison, args: Namespace) -> None:
    noun, limit = accuracy.error_noun(args), accuracy.tolerance_text(args)
    prefix = _shared_prefix(found)
    rows = list(_rows(found, prefix, args.all))
    hint = ", and --all lists each" if len(rows) < len(found.values) else ""
    report.line(f"the models share {counted(len(found.values), 'value')}{hint}")
    if prefix:
        report.line(f"in the table, ~/ stands for {prefix}", "dim")
    headings = "", "  error", "  largest", "", "op type", "node"
    report.table(headings, rows, ("bold red", "", "dim", "red", "cyan"))
    report.line()
    if found.failure is not None:
        report.line(f"the second model stopped: {found.failure}", "bold red")
    for name, output in found.outputs.items():
        is_fine = output.error <= found.tolerance
        verdict = f"{noun} {accuracy.error_text(output.error)}"
        verdict += f", {'within' if is_fine else 'over'} {limit}"
        if output.error == math.inf:
            verdict = _ruin_text(output)
        report.line(f"output {quote(name)}: {verdict}", "green" if is_fine else "red")
        if output.error < math.inf:
            report.line(f"    {accuracy.likeness_text(output)}")
    harmless = [x for x in found.values if x.deviation.nans or x.deviation.overflows]
    if found.causes:
        _report_causes(report, found.causes)
    elif harmless:
        first = named(harmless[0].node)
        report.line(
            f"there is an overflow or a NaN in {counted(len(harmless), 'value')}, "
            f"first at {first}, which does no harm on these inputs"
        )


def _ruin_text(output: Deviation) -> str:
    if not output.size:
        return "it has another shape, or only one of the models gives it"
    if not (count := output.nans or output.overflows):
        return "it is NaN or infinite in the first model, but not in the second"
    what = "NaN" if output.nans else "infinite"
    return f"{what} in {count:,} of its {output.size:,} elements"


def _report_causes(report: Report, causes: list[Cause]) -> None:
    report.line()
    lead, style = "the first node that goes wrong is", "bold"
    for step, fault in causes[:_MAX_CAUSES]:
        when = f", in iteration {step.time + 1}" if step.time else ""
        report.line(f"{lead} {named(step.node)}{when}", style)
        report.line(f"    {fault.text}")
        lead, style = "later, so does", ""
    if len(causes) > _MAX_CAUSES:
        report.line(f"and {len(causes) - _MAX_CAUSES} more, which --json lists", "dim")


def _as_json(found: ModelComparison, args: Namespace) -> Json:
    causes = [
        {
            **node_as_json(cause.step.node),
            "origins": original_names(cause.step.node),
            "iteration": cause.step.time + 1,
            "cause": cause.fault.kind,
            "explanation": cause.fault.text,
        }
        for cause in found.causes
    ]
    outputs = [
        {"output": name, "cosine": x.cosine, **accuracy.deviation_as_json(x)}
        for name, x in found.outputs.items()
    ]
    return {
        "within_tolerance": found.is_within_tolerance,
        "tolerance": found.tolerance,
        "metric": args.metric,
        "first_wrong": causes[0] if causes else None,
        "causes": causes,
        "stopped": found.failure and str(found.failure),
        "outputs": outputs,
        "values": [
            {
                **node_as_json(shared.node),
                "port": shared.value.index,
                "counterpart": _counterpart(found, shared),
                "times": shared.time + 1,
                **accuracy.deviation_as_json(shared.deviation),
            }
            for shared in found.values
        ],
    }
