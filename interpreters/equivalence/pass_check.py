"""`ge-opt --check-passes`: a pass must keep the results, and bring in no conflict."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.snapshot import snapshot
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted
from xdsl_ge.interpreters.equivalence.conflict_check import ConflictCheck
from xdsl_ge.interpreters.equivalence.result_check import ResultCheck

report = Reporter("check-passes")


class PassChecker:
    """Make it before the first pass. Call `after` after each, and then `finish`."""

    def __init__(self, module: ModuleOp) -> None:
        self._graphs = [_GraphCheck(graph) for graph in ge.root_graphs(module)]
        self._zero_copy = True

    def before(self, current: ModulePass) -> None:
        # A pass that is told of a device without zero copy speaks for the whole run.
        self._zero_copy &= getattr(current, "zero_copy", True) is not False

    def after(self, current: ModulePass, module: ModuleOp) -> None:
        """Raises `GeError` if the pass changed a result."""
        graphs = list(ge.root_graphs(module))
        if len(graphs) != len(self._graphs):
            raise GeError(
                f"pass {current.name} left {counted(len(graphs), 'graph')} of "
                f"{len(self._graphs)}, so --check-passes cannot compare them"
            )
        for check, graph in zip(self._graphs, graphs, strict=True):
            check.after(current.name, graph, self._zero_copy)

    def finish(self) -> None:
        """Says what was not checked, and raises `GeError` if a new conflict is left."""
        for check in self._graphs:
            check.after("", check.graph, self._zero_copy)
            for gap in check.results.gaps() + check.conflicts.gaps():
                report.warning(check.graph, f"not checked: {gap}")
        new = [found for check in self._graphs for found in check.conflicts.new()]
        errors = [
            (
                f"pass {name} brought in a memory conflict: {conflict.message}",
                conflict.node,
            )
            for name, conflict in new
        ]
        for message, node in errors[:-1]:
            Reporter().error(node, message)
        if errors:
            raise GeError(*errors[-1])


class _GraphCheck:
    def __init__(self, graph: ge.Graph) -> None:
        self.graph = graph
        self.results, self.conflicts = ResultCheck(graph), ConflictCheck(graph)
        self._state = snapshot(graph), True

    def after(self, pass_name: str, graph: ge.Graph, zero_copy: bool) -> None:
        # Most passes leave most real networks alone, and running one takes seconds.
        if (state := (snapshot(graph), zero_copy)) == self._state:
            return
        self.graph, self._state = graph, state
        self.results.after(pass_name, graph)
        self.conflicts.after(pass_name, graph, zero_copy)
