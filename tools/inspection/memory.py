"""`ge-inspect memory`: the peak of live bytes, and GE's plan beside it."""

from xdsl_ge.analysis.moves import main_type
from xdsl_ge.analysis.naming import label, named
from xdsl_ge.analysis.reports.footprint.liveness import Allocation, Footprint
from xdsl_ge.analysis.reports.footprint.plan import Finding
from xdsl_ge.analysis.reports.footprint.plan_check import PlanCheck
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, quote
from xdsl_ge.tools.command import write_output
from xdsl_ge.tools.inspection.arguments import PICTURES
from xdsl_ge.tools.inspection.invocation import Invocation, picture_format
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.inspection.wording import Json, node_as_json, tensor_as_json


def run(call: Invocation) -> int:
    args, path = call.args, call.args.output_file
    format = path and picture_format(path, PICTURES)
    footprints = list(map(Footprint, ge.root_graphs(call.read_with_shapes(args.file))))
    if not footprints:
        raise GeError("there is no graph in it", source=args.file)
    checks = {each: PlanCheck(each, each.plan) for each in footprints if each.plan}
    wrong = [found for check in checks.values() for found in check.contradictions]
    if format:
        from xdsl_ge.tools.inspection.memory_plot import plot

        call.progress.step("drawing")
        faulty = {node for found in wrong for node in found.nodes}
        write_output(path, [plot(footprints, faulty, format)])
    if args.json:
        call.report.json({"models": [_as_json(f, checks.get(f)) for f in footprints]})
    else:
        for footprint in footprints:
            if footprint is not footprints[0]:
                call.report.line()
            _report(call.report, footprint, checks.get(footprint), args.top)
    return int(bool(wrong) or any(check.nonsense for check in checks.values()))


def _report(
    report: Report, footprint: Footprint, check: PlanCheck | None, top: int
) -> None:
    report.line(f"model {quote(footprint.model.graph.graph_name)}", "bold")
    if (step := footprint.peak_step) is not None:
        peak = f"{'at least ' * bool(footprint.unsized)}{footprint.peak:,} bytes"
        where = f"step {step + 1} of {len(footprint.order)}"
        node = named(footprint.order[step])
        report.line(f"peak: {peak} are live at {node}, {where}", "bold")
    elif not footprint.unsized:
        report.line("peak: 0 bytes")
    text = "not counted: constants, variables, the model's inputs and outputs"
    report.line(text, "dim")
    if unsized := footprint.unsized:
        count = counted(len(unsized), "tensor")
        first = named(ge.producer(unsized[0]))
        text = f"not counted: {count} of unknown size, starting at {first}"
        if any(port.desc.element_count is None for port in footprint.model.inputs):
            text += "; give the sizes of the inputs with --input-shape"
        report.line(text, "yellow")
    if check is None:
        report.line(f"no plan: {footprint.why_no_plan}", "dim")
    else:
        _report_plan(report, check, top)

    live = footprint.at_peak()
    headings = ["bytes at the peak", "offset", "live at steps", "tensor", "op type"]
    rows = [_row(allocation) for allocation in live[:top]]
    if check is None:
        for row in (headings, *rows):
            del row[1]
    report.table([*headings, "node"], rows)
    report.more(len(live), top)


def _report_plan(report: Report, check: PlanCheck, top: int) -> None:
    footprint = check.footprint
    planned, peak = footprint.planned_bytes, footprint.peak
    if unplaced := sum(a.offset is None for a in footprint.allocations):
        verdict = f"but it has no usable offset for {counted(unplaced, 'buffer')}"
    elif planned > peak:
        verdict = f"{planned - peak:,} above the peak (+{planned / peak - 1:.0%})"
    else:
        verdict = "which is the peak" if planned == peak else "less than the peak"
    report.line(f"GE's plan: {planned:,} bytes, {verdict}", "bold")
    if (asked := footprint.model.memory_size) is not None:
        text = f"with inputs, outputs and gaps, the model asks for {asked:,} bytes"
        report.line(text)
    report.line(
        f"checked: {counted(check.reuses, 'reuse')} of memory on "
        f"{counted(check.stream_count, 'stream')}, {counted(check.edges, 'edge')}, "
        f"and {counted(check.shared, 'pair')} of tensors that share a buffer"
    )
    if not check.contradictions:
        report.line("the plan agrees with the memory model", "green")
    for heading, findings in (
        ("makes no sense", check.nonsense),
        ("contradiction", check.contradictions),
    ):
        for finding in findings[:top]:
            report.line(f"{heading}: {finding.text}", "red")
        report.more(len(findings), top)


def _row(allocation: Allocation) -> list[int | str | None]:
    node, is_tensor = allocation.node, allocation.kind == "tensor"
    return [
        allocation.size,
        allocation.offset,
        f"{allocation.start + 1} to {allocation.end + 1}",
        str(node.output_desc(allocation.index)) if is_tensor else "workspace",
        main_type(node),
        label(node),
    ]


def _as_json(footprint: Footprint, check: PlanCheck | None) -> Json:
    step = footprint.peak_step
    plan = check and {
        "bytes": footprint.planned_bytes,
        "above_peak": footprint.planned_bytes - footprint.peak,
        "memory_size": footprint.model.memory_size,
        "streams": check.stream_count,
        "checked": {
            "reuses": check.reuses,
            "edges": check.edges,
            "shared": check.shared,
        },
        "nonsense": [*map(_finding_as_json, check.nonsense)],
        "contradictions": [*map(_finding_as_json, check.contradictions)],
    }
    return {
        "graph": footprint.model.graph.graph_name,
        "peak_bytes": footprint.peak,
        "peak_node": None if step is None else node_as_json(footprint.order[step]),
        "at_peak": [*map(_allocation_as_json, footprint.at_peak())],
        "unsized": [node_as_json(ge.producer(value)) for value in footprint.unsized],
        "plan": plan,
        "why_no_plan": footprint.why_no_plan,
    }


def _finding_as_json(finding: Finding) -> Json:
    return {"text": finding.text, "nodes": [node.node_name for node in finding.nodes]}


def _allocation_as_json(allocation: Allocation) -> Json:
    node, index = allocation.node, allocation.index
    is_tensor = allocation.kind == "tensor"
    return {
        **node_as_json(node),
        "kind": allocation.kind,
        "index": index,
        "tensor": tensor_as_json(node.output_desc(index)) if is_tensor else None,
        "bytes": allocation.size,
        "offset": allocation.offset,
        "live": [allocation.start + 1, allocation.end + 1],
    }
