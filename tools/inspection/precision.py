"""`ge-inspect precision`: the nodes that must stay in float32."""

import os
from argparse import Namespace
from collections.abc import Mapping

from xdsl_ge.analysis.moves import main_type
from xdsl_ge.analysis.naming import named
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, UsageError, counted, listing, quote
from xdsl_ge.dialects.ge.origins import atc_names
from xdsl_ge.formats.files import check_extension, format_of
from xdsl_ge.tools.command import STANDARD_OUTPUT, write_output
from xdsl_ge.tools.inspection.accuracy import (
    error_as_json,
    error_noun,
    error_text,
    tolerance_text,
)
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.keep_search import MAX_RUNS, KeepSearch, Kept, Outcome
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.inspection.wording import Json
from xdsl_ge.tools.run_arguments import run_options
from xdsl_ge.tools.running import choose_graph
from xdsl_ge.transforms.ascend.keep_dtype import read_keep_list
from xdsl_ge.transforms.ops.infer_shapes import with_shapes


def run(call: Invocation) -> int:
    args, path = call.args, call.args.output_file
    is_piped = path is not None and path in STANDARD_OUTPUT
    if is_piped and args.json:
        raise UsageError("--json and -o cannot both write to standard output")
    root = with_shapes(choose_graph(call.read(args.file), args.graph))
    options = run_options(args, root)
    if path is not None and not is_piped:
        _check_target(path)

    def show(doing: str, runs: int) -> None:
        most = MAX_RUNS * (1 + runs // MAX_RUNS)
        call.progress.step(f"run {runs + 1} of up to {most}: {doing}", runs, most)

    found = KeepSearch(root, options, args.tolerance, args.metric, show).search()
    call.progress.close()
    # atc has names of its own only for the nodes of an ONNX file.
    is_onnx = (args.frontend or format_of(args.file) or "").startswith("onnx")
    renamed = atc_names(root) if is_onnx else {}
    lines = {k.name: renamed.get(k.name, (k.name,)) for k in found.kept or ()}
    if found.is_cured and path is not None:
        write_output(path, [_line(name) for names in lines.values() for name in names])
    if args.json:
        call.report.json(_as_json(found, lines, args))
    elif not (is_piped and found.is_cured):
        _report(call.report, found, args)
    return int(not found.is_cured)


def _check_target(path: str) -> None:
    """Before the search, which may take minutes."""
    check_extension(path, "a list of nodes", (".cfg", ".txt"))
    if os.path.isdir(path):
        raise UsageError(f"{quote(path)} is a folder; give -o a file's name")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise UsageError(f"there is no folder {quote(folder)} to write to")
    if os.path.isfile(path):
        try:
            read_keep_list(path)
        except GeError as error:
            # It may well be the file that holds the model's weights.
            problem = f"{quote(path)} exists and is no list of nodes"
            raise UsageError(f"{problem}; give -o another name") from error


def _line(name: str) -> bytes:
    if not name.isprintable() or name != name.strip() or " #" in f" {name}":
        raise GeError(
            f"the node {quote(name)} must stay in float32, but a keep-dtype file "
            "cannot hold that name; rename the node"
        )
    return f"{name}\n".encode()


def _report(report: Report, found: Outcome, args: Namespace) -> None:
    noun, limit, error = error_noun(args), tolerance_text(args), error_text(found.error)
    if found.kept is None:
        report.line(f"no set of nodes reaches {limit}", "bold red")
        report.line(f"even with all in float32, the {noun} is {error}")
        if args.soc_version:
            report.line(f"on the {args.soc_version}, not every op is exact in float32")
        report.line("ge-inspect compare shows where the compiled model goes wrong")
        return
    if not found.kept:
        report.line(f"in float16 the {noun} is {error}, within {limit}")
        report.line("no node needs to stay in float32", "bold green")
    else:
        report.line(f"in float16 the {noun} is {error_text(found.float16_error)}")
        share = f"{len(found.kept)} of {counted(found.node_count, 'node')}"
        report.line(f"with {share} in float32 it is {error}, within {limit}", "bold")
    _report_nodes(report, found.kept, noun)
    if found.idle_count:
        idle = counted(found.idle_count, "node")
        report.line(f"{idle} did not run on these inputs, and went untested", "yellow")
    if not args.soc_version and any(k.node.acts_as(ge.Convolution) for k in found.kept):
        text = "not every chip has float32 convolutions: give --soc-version"
        report.line(text, "yellow")
    written = f"; wrote {args.output_file}" if args.output_file else ""
    if found.halves:
        halves = listing([*map(quote, found.halves)])
        report.line(f"the model itself has {halves} in float16", "bold red")
        report.line("no keep list can widen a node: export these in float32 first")
        written = ""
    elif found.kept and not written:
        written = "; -o FILE writes the list for atc's --keep_dtype"
    report.line(f"{found.runs} runs of the model{written}", "dim")


def _report_nodes(report: Report, nodes: list[Kept], noun: str) -> None:
    ordinary = [kept for kept in nodes if kept.fault.kind == "rounding"]
    if len(ordinary) < len(nodes):
        report.line()
    for kept in nodes:
        if kept.fault.kind != "rounding":
            report.line(named(kept.node, kept.name), "cyan")
            report.line(f"    {kept.fault.text}")
            if (error := kept.error_without) is not None:
                report.line(f"    without it the {noun} is {error_text(error)}")
    if ordinary:
        report.line()
        report.line("these round as any node does, but the errors add up to too much:")
    for kept in ordinary:
        report.line(f"    {named(kept.node, kept.name)}", "cyan")
    report.line()


def _as_json(found: Outcome, lines: Mapping[str, object], args: Namespace) -> Json:
    return {
        "within_tolerance": found.is_cured,
        "tolerance": args.tolerance,
        "metric": args.metric,
        "error": error_as_json(found.error),
        "float16_error": error_as_json(found.float16_error),
        "nodes": found.node_count,
        "untested_nodes": found.idle_count,
        "runs": found.runs,
        "keep": [
            {
                "node": kept.name,
                "listed_as": lines[kept.name],
                "is_float16": kept.name in found.halves,
                "type": main_type(kept.node),
                "cause": kept.fault.kind,
                "explanation": kept.fault.text,
                "error_without": error_as_json(kept.error_without),
            }
            for kept in found.kept or ()
        ],
    }
