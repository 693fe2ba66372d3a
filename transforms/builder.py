"""Builds graphs from Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.dialects.ge.syntax.binding import bind_in_order
from xdsl_ge.transforms.edits import Names

if TYPE_CHECKING:
    from numpy.typing import NDArray

Input = SSAValue | ge.Node | None
"""A value, a node for its first output, or None for an absent input."""


class GraphBuilder:
    """Adds nodes to `graph` in order, and fills in their names and indexes."""

    def __init__(self, name: str = "main", *, is_subgraph: bool = False) -> None:
        self.graph = ge.Graph(name)
        self._is_subgraph = is_subgraph
        self._names = Names()
        self._data_count = 0

    def add(
        self,
        op_type: str,
        inputs: Sequence[Input] = (),
        outputs: Sequence[ge.Descriptor] | None = None,
        *,
        name: str | None = None,
        after: Iterable[ge.Node] = (),
        subgraphs: Sequence[GraphBuilder] = (),
        **attributes: ge.Value,
    ) -> ge.Node:
        """A node of any type. By default it has one output, like its first input."""
        values = [v.results[0] if isinstance(v, ge.Node) else v for v in inputs]
        if outputs is None:
            outputs = [ge.Descriptor.of(value.type) for value in values[:1] if value]
        node = ge.build_node(
            op_type,
            self._names.fresh(self.graph, name or op_type),
            values,
            outputs,
            attributes,
            after=after,
            subgraphs=[builder.graph for builder in subgraphs],
        )
        self.graph.block.add_op(node)
        return node

    def data(self, desc: ge.Descriptor, *, name: str | None = None) -> ge.Node:
        """The graph's next input."""
        node = self.add("Data", [], [desc], name=name, index=self._data_count)
        if self._is_subgraph:
            node.set(PARENT_INDEX, self._data_count)
        self._data_count += 1
        return node

    def const(self, array: NDArray[Any], *, name: str | None = None) -> ge.Node:
        from xdsl_ge.interpreters.arrays import to_weights

        weights = to_weights(array)
        return self.add("Const", [], [weights.desc], name=name, value=weights)

    def output(self, inputs: Sequence[Input], *, bind: bool = True) -> ge.Node:
        """The NetOutput. A While's condition gives no outputs: pass `bind=False`."""
        node = self.add("NetOutput", inputs, [])
        if self._is_subgraph and bind and isinstance(node, ge.NetOutput):
            bind_in_order(node)
        return node

    def module(self) -> ModuleOp:
        """A verified module that holds the graph."""
        module = ModuleOp([self.graph])
        module.verify()
        return module
