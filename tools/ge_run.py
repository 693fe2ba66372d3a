"""`ge-run`: runs a graph, by value or on the device's shared buffers."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import (
    Diagnostic,
    GeError,
    Reporter,
    counted,
    handle_diagnostics,
    quote,
)
from xdsl_ge.dialects.limits import MAX_ITERATIONS, MAX_TENSOR_BYTES
from xdsl_ge.tools import api, command
from xdsl_ge.tools.command import UsageError
from xdsl_ge.tools.progress import Progress
from xdsl_ge.tools.running import DEFAULT_RUNS, choose_graph, run

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from xdsl_ge.interpreters.runner import Run

_EXAMPLES = """\
examples:
  ge-run graph.mlir --input x=x.npy -o out.npz
  ge-run graph.mlir --input 'x=[1, 2]' --input flag=true
  ge-run model.air --random-inputs 0 --memory device
"""

_MAX_FAULTS = 10

report = Reporter()


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _shape(text: str) -> tuple[str, list[int]]:
    if (match := re.fullmatch(r"(.+)=([0-9]+(?:[x,][0-9]+)*)?", text)) is None:
        raise argparse.ArgumentTypeError(f"expected NAME=2x3, not {text!r}")
    return match[1], list(map(int, re.findall("[0-9]+", match[2] or "")))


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
    add("-f", "--frontend", help="mlir, ge-proto, air or om (default: by extension)")
    add("--graph", metavar="NAME", help="the graph to run, if the file has several")
    add(
        "--input",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="an input or a variable's first value, as an .npy file or as JSON; "
        "or FILE.npz alone, for all that it names",
    )
    add(
        "--random-inputs",
        type=_number,
        metavar="SEED",
        help="fill in what is not given",
    )
    add(
        "--shape",
        action="append",
        default=[],
        type=_shape,
        metavar="NAME=2x3",
        help="the shape of a random input whose own is dynamic",
    )
    add(
        "-o",
        "--output-file",
        metavar="FILE.npz",
        help="save the outputs and the variables written (default: print a summary)",
    )
    add(
        "--memory",
        choices=DEFAULT_RUNS,
        default="values",
        help="device runs on shared buffers, and exits 1 if that changes a result "
        "(default: values)",
    )
    add(
        "--runs",
        type=_number,
        metavar="N",
        help=f"how many runs (default: 1, or {DEFAULT_RUNS['device']} on the device)",
    )
    add("--seed", type=_number, default=0, help="picks the device's orders of nodes")
    add(
        "--no-zero-copy",
        dest="zero_copy",
        action="store_false",
        help="a device on which the caller's buffers do not move",
    )
    add(
        "--max-iterations",
        type=_number,
        default=MAX_ITERATIONS,
        metavar="N",
        help=f"where to stop a loop (default: {MAX_ITERATIONS})",
    )
    add(
        "--max-bytes",
        type=_number,
        default=MAX_TENSOR_BYTES,
        metavar="N",
        help=f"the largest tensor to make (default: {MAX_TENSOR_BYTES})",
    )
    command.add_version(parser)
    return parser


def _read_input(text: str) -> dict[str, ArrayLike]:
    from xdsl_ge.tools.array_files import read_arrays

    name, has_name, source = text.partition("=")
    if not has_name:
        if text.lower().endswith(".npz") and isinstance(
            found := read_arrays(text), dict
        ):
            return {**found}
        raise UsageError(f"--input takes NAME=FILE.npy or FILE.npz, not {quote(text)}")
    try:
        return {name: json.loads(source)}
    except (ValueError, RecursionError) as error:
        if source.startswith("[") or not source:
            problem = f"the value for {quote(name)} is no file and no JSON ({error})"
            raise UsageError(problem) from error
    if not isinstance(found := read_arrays(source), dict):
        return {name: found}
    if name not in found and len(found) != 1:
        held = ", ".join(map(quote, found)) or "nothing"
        raise GeError(f"it has no array {quote(name)}, but {held}", source=source)
    return {name: found[name] if name in found else found.popitem()[1]}


def _read_inputs(texts: Sequence[str]) -> dict[str, ArrayLike]:
    inputs: dict[str, ArrayLike] = {}
    for found in map(_read_input, texts):
        if twice := inputs.keys() & found.keys():
            raise UsageError(f"{quote(min(twice))} is given twice")
        inputs |= found
    return inputs


def _judge_device_run(graph: ge.Graph, result: Run, zero_copy: bool) -> None:
    """Says what went wrong, and what a run cannot show."""
    from xdsl_ge.analysis.memory.conflicts import find_conflicts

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


def _save(path: str, result: Run) -> None:
    from xdsl_ge.tools.array_files import npz_bytes

    live = {name: x for name, x in result.outputs.items() if x is not None}
    for name in result.outputs:
        if name not in live:
            report.warning(None, f"{name} is dead, so it is not saved")
    variables = {f"variables/{name}": x for name, x in result.variables.items()}
    command.write_output(path, [npz_bytes(live | variables)])


def _run(args: argparse.Namespace, progress: Progress) -> None:
    from xdsl_ge.tools.run_summary import summarize

    progress.step("reading")
    inputs = _read_inputs(args.input)
    module = api.load(args.file, args.frontend)
    graph = choose_graph(module, args.graph)
    progress.step("running")
    result = run(
        module,
        inputs,
        random_inputs=args.random_inputs,
        shapes=dict(args.shape),
        memory=args.memory,
        runs=args.runs,
        seed=args.seed,
        zero_copy=args.zero_copy,
        graph=args.graph,
        max_iterations=args.max_iterations,
        max_bytes=args.max_bytes,
    )
    progress.close()
    if args.memory == "device":
        _judge_device_run(graph, result, args.zero_copy)
    if not result.outputs and not result.variables:
        report.warning(graph, "it has no outputs, and wrote no variable")
    if args.output_file is not None:
        _save(args.output_file, result)
        return
    lines = summarize(graph, result)
    if args.memory == "device":
        lines.append(f"{counted(result.number, 'run')} on shared buffers: all right")
    command.write_output(None, [f"{line}\n".encode() for line in lines])


def ge_run(arguments: Sequence[str]) -> int:
    args = _parser().parse_args(arguments)
    if args.file == "-":
        args.file, args.frontend = "/dev/stdin", args.frontend or "mlir"
    if (args.output_file or "").lower().endswith(".npy"):
        raise UsageError("-o writes several arrays, so name the file .npz")

    def show(diagnostic: Diagnostic) -> None:
        print(diagnostic.render(args.file), file=sys.stderr)

    with Progress() as progress, handle_diagnostics(show):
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
