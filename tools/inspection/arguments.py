"""The command line of `ge-inspect`. It imports no subcommand, so it starts quickly."""

import argparse
import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from xdsl_ge.formats import files
from xdsl_ge.tools.command import ArgumentParser, add_opset, add_version, whole_number
from xdsl_ge.tools.loading import add_ends
from xdsl_ge.tools.plugins import add_load
from xdsl_ge.tools.run_arguments import add_run_arguments

PICTURES = ("svg", "png", "pdf")

_Add = Callable[..., argparse.Action]

_EXAMPLES = """\
examples:
  ge-inspect atc --model=model.onnx --framework=5 --output=model --soc_version=CHIP
  ge-inspect stats model.om
  ge-inspect why model.om --node trans_TransData_7
  ge-inspect memory model.om -o plan.svg
  ge-inspect diff dumps/
  ge-inspect compare model.onnx fp16.air --input inputs.npz
  ge-inspect precision model.onnx --input inputs.npz -o keep.cfg
  ge-inspect extract model.om --node trans_TransData_7 -o part.mlir
  ge-inspect draw model.om --node trans_TransData_7 --radius 2 -o part.svg
  ge-inspect draw in.mlir --pass ge-pipeline -o before-after.svg
"""


def make_parser() -> argparse.ArgumentParser:
    parser = ArgumentParser(
        prog="ge-inspect",
        description="Answers questions about a compiled model, a dump or any graph.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add_version(parser)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, details: str = "", trouble: int = 1) -> _Add:
        """`name` is that of its module, and `trouble` its status for bad input."""
        text = f"{summary[0].upper()}{summary[1:]}. {details}"
        own = commands.add_parser(
            name, help=summary, description=text, allow_abbrev=False
        )
        own.set_defaults(command=name, trouble=trouble, load=[], output_file=None)
        return own.add_argument

    summary = "check an atc command, without running it"
    exits = "Exits 1 for what atc will refuse or silently ignore, and 2 on trouble."
    add = command("atc", summary, exits, trouble=2)
    add("flags", nargs="*", metavar="FLAG", help="atc's own, as in --model=net.onnx")
    _add_json(add)

    summary = "describe the model, and count its ops, weights, conversions and copies"
    _add_file(add := command("stats", summary))
    _add_json(add)
    _add_top(add, "nodes in each list")

    summary = "give the cause of each conversion and copy, and its cure"
    _add_file(add := command("why", summary))
    _add_names(add, "--node", "nodes", "explain only this conversion or copy")
    _add_graph(add)
    _add_json(add)

    summary = "find the peak of live bytes, and check GE's memory plan"
    exits = "Exits 1 if the plan makes no sense, or contradicts the memory model."
    _add_file(add := command("memory", summary, exits))
    _add_json(add)
    _add_top(add, "tensors at the peak, and problems of the plan")
    _add_output(add, "also draw the buffers over time, as .svg, .png or .pdf")

    summary = "compare two graphs, or each stage of a compile with the one before"
    exits = "Exits 0 if nothing differs, 1 if something does, and 2 on trouble."
    add = command("diff", summary, exits, trouble=2)
    help = "two files, more, or a folder of dumps"
    add("files", nargs="+", metavar="path", help=help)
    add("--node", metavar="NAME", help="say where this node appeared, changed or went")
    add("--summary", action="store_true", help="leave out the list of nodes")
    help = "also compare GE's notes to itself, such as the memory plan"
    add("--bookkeeping", action="store_true", help=help)
    _add_json(add)

    summary = "run two forms of a model, and find the first node that goes wrong"
    exits = "Exits 0 for outputs within the tolerance, 1 if not, and 2 on trouble."
    add = command("compare", summary, exits, trouble=2)
    add("first", help="the model that is taken to be right, such as the ONNX file")
    help = "another form of it (default: what ascend-pipeline makes)"
    add("second", nargs="?", help=help)
    add("--all", action="store_true", help="list every node, however many there are")
    help = "judge a device's results: a .bin or .npy file for each output, in order"
    add("--outputs", nargs="+", action="extend", metavar="FILE", help=help)
    help = "atc's keep list, for compiling the first model"
    add("--keep-dtype", "--keep_dtype", metavar="FILE", help=help)
    _add_accuracy(add)

    summary = "find the nodes that must stay in float32"
    exits = "Exits 0 with a set within the tolerance, 1 with none, and 2 on trouble."
    _add_file(add := command("precision", summary, exits, trouble=2))
    _add_output(add, "write the nodes' names here, for atc's --keep_dtype")
    _add_accuracy(add)

    summary = "cut out a part as a valid graph, with new Data and NetOutput"
    _add_file(add := command("extract", summary))
    _add_selection(add)
    help = "drop GE's notes to itself, for a shorter test"
    add("--no-bookkeeping", action="store_true", help=help)
    _add_target(add, files.TARGETS)
    add_opset(add)

    help = "With a second file or --pass, draws before and after, and marks changes."
    _add_file(add := command("draw", "draw a graph or a part of it", help))
    add("after", nargs="?", help="a later version of it")
    help = "make the later version by running passes, as ge-opt does"
    add("-p", "--pass", dest="passes", action="append", metavar="NAME", help=help)
    _add_selection(add)
    add("--changed", action="store_true", help="take the nodes around every change")
    add("--constants", action="store_true", help="give each constant a box of its own")
    _add_target(add, ("dot", *PICTURES))

    for name, own in commands.choices.items():
        if name != "atc":
            help = "the input's format, as for ge-opt (default: by extension)"
            own.add_argument("-f", "--frontend", metavar="FORMAT", help=help)
            add_ends(own)
            add_load(own)
    return parser


def _add_file(add: _Add) -> None:
    add("file", help="a model or a dump, or - for standard input")


def _add_json(add: _Add) -> None:
    add("--json", action="store_true", help="print everything as JSON")


def _add_top(add: _Add, what: str) -> None:
    help = f"list up to N {what} (default: 10)"
    add("--top", type=whole_number, default=10, metavar="N", help=help)


def _add_graph(add: _Add) -> None:
    add("--graph", metavar="NAME", help="look only in this graph or subgraph")


def _add_names(add: _Add, flag: str, dest: str, what: str) -> None:
    help = f"{what} (may be repeated)"
    add(flag, dest=dest, action="append", default=[], metavar="NAME", help=help)


def _add_selection(add: _Add) -> None:
    _add_names(add, "--node", "nodes", "take the part around this node")
    _add_names(add, "--from", "starts", "take the paths that start at this node")
    _add_names(add, "--to", "ends", "take the paths that end at this node")
    help = "the size of the part around a node, in edges (default: 1)"
    add("--radius", type=whole_number, default=1, metavar="N", help=help)
    _add_graph(add)


def _add_output(add: _Add, help: str) -> None:
    add("-o", "--output-file", metavar="FILE", help=help)


def _add_target(add: _Add, targets: Sequence[str]) -> None:
    _add_output(add, "(default: standard output)")
    help = f"(default: by the extension of -o, or {targets[0]})"
    add("-t", "--target", choices=targets, help=help)


def _add_accuracy(add: _Add) -> None:
    add_run_arguments(add)
    help = (
        "the error that an output may have, as a share of the largest value in each of "
        "its parts (default: 0.02)"
    )
    add("--tolerance", type=_tolerance, default=0.02, metavar="ERROR", help=help)
    help = (
        "judge a tensor by its largest difference or by the mean one, which suits a "
        "mask of zeros and ones (default: max)"
    )
    add("--metric", choices=("max", "mean"), default="max", help=help)
    add("--graph", metavar="NAME", help="the graph to run, if a file has several")
    _add_json(add)


def _tolerance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text)) < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"expected a number such as 0.02, not {text!r}")
