"""What `ge-opt` shows of each pass: its progress, time, verdict and result."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.pass_traits import PassTraits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted, listing
from xdsl_ge.formats.streams import protect
from xdsl_ge.interpreters.equivalence.verdicts import (
    CheckReport,
    NoVerdictError,
    RejectedError,
)
from xdsl_ge.tools.progress import Progress
from xdsl_ge.transforms.pass_manager import Instrument

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_check = Reporter("check-passes")


class ProtectInput(Instrument):
    """Keeps a result from which the model cannot be had back off the input file."""

    def __init__(self, path: str | None) -> None:
        self._path = path

    def before(self, current: ModulePass, module: ModuleOp) -> None:
        traits = PassTraits.of(current)
        if traits.leaves_dialect or traits.changes_types:
            protect(self._path or 0, f"the result of {current.name}")


class ShowProgress(Instrument):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._count = progress, 0

    def before(self, current: ModulePass, module: ModuleOp) -> None:
        self._count += 1
        self._progress.step(f"pass {self._count}: {current.name}")


class TimePasses(Instrument):
    _start = 0.0

    def before(self, current: ModulePass, module: ModuleOp) -> None:
        self._start = time.perf_counter()

    def after(self, current: ModulePass, module: ModuleOp) -> None:
        seconds = time.perf_counter() - self._start
        print(f"Pass {current.name} took {seconds:.6f} seconds", file=sys.stderr)


class CheckPasses(Instrument):
    """A pass must keep the results, and bring in no faulty node and no conflict."""

    needs_valid_module = True

    def __init__(
        self,
        module: ModuleOp,
        inputs: Mapping[str, ArrayLike] = {},
        *,
        needs_verdict: bool = False,
    ) -> None:
        from xdsl_ge.tools.graph_check import GraphCheck

        self.report, self._needs_verdict = CheckReport(), needs_verdict
        self._checks = [GraphCheck(graph, inputs) for graph in ge.root_graphs(module)]
        self._zero_copy = True

    def before(self, current: ModulePass, module: ModuleOp) -> None:
        self.report.record(current.name, "unchanged")
        # A pass that is told of a device without zero copy speaks for the whole run.
        self._zero_copy &= getattr(current, "zero_copy", True) is not False
        if PassTraits.of(current).leaves_dialect:
            self._end_checks()

    def changed(self, current: ModulePass, module: ModuleOp) -> None:
        """Raises `RejectedError` if the pass is wrong."""
        name, graphs = current.name, list(ge.root_graphs(module))
        if not self._checks:
            reason = "only ge graphs can be run; check the passes that keep them alone"
            self._undecided(name, None, reason)
            return
        try:
            if len(graphs) != len(self._checks):
                raise RejectedError(
                    f"pass {name} left {counted(len(graphs), 'graph')} of "
                    f"{len(self._checks)}, so --check-passes cannot compare them"
                )
            for check, graph in zip(self._checks, graphs, strict=True):
                if reason := check.after(current, graph, self._zero_copy):
                    self._undecided(name, graph, reason)
        except RejectedError as error:
            self.report.record(name, "rejected", error.diagnostic.message)
            raise
        self.report.record(name, "accepted")

    def _undecided(self, name: str, graph: ge.Graph | None, reason: str) -> None:
        if self.report.passes[name].verdict != "no verdict":
            _check.warning(graph, f"no verdict on pass {name}: {reason}")
        self.report.record(name, "no verdict", reason)

    def _end_checks(self) -> None:
        """Says what was not checked, and rejects a pass whose conflict is left."""
        errors: list[tuple[str, ge.Node | ge.Graph]] = []
        for check in self._checks:
            check.conflicts.set_zero_copy(check.graph, self._zero_copy)
            for gap in check.results.gaps() + check.conflicts.gaps():
                self.report.not_checked.append(gap)
                _check.warning(check.graph, f"not checked: {gap}")
            for name, found in check.conflicts.new():
                text = f"pass {name} brought in a memory conflict: {found.message}"
                self.report.record(name, "rejected", f"{found.node.describe()}: {text}")
                errors.append((text, found.node))
        self._checks = []
        for text, node in errors[:-1]:
            Reporter().error(node, text)
        if errors:
            raise RejectedError(*errors[-1])

    def finish(self) -> None:
        self._end_checks()
        passes = self.report.passes.values()
        names = [each.name for each in passes if each.verdict == "no verdict"]
        if names and self._needs_verdict:
            raise NoVerdictError(
                f"--check-passes could not judge {listing(names)}; "
                "--allow-no-verdict accepts that"
            )


class PrintBetweenPasses(Instrument):
    """What the last pass leaves is the output, so it is not printed here."""

    needs_valid_module = True

    def __init__(self, to_text: Callable[[ModuleOp], str]) -> None:
        self._to_text = to_text
        self._previous: str | None = None

    def before(self, current: ModulePass, module: ModuleOp) -> None:
        if self._previous is not None:
            text = self._to_text(module)
            print(f"IR after {self._previous}:\n{text}", file=sys.stderr)
        self._previous = current.name
