"""`ge-inspect diff`: two graphs, or the stages of a compile."""

import filecmp
import os
import re
import sys
from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.moves import main_type
from xdsl_ge.analysis.naming import named
from xdsl_ge.analysis.reports.diff import NodeDiff, compare, source_name
from xdsl_ge.analysis.reports.selection import no_such_node
from xdsl_ge.analysis.walks import all_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, UsageError, counted, printable, quote
from xdsl_ge.formats.files import format_of
from xdsl_ge.tools.command import as_diagnostic
from xdsl_ge.tools.inspection import differences
from xdsl_ge.tools.inspection.invocation import Invocation
from xdsl_ge.tools.inspection.report import Report
from xdsl_ge.tools.inspection.wording import Json

_DUMP = re.compile(r"(?is)(.*)ge_proto_\d+(_graph_\d+)?(?:_.*)?\.txt")
_TORCHAIR_DUMP = re.compile(
    r"(?s)(.*)dynamo_(original|optimized)_(.*?)(?:_?(?:ts_)?\d{14,})?\.txt"
)
_ONNX_EXTENSIONS = (".pbtxt", ".onnx")
_MAX_NEIGHBOURS = 8


def run(call: Invocation) -> int:
    args, paths = call.args, call.args.files
    if len(paths) == 2 and args.node is None:
        found = compare(*map(call.read, paths), bookkeeping=args.bookkeeping)
        if args.json:
            call.report.json(differences.diff_as_json(found))
        else:
            differences.report_diff(call.report, found, with_nodes=not args.summary)
        return int(found.differs)

    if len(paths) == 1 and not os.path.isdir(paths[0]):
        os.stat(paths[0])  # That it is missing would be the better news.
        raise UsageError("diff needs two files or more, or a folder of dumps")
    walk = _StageWalk(call)
    walk.run(_series_in(paths[0]) if len(paths) == 1 else [paths])
    if args.json:
        call.report.json({"stages": walk.stages})
    return args.trouble if walk.has_failed else int(walk.differs)


def _series_in(folder: str) -> list[list[str]]:
    """
    The stages of each graph that has dumps in the folder. In a folder with no file that
    is named like a dump, the stages are all files that can be read.
    """
    files = [entry.name for entry in os.scandir(folder) if not entry.is_dir()]
    names = sorted((n for n in files if not n.startswith(".")), key=_by_numbers)
    series: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        if match := _DUMP.fullmatch(name):
            series.setdefault(match.groups(), []).append(name)
    # TorchAir names its two stages, and the alphabet has them the wrong way round.
    for stage in ("original", "optimized"):
        for name in names:
            if (match := _TORCHAIR_DUMP.fullmatch(name)) and match[2] == stage:
                series.setdefault(match.group(1, 3), []).append(name)
    others = [n for n in names if format_of(n) and not n.endswith(_ONNX_EXTENSIONS)]
    if not others:
        has_onnx = any(name.endswith(_ONNX_EXTENSIONS) for name in names)
        raise GeError(
            "the folder has only ONNX dumps; bring the ge_proto_*.txt files that GE "
            "wrote beside them"
            if has_onnx
            else "the folder has no ge_proto_*.txt dumps, nor any other graph",
            source=folder,
        )
    found = list(series.values()) or [others]
    return [[os.path.join(folder, name) for name in stages] for stages in found]


