"""`ge-inspect draw`: what goes in a picture, and the call to Graphviz."""

import os
import subprocess
import sys
from collections.abc import Sequence

from xdsl_ge.analysis.reports import selection
from xdsl_ge.analysis.reports.diff import ModelDiff, compare
from xdsl_ge.analysis.reports.selection import Part
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, UsageError
from xdsl_ge.tools import api
from xdsl_ge.tools.command import write_output
from xdsl_ge.tools.inspection.arguments import PICTURES
from xdsl_ge.tools.inspection.dot import Mark, Markable, Panel, to_dot
from xdsl_ge.tools.inspection.invocation import Invocation, picture_format


def run(call: Invocation) -> int:
    args = call.args
    path = (args.output_file or "").removesuffix(".gv")
    target = args.target or picture_format(path, ("dot", *PICTURES))
    if args.after and args.passes:
        raise UsageError("give a second file or --pass, not both")
    is_comparison = bool(args.after or args.passes)
    if args.changed and not is_comparison:
        raise UsageError("--changed needs a second file or --pass")
    panels = _before_and_after(call) if is_comparison else [_single(call)]
    dot = to_dot(panels, fold_constants=not args.constants)
    call.progress.step("waiting for Graphviz; --node draws a part more quickly")
    picture = dot.encode() if target == "dot" else _run_graphviz(dot, target)
    call.progress.close()
    write_output(args.output_file, [picture])
    return 0


def _single(call: Invocation) -> Panel:
    graphs = selection.find_graphs(call.read(call.args.file), call.args.graph)
    named = selection.find_nodes(graphs, call.part.names)
    shown = call.part.find(graphs) if named else None
    return Panel(graphs, shown, dict.fromkeys(named, "named"))


def _before_and_after(call: Invocation) -> Sequence[Panel]:
    args, part, before = call.args, call.part, call.read(call.args.file)
    if args.after:
        after = call.read(args.after)
        old, new = map(os.path.basename, (args.file, args.after))
        titles = [f"before: {old}", f"after: {new}"]
    else:
        after = before.clone()
        call.progress.step("running the passes")
        for found in api.run_pipeline(after, args.passes):
            if found.severity != "remark":
                print(found.render(args.file), file=sys.stderr)
        titles = ["before", f"after {', '.join(args.passes)}"]
    diff = compare(before, after)
    marks = _marks(diff)
    sides = [selection.find_graphs(module, args.graph) for module in (before, after)]
    shown = None
    if part.names or args.changed:
        shown = _find_in_either(part, sides)
        if args.changed:
            changed = (n for found in diff.nodes for n in (found.before, found.after))
            shown |= selection.around(filter(None, changed), part.radius)
        if not shown:
            raise GeError("there is nothing to draw: no such change or path is there")
        # What is seen on one side is seen on the other, if it is there.
        for pair in diff.earlier.items():
            if not shown.isdisjoint(pair):
                shown.update(pair)
    return [Panel(sides[i], shown, marks, titles[i]) for i in (0, 1)]


def _find_in_either(part: Part, sides: Sequence[Sequence[ge.Graph]]) -> set[ge.Node]:
    """A node that was added or removed is on one side only."""
    names = [{n.node_name for g in graphs for n in g.all_nodes()} for graphs in sides]
    known = set[str]().union(*names)
    for name in part.names:
        if name not in known:
            raise selection.no_such_node(name, known)
    shown: set[ge.Node] = set()
    for graphs, side in zip(sides, names, strict=True):
        here = part._replace(centres=[name for name in part.centres if name in side])
        if not side.issuperset(here.names):
            here = here._replace(starts=(), ends=())
        shown |= here.find(graphs)
    return shown


def _marks(diff: ModelDiff) -> dict[Markable, Mark]:
    """For both versions: what went, what came, and what changed."""
    marks: dict[Markable, Mark] = {}
    for found in diff.nodes:
        old, new, changes, rewired = found
        if old is None or new is None:
            marks[found.node] = found.status
            continue
        if changes:
            marks[old] = marks[new] = "changed"
        for what, went, came in rewired:
            if went is not None:
                marks[old, what, went] = "removed"
            if came is not None:
                marks[new, what, came] = "added"
    return marks


def _run_graphviz(dot: str, format: str) -> bytes:
    try:
        command = ["dot", f"-T{format}"]
        done = subprocess.run(command, input=dot.encode(), capture_output=True)
    except FileNotFoundError:
        raise GeError(
            f"{format.upper()} needs Graphviz's `dot`, which is missing; "
            "install it (apt install graphviz), or write DOT with -o FILE.dot"
        ) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()[-300:]
        raise GeError(
            f"Graphviz failed ({reason or f'status {done.returncode}'}); "
            "draw a smaller part with --node"
        )
    return done.stdout
