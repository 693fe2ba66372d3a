"""
xDSL's `dce`, `cse` and `canonicalize`, as ge-opt runs them.

Their liveness sweep assumes that a value is defined above its uses, and takes quadratic
time on a graph in reverse order. So each graph is sorted for the run and then put back.
What they remove gets a remark, like any other change.
"""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import (
    CommonSubexpressionElimination,
)
from xdsl.transforms.dead_code_elimination import DeadCodeElimination, region_dce
from xdsl.utils.lexer import Location

from xdsl_ge.analysis.order import is_in_order, topological_order
from xdsl_ge.analysis.walks import all_graphs, all_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, once_each
from xdsl_ge.transforms.rewriting.ordering import reorder


@contextmanager
def _in_topological_order(module: ModuleOp) -> Generator[None]:
    graphs = all_graphs(module)
    unsorted = {graph: graph.nodes for graph in graphs if not is_in_order(graph)}
    for graph in unsorted:
        reorder(graph, topological_order(graph))
    yield
    for graph, nodes in unsorted.items():
        reorder(graph, (node for node in nodes if node.parent is not None))


@dataclass
class _Removed:
    """A node as it was described while it stood in its graph."""

    source: Location | None
    location: Attribute
    description: str

    def describe(self) -> str:
        return self.description


@contextmanager
def _reporting_removals(module: ModuleOp, pass_name: str) -> Generator[None]:
    nodes = all_nodes(module)
    before = {n: _Removed(n.source, n.location, n.describe()) for n in nodes}
    yield
    for node, subject in before.items():
        if node.parent is None:
            Reporter(pass_name).remark(subject, "removed: no output depends on it")


@dataclass(frozen=True)
class _Dce(DeadCodeElimination):
    """Remove pure ops that no output depends on."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with _in_topological_order(op), _reporting_removals(op, self.name):
            super().apply(ctx, op)


@dataclass(frozen=True)
class _Cse(CommonSubexpressionElimination):
    """Merge equal ops and remove unused ones; to merge nodes, use ge-cse."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with _reporting_removals(op, self.name):
            super().apply(ctx, op)


@dataclass(frozen=True)
class _Canonicalize(CanonicalizePass):
    """Simplify ops, and remove conversions that change nothing."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with _in_topological_order(op), once_each():
            with _reporting_removals(op, self.name):
                for root in ge.root_graphs(op):
                    region_dce(root.regions[0])
            super().apply(ctx, op)


STOCK_PASSES: dict[str, type[ModulePass]] = {
    cls.name: cls for cls in (_Dce, _Cse, _Canonicalize)
}
