"""`run` of the Python API, which `ge-run` calls too."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote, silenced
from xdsl_ge.tools.loading import new_context, verify
from xdsl_ge.transforms.pass_manager import PassManager

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from xdsl_ge.interpreters.runner import Run, RunOptions


def choose_graph(module: ModuleOp, name: str | None) -> ge.Graph:
    graphs = list(ge.root_graphs(module))
    found = [graph for graph in graphs if name in (None, graph.graph_name)]
    if len(found) == 1:
        return found[0]
    if not graphs:
        raise GeError("there is no ge.graph to run")
    if name is not None and found:
        raise GeError(f"{len(found)} graphs have the name {quote(name)}")
    problem = (
        "there are several graphs"
        if found
        else f"there is no graph {quote(name or '')}"
    )
    names = ", ".join(quote(graph.graph_name) for graph in graphs)
    raise GeError(f"{problem}; choose one of {names} with --graph NAME")


class Session:
    """A graph that is ready to be run many times. It must not change meanwhile."""

    def __init__(self, module: ModuleOp, graph: str | None = None) -> None:
        from xdsl_ge.interpreters.runner import prepare
        from xdsl_ge.transforms.ops.infer_shapes import with_shapes

        self.graph = with_shapes(choose_graph(module, graph))
        """The graph that runs: the module's own, or a copy with inferred shapes."""
        self._program = prepare(self.graph)

    def run(self, inputs: Mapping[str, ArrayLike] = {}, **options: Any) -> Run:
        """
        Takes the fields of `RunOptions`. Gives the last run, or on device memory the
        first that went wrong: its `faults` then say how.
        """
        from xdsl_ge.interpreters.runner import RunOptions

        run = self.last_run(RunOptions(inputs, **options))
        for name, array in run.outputs.items():
            if array is not None and not array.flags.writeable:
                run.outputs[name] = array.copy()
        return run

    def last_run(self, options: RunOptions) -> Run:
        """Copies no output, so one that later runs share is read-only."""
        from xdsl_ge.interpreters.runner import each_run

        return deque(each_run(self._program, options), maxlen=1).pop()


def run(
    module: ModuleOp,
    inputs: Mapping[str, ArrayLike] = {},
    *,
    graph: str | None = None,
    **options: Any,
) -> Run:
    """Verifies a module and runs its graph, with the options of `Session.run`."""
    verify(module)
    return Session(module, graph).run(inputs, **options)


def transformed(root: ge.Graph, *passes: ModulePass) -> ge.Graph:
    """A copy, for a trial. The passes' warnings are of what the trial is to show."""
    from xdsl_ge.transforms.ops.infer_shapes import copy_of

    module = ModuleOp([copy_of(root)])
    with silenced():
        PassManager(new_context(), module).run(passes)
    return choose_graph(module, None)
