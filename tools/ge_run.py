"""`ge-run`: runs a graph, by value or on the device's shared buffers."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from xdsl_ge.analysis.interface import model_results
from xdsl_ge.dialects import diagnostics
from xdsl_ge.dialects.diagnostics import Diagnostic, GeError, UsageError, counted
from xdsl_ge.dialects.limits import DEVICE_RUNS
from xdsl_ge.formats import files
from xdsl_ge.tools import command
from xdsl_ge.tools.loading import Ends, add_ends, load_argument, shown_name
from xdsl_ge.tools.plugins import add_load, load_python
from xdsl_ge.tools.progress import Progress
from xdsl_ge.tools.run_arguments import add_run_arguments, run_options
from xdsl_ge.tools.running import Session

_EXAMPLES = """\
examples:
  ge-run graph.mlir --input x=x.npy -o out.npz
  ge-run graph.mlir --input 'x=[1, 2]' --input flag=true
  ge-run model.air --random-inputs 0 --memory device
"""


def _parser() -> argparse.ArgumentParser:
    parser = command.ArgumentParser(
        prog="ge-run",
        usage="ge-run [--input NAME=FILE]... [options] file",
        description="Runs a GraphEngine graph on simulated kernels.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("file", help="the graph, or - for standard input")
    add("-f", "--frontend", help=f"{files.readable()} (default: by extension)")
    add("--graph", metavar="NAME", help="the graph to run, if the file has several")
    add_ends(parser)
    add_load(parser)
    add_run_arguments(add)
    add(
        "-o",
        "--output-file",
        metavar="FILE",
        help="save the outputs and the variables written as .npz, or a single output "
        "as .npy or raw .bin (default: print a summary)",
    )
    add(
        "--memory",
        choices=("values", "device"),
        default="values",
        help="device runs on shared buffers, and exits 1 if that changes a result "
        "(default: values)",
    )
    runs = f"how many runs (default: 1, or {DEVICE_RUNS} on the device)"
    add("--runs", type=command.whole_number, metavar="N", help=runs)
    seed = "makes random ops repeatable, and picks the device's orders of nodes"
    add("--seed", type=command.whole_number, help=seed)
    add(
        "--no-zero-copy",
        dest="zero_copy",
        action="store_false",
        help="a device on which the caller's buffers do not move",
    )
    command.add_version(parser)
    return parser


def _run(args: argparse.Namespace, progress: Progress) -> None:
    from xdsl_ge.tools import run_results

    load_python(*args.load)
    progress.step("reading")
    module = load_argument(args.file, args.frontend, Ends.of(args))
    session = Session(module, args.graph)
    graph = session.graph
    count = len(model_results(graph))
    if run_results.holds_one_array(args.output_file) and count != 1:
        outputs = counted(count, "output")
        raise UsageError(f"the graph has {outputs} and not one, so name the file .npz")
    progress.step("running")
    result = session.last_run(run_options(args, graph))
    progress.close()
    if args.memory == "device":
        run_results.judge_device_run(graph, result, args.zero_copy)
    if not result.outputs and not result.variables:
        run_results.report.warning(graph, "it has no outputs, and wrote no variable")
    if args.output_file is not None:
        run_results.save(args.output_file, result)
        return
    lines = run_results.summarize(graph, result)
    if args.memory == "device":
        lines.append(f"{counted(result.number, 'run')} on shared buffers: all right")
    command.write_output(None, [f"{line}\n".encode() for line in lines])


def ge_run(arguments: Sequence[str]) -> int:
    args = _parser().parse_args(arguments)
    files.check_extension(args.output_file, "the results", (".npz", ".npy", ".bin"))

    def show(diagnostic: Diagnostic) -> None:
        if diagnostic.severity != "remark":
            print(diagnostic.render(shown_name(args.file)), file=sys.stderr)

    guard = command.protecting_inputs(args.output_file)
    with guard, Progress() as progress, diagnostics.handle_diagnostics(show):
        try:
            _run(args, progress)
        except GeError as error:
            show(error.diagnostic)
            return 1
    return 0


def main() -> None:
    command.run_command("ge-run", lambda: ge_run(sys.argv[1:]))


if __name__ == "__main__":
    main()
