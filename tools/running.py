"""`run` of the Python API, which `ge-run` calls too."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.limits import MAX_ITERATIONS, MAX_TENSOR_BYTES
from xdsl_ge.tools.command import UsageError
from xdsl_ge.tools.verification import verify

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from xdsl_ge.interpreters.runner import Observer, Run

DEFAULT_RUNS = {"values": 1, "device": 8}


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


def with_shapes(graph: ge.Graph) -> ge.Graph:
    """The graph, or if it never had its shapes inferred, a copy that has."""
    from xdsl_ge.analysis.shapes.stage import needs_shapes

    if needs_shapes(graph):
        from xdsl_ge.transforms.ops.infer_shapes import infer_shapes

        infer_shapes(graph := copy_of(graph))
    return graph


def copy_of(graph: ge.Graph) -> ge.Graph:
    """It shares the weights, and its messages point to the same lines."""
    copy = graph.clone()
    for old, new in zip(graph.walk(), copy.walk(), strict=True):
        cast(ge.Node, new).source = cast(ge.Node, old).source
    return copy


class Session:
    """A graph that is ready to be run many times. It must not change meanwhile."""

    def __init__(self, module: ModuleOp, graph: str | None = None) -> None:
        from xdsl_ge.interpreters.runner import prepare

        self.graph = with_shapes(choose_graph(module, graph))
        """The graph that runs: the module's own, or a copy with inferred shapes."""
        self._program = prepare(self.graph)

    def run(
        self,
        inputs: Mapping[str, ArrayLike] = {},
        *,
        random_inputs: int | None = None,
        shapes: Mapping[str, Sequence[int]] = {},
        memory: Literal["values", "device"] = "values",
        runs: int | None = None,
        seed: int = 0,
        zero_copy: bool = True,
        max_iterations: int = MAX_ITERATIONS,
        max_bytes: int = MAX_TENSOR_BYTES,
        overflow: Literal["ieee", "saturate"] = "ieee",
        observer: Observer | None = None,
    ) -> Run:
        """
        Takes the options of `ge-run`. Gives the last run, or on device memory the first
        that went wrong: its `faults` then say how. `observer` is called with each node
        that runs by value, and the arrays that it gives.
        """
        from xdsl_ge.interpreters.runner import each_run

        if memory not in DEFAULT_RUNS:
            raise UsageError(f'memory is "values" or "device", not {memory!r}')
        if overflow not in ("ieee", "saturate"):
            raise UsageError(f'overflow is "ieee" or "saturate", not {overflow!r}')
        if runs is not None and runs < 1:
            raise UsageError(f"there must be at least 1 run, not {runs}")
        series = each_run(
            self._program,
            inputs,
            random_inputs=random_inputs,
            shapes=shapes,
            memory=memory,
            runs=runs or DEFAULT_RUNS[memory],
            seed=seed,
            zero_copy=zero_copy,
            max_iterations=max_iterations,
            max_bytes=max_bytes,
            overflow=overflow,
            observer=observer,
        )
        return deque(series, maxlen=1).pop()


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
