"""`ge-inspect`: counts, compares, cuts up and draws graphs."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis import selection
from xdsl_ge.analysis.diff import compare
from xdsl_ge.analysis.stats import collect_stats
from xdsl_ge.dialects.diagnostics import printable, quote
from xdsl_ge.formats import files
from xdsl_ge.formats.mlir.text import Style
from xdsl_ge.tools import api
from xdsl_ge.tools.command import UsageError, run_command, write_output
from xdsl_ge.tools.inspection import arguments, draw
from xdsl_ge.tools.inspection.diff import report_diff
from xdsl_ge.tools.inspection.dot import Panel, to_dot
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.inspection.stages import StageWalk, series_in
from xdsl_ge.tools.inspection.stats import report_stats, stats_as_json
from xdsl_ge.tools.progress import Progress
from xdsl_ge.tools.verification import verify
from xdsl_ge.transforms.extract import drop_bookkeeping, extract

_SAME, _DIFFERS, _TROUBLE = 0, 1, 2


class _Inspector:
    """Each public method is a subcommand, and gives its exit status."""

    def __init__(self, args: Namespace, progress: Progress) -> None:
        self.args = args
        self.progress = progress

    def stats(self) -> int:
        stats = collect_stats(self._read(self.args.file))
        self.progress.close()
        if self.args.json:
            write_output(None, [stats_as_json(stats).encode()])
        else:
            report = Report()
            report_stats(report, stats, self.args.top)
            report.flush()
        return 0

    def diff(self) -> int:
        args, paths = self.args, self.args.files
        if len(paths) == 2 and args.node is None:
            found = compare(*map(self._read, paths), bookkeeping=args.bookkeeping)
            self.progress.close()
            report = Report()
            report_diff(report, found, with_nodes=not args.summary)
            report.flush()
            return _DIFFERS if found.differs else _SAME

        if len(paths) == 1 and not os.path.isdir(paths[0]):
            os.stat(paths[0])  # That it is missing would be the better news.
            raise UsageError("diff needs two files or more, or a folder of dumps")
        walk = StageWalk(self._load, self.progress, args.node, args.bookkeeping)
        walk.run(series_in(paths[0]) if len(paths) == 1 else [paths])
        self.progress.close()
        walk.report.flush()
        return _TROUBLE if walk.has_failed else _DIFFERS if walk.differs else _SAME

    def extract(self) -> int:
        args = self.args
        target = args.target or files.format_of(args.output_file or "") or "mlir"
        if target == "om":
            raise UsageError(files.CANNOT_WRITE_OM)
        if not self._part().names:
            raise UsageError("say what to extract with --node, or --from and --to")
        graphs = selection.find_graphs(self._read(args.file), args.graph)
        part = extract(self._part().find(graphs))
        if args.no_bookkeeping:
            drop_bookkeeping(part)
        verify(part)
        self.progress.close()
        style = Style(aliases=not args.no_bookkeeping)
        write_output(args.output_file, files.render(part, target, style))
        return 0

    def draw(self) -> int:
        args = self.args
        target = args.target or _picture_format(args.output_file)
        if args.after and args.pipelines:
            raise UsageError("give a second file or --pass, not both")
        is_comparison = bool(args.after or args.pipelines)
        if args.changed and not is_comparison:
            raise UsageError("--changed needs a second file or --pass")
        module = self._read(args.file)
        if is_comparison:
            dot = to_dot(self._both(module))
        else:
            graphs = selection.find_graphs(module, args.graph)
            dot = to_dot([draw.single(graphs, self._part())])
        self.progress.step("waiting for Graphviz; --node draws a part more quickly")
        picture = dot.encode() if target == "dot" else draw.run_graphviz(dot, target)
        self.progress.close()
        write_output(args.output_file, [picture])
        return 0

    def _load(self, path: str) -> ModuleOp:
        if path == "-":
            return api.load("/dev/stdin", self.args.frontend or "mlir")
        if os.path.isdir(path):
            raise UsageError(f"{quote(path)} is a folder; name one of the files in it")
        return api.load(path, self.args.frontend)

    def _read(self, path: str) -> ModuleOp:
        self.progress.step(f"reading {printable(path)}")
        return self._load(path)

    def _part(self) -> selection.Part:
        args = self.args
        return selection.Part(args.nodes, args.radius, args.starts, args.ends)

    def _both(self, before: ModuleOp) -> Sequence[Panel]:
        args = self.args
        if args.after:
            after = self._read(args.after)
            titles = [os.path.basename(path) for path in (args.file, args.after)]
            titles = [f"before: {titles[0]}", f"after: {titles[1]}"]
        else:
            after = before.clone()
            self.progress.step("running the passes")
            for found in api.run_pipeline(after, args.pipelines):
                if found.severity != "remark":
                    print(found.render(args.file), file=sys.stderr)
            titles = ["before", f"after {', '.join(args.pipelines)}"]
        old, new = (
            Panel(selection.find_graphs(module, args.graph), title=title)
            for module, title in zip((before, after), titles, strict=True)
        )
        diff = compare(before, after)
        return draw.before_and_after(old, new, diff, self._part(), args.changed)


def _picture_format(path: str | None) -> str:
    extension = os.path.splitext(path or "")[1][1:].lower()
    if extension in ("", "gv"):
        return "dot"
    if extension not in arguments.PICTURES:
        raise UsageError(
            f"cannot draw a .{extension} file; choose from "
            + ", ".join(arguments.PICTURES)
        )
    return extension


def main(argv: Sequence[str] | None = None) -> None:
    args = arguments.make_parser().parse_args(argv)

    def run() -> int:
        with Progress() as progress:
            return getattr(_Inspector(args, progress), args.command)()

    run_command("ge-inspect", run, trouble=_TROUBLE if args.command == "diff" else 1)


if __name__ == "__main__":
    main()