def _by_numbers(name: str) -> list[str | int]:
    """Puts stage 9 before stage 10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


class _StageWalk:
    """Reports what each stage changed, or with `node` only what befell that node."""

    def __init__(self, call: Invocation) -> None:
        self.report = Report() if call.args.json else call.report
        self.stages: list[Json] = []
        """The same as `report`, for --json."""
        self.differs = self.has_failed = False
        self._call = call
        self._node: str | None = call.args.node
        self._seen_names: set[str] = set()
        self._unchanged = self._fragments = 0

    def run(self, series: Sequence[Sequence[str]]) -> None:
        done, total = 0, sum(map(len, series))
        for stages in series:
            if done and self._node is None:
                self.report.line()
            # Files given by name may be alike but for their folders.
            in_one_folder = len(set(map(os.path.dirname, stages))) == 1
            last: tuple[str, ModuleOp] | None = None
            for path in stages:
                label = os.path.basename(path) if in_one_folder else path
                self._call.progress.step(printable(label), done, total)
                last = self._stage(label, path, last)
                done += 1
            if self._node is None:
                self._report_left_out()
        if self._node is not None and self._node not in self._seen_names:
            raise no_such_node(self._node, self._seen_names)

    def _stage(
        self, label: str, path: str, last: tuple[str, ModuleOp] | None
    ) -> tuple[str, ModuleOp] | None:
        """Gives the stage that the next one is to be compared with."""
        try:
            if last is not None and filecmp.cmp(last[0], path, shallow=False):
                self._unchanged += 1
                return last
            module = self._call.load(path)
        except (GeError, OSError) as error:
            # A compile that crashed leaves its last dump cut. The others still tell.
            print(as_diagnostic(error).render(path), file=sys.stderr)
            self.has_failed = True
            return last

        nodes = all_nodes(module)
        if last is not None and _is_fragment(module) and not _is_fragment(last[1]):
            self._fragments += 1
            return last
        self._seen_names.update(node.node_name for node in nodes)
        if last is not None:
            self._report_step(label, last[1], module)
            return path, module
        self.stages.append({"file": label, "nodes_after": len(nodes)})
        if self._node is None:
            self.report.line(f"{label}: {counted(len(nodes), 'node')}", "bold")
        else:
            for node in nodes:
                if node.node_name == self._node:
                    self._report_node(label, "is there", node)
        return path, module

    def _report_step(self, label: str, before: ModuleOp, after: ModuleOp) -> None:
        diff = compare(before, after, bookkeeping=self._call.args.bookkeeping)
        if diff.differs and self._call.args.json:
            changes = differences.diff_as_json(diff, self._node)
            self.stages.append({"file": label, **changes})
        if self._node is not None:
            for found in diff.nodes:
                if found.node.node_name == self._node:
                    self.differs = True
                    self._report_event(label, found)
        elif diff.differs:
            self.differs = True
            size = counted(diff.node_counts[1], "node")
            self.report.line(f"{label}: {size}: {differences.one_line(diff)}")
        else:
            self._unchanged += 1

    def _report_event(self, label: str, found: NodeDiff) -> None:
        if found.before is None:
            self._report_node(label, "appeared", found.node)
        elif found.after is None:
            self.report.line(f"{label}: {named(found.node)} went", "red")
        else:
            self.report.line(f"{label}: {named(found.node)} changed", "yellow")
            differences.report_differences(self.report, found)

    def _report_node(self, label: str, event: str, node: ge.Node) -> None:
        """With its neighbours, which are most of the answer to why it is there."""
        self.report.line(f"{label}: {named(node)} {event}", "green")
        edges = [
            f"reads {node.input_desc(port)} from {main_type(ge.producer(value))} "
            + quote(source_name(value))
            for port, value in node.connected_inputs()
        ]
        edges += [
            f"gives {ge.descriptor_of(value)} to input {port} of {named(reader)}"
            for value in node.outputs
            for reader, port in ge.consumers(value)
        ]
        for edge in edges[:_MAX_NEIGHBOURS]:
            self.report.line(f"    {edge}")
        if (hidden := len(edges) - _MAX_NEIGHBOURS) > 0:
            self.report.line(f"    and {counted(hidden, 'more edge')}")

    def _report_left_out(self) -> None:
        if self._unchanged:
            stages = counted(self._unchanged, "stage")
            self.report.line(f"{stages} changed nothing", "dim")
        if self._fragments:
            dumps = counted(self._fragments, "dump")
            self.report.line(f"left out: {dumps} of one engine's partition", "dim")
        self._unchanged = self._fragments = 0


def _is_fragment(module: ModuleOp) -> bool:
    """Between stages GE also dumps the parts that it cuts a graph into, one a file."""
    nodes = (node for root in ge.root_graphs(module) for node in root.nodes)
    return any(node.op_type in ("PlaceHolder", "End") for node in nodes)
