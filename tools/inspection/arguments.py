"""The command line of `ge-inspect`."""

from __future__ import annotations

import argparse
from typing import Any

from xdsl_ge.formats import files
from xdsl_ge.tools import command

PICTURES = ("dot", "svg", "png", "pdf")

_EXAMPLES = """\
examples:
  ge-inspect stats model.om
  ge-inspect diff dumps/
  ge-inspect diff dumps/ --node trans_TransData_7
  ge-inspect extract model.om --node trans_TransData_7 -o part.mlir
  ge-inspect draw model.om --node trans_TransData_7 --radius 2 -o part.svg
  ge-inspect draw in.mlir --pass ge-pipeline -o before-after.svg
"""


def make_parser() -> argparse.ArgumentParser:
    parser = command.ArgumentParser(
        prog="ge-inspect",
        description="Answers questions about GE's dumps, .air and .om files, and MLIR.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_version(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str, more: str = "") -> Any:
        description = f"{summary[0].upper()}{summary[1:]}. {more}"
        added = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        added.add_argument(
            "-f",
            "--frontend",
            metavar="FORMAT",
            help="mlir, ge-proto, air, om or om{model=N} (default: by extension)",
        )
        return added.add_argument

    add = add_command("stats", "count ops, weights, formats, conversions and copies")
    add("file", help="a graph, or - for standard input")
    add("--json", action="store_true", help="print everything as JSON")
    add(
        "--top",
        type=_count,
        default=10,
        metavar="N",
        help="list the N largest conversions and copies (default: 10)",
    )

    add = add_command(
        "diff",
        "compare two graphs, or each stage of a compile with the one before",
        "Exits 0 if nothing differs, 1 if something does, and 2 on trouble.",
    )
    add(
        "files", nargs="+", metavar="path", help="two files, more, or a folder of dumps"
    )
    add("--node", metavar="NAME", help="say where this node appeared, changed or went")
    add("--summary", action="store_true", help="leave out the list of nodes")
    add(
        "--bookkeeping",
        action="store_true",
        help="also compare GE's notes to itself, such as the memory plan",
    )

    add = add_command(
        "extract", "cut out a part as a valid graph, with new Data and NetOutput"
    )
    add("file", help="a graph, or - for standard input")
    _add_selection(add)
    add(
        "--no-bookkeeping",
        action="store_true",
        help="drop GE's notes to itself, for a shorter test",
    )
    _add_output(add, files.TARGETS)

    add = add_command(
        "draw",
        "draw a graph or a part of it",
        "With a second file or --pass, draws before and after, and marks the changes.",
    )
    add("file", help="a graph, or - for standard input")
    add("after", nargs="?", help="a later version of it")
    add(
        "-p",
        "--pass",
        dest="pipelines",
        action="append",
        default=[],
        metavar="NAME",
        help="make the later version by running passes, as ge-opt does",
    )
    _add_selection(add)
    add("--changed", action="store_true", help="take the nodes around every change")
    _add_output(add, PICTURES)
    return parser


def _add_selection(add: Any) -> None:
    for flag, dest, text in (
        ("--node", "nodes", "take the part around this node"),
        ("--from", "starts", "take the paths that start at this node"),
        ("--to", "ends", "take the paths that end at this node"),
    ):
        help = f"{text} (may be repeated)"
        add(flag, dest=dest, action="append", default=[], metavar="NAME", help=help)
    add(
        "--radius",
        type=_count,
        default=1,
        metavar="N",
        help="the size of the part around a node, in edges (default: 1)",
    )
    add("--graph", metavar="NAME", help="look only in this graph or subgraph")


def _add_output(add: Any, targets: tuple[str, ...]) -> None:
    add("-o", "--output-file", metavar="FILE", help="(default: standard output)")
    add(
        "-t",
        "--target",
        choices=targets,
        help=f"(default: by the extension of -o, or {targets[0]})",
    )


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text!r}")
    return int(text)
