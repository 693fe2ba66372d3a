"""Computes a float32 graph as float16 would, with no need to compile it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.subgraphs import outermost_source
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.chips import Chip
from xdsl_ge.dialects.ge.dtypes import LARGEST_HALF
from xdsl_ge.dialects.ge.marks import INNER_STEP
from xdsl_ge.dialects.ge.origins import is_part_of_an_op
from xdsl_ge.interpreters.kernels.float16 import converted
from xdsl_ge.interpreters.runner.evaluator import Evaluator, saturated

_HALF, _SINGLE = np.dtype(np.float16), np.dtype(np.float32)

_MAX_REMEMBERED_BYTES = 2**27


class Rounding(NamedTuple):
    """The ports at which a node rounds to float16, unless it is kept."""

    inputs: dict[int, ge.Node]
    """Each with its source."""
    outputs: list[int]


def roundings(root: ge.Graph, compiled: ge.Graph) -> dict[ge.Node, Rounding]:
    """For the nodes that read float32. `compiled` is `root` with none of them kept."""
    twins = {(n.graph.graph_name, n.node_name): n for n in compiled.all_nodes()}
    found: dict[ge.Node, Rounding] = {}
    for node in root.all_nodes():
        twin = twins.get((node.graph.graph_name, node.node_name))
        sources = {
            port: outermost_source(value)
            for port, value in node.connected_inputs()
            if node.input_desc(port).dtype is ge.DataType.FLOAT
        }
        if not (twin and sources):
            continue
        half, outputs = ge.DataType.FLOAT16, range(node.output_count)
        inputs = {p: s for p, s in sources.items() if twin.input_desc(p).dtype is half}
        if inputs or not is_part_of_an_op(node):
            outputs = [p for p in outputs if twin.output_desc(p).dtype is half]
        else:
            # Within an op, the steps get each other's results and constants unrounded.
            inputs = {
                port: source
                for port, source in sources.items()
                if not (isinstance(source, ge.Const) or source.is_marked(INNER_STEP))
            }
            outputs = [] if node.is_marked(INNER_STEP) else list(outputs)
        found[node] = Rounding(inputs, outputs)
    return found


class Rounder(Evaluator):
    """An evaluator for a float32 graph, which can also compute a node in float16."""

    is_steady = False

    def __init__(
        self, nodes: Mapping[ge.Node, Rounding], max_bytes: int, chip: Chip | None
    ) -> None:
        super().__init__(max_bytes, chip)
        self._roundings = nodes
        self.narrowed: set[ge.Node] = set()
        """The nodes whose float16 results the run goes on with."""

    @np.errstate(all="ignore")
    def in_float16(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> list[Array]:
        """As `apply`. A float16 op computes in float32 too, and rounds once."""
        (inputs, outputs), arguments = self._roundings[node], list(arguments)
        for port, source in inputs.items():
            if (x := arguments[port]) is None or self._has_rounded(source, node):
                continue
            if isinstance(source, ge.Const):
                x = np.asarray(x.clip(-LARGEST_HALF, LARGEST_HALF))
            arguments[port] = converted(self._half(x), _SINGLE)
        return [
            self._half(y) if port in outputs and y.dtype == _SINGLE else y
            for port, y in enumerate(super().apply(node, arguments))
        ]

    def _has_rounded(self, source: ge.Node, reader: ge.Node) -> bool:
        """A source in another graph may give only the first value of a loop."""
        is_narrowed = source in self.narrowed and source.parent is reader.parent
        count = source.output_count
        return is_narrowed and len(self._roundings[source].outputs) == count

    def _half(self, x: Array) -> Array:
        x = converted(x, _HALF)
        return saturated(x) if self._saturates else x


class _Call(NamedTuple):
    is_narrowed: bool
    inputs: Sequence[Array | None]
    results: Sequence[Array]


class Rehearsal(Rounder):
    """
    Tries keep lists. Every tensor stays float32, and the `narrowed` nodes round what
    they read and give. A node runs again only if that, or an input, has changed.

    It follows the compiled graph only so far: a constant behind a view is not clipped,
    for one. So the list that it leads to must be confirmed.
    """

    def __init__(
        self, nodes: Mapping[ge.Node, Rounding], max_bytes: int, chip: Chip
    ) -> None:
        super().__init__(nodes, max_bytes, chip)
        self._calls: dict[ge.Node, _Call] = {}
        """The latest of each node whose first results fitted into the room."""
        self._room = _MAX_REMEMBERED_BYTES

    def compute(self, node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
        is_narrowed, last = node in self.narrowed, self._calls.get(node)
        is_alike = last and last.is_narrowed == is_narrowed
        if last and is_alike and all(map(_is_same, inputs, last.inputs)):
            return last.results
        results = super().compute(node, inputs)
        if last or self._takes_room(node, results):
            self._calls[node] = _Call(is_narrowed, inputs, results)
        return results

    def apply(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> Sequence[Array]:
        if node not in self.narrowed:
            return super().apply(node, arguments)
        results = self.in_float16(node, arguments)
        return [converted(y, _SINGLE) if y.dtype == _HALF else y for y in results]

    def _takes_room(self, node: ge.Node, results: Sequence[Array]) -> bool:
        if node.acts_as(ge.Sampling, ge.ListOp):
            return False
        self._room -= sum(y.nbytes for y in results)
        return self._room > 0


def _is_same(x: Array | None, y: Array | None) -> bool:
    if x is y or x is None or y is None:
        return x is y
    return x.shape == y.shape and x.dtype == y.dtype and x.tobytes() == y.tobytes()
