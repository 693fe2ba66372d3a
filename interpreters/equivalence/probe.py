"""Records how any graph behaves on seeded inputs, in a form that outlives its edits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.memory.buffers import variable_name
from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.equivalence.stand_ins import StandIns, digest
from xdsl_ge.interpreters.runner.execution import Executor
from xdsl_ge.interpreters.runner.inputs import input_nodes
from xdsl_ge.interpreters.runner.memory import ValueMemory
from xdsl_ge.interpreters.runner.results import results_of

SEEDS = range(16)
_COUNTED = len(SEEDS) // 2

_MAX_ITERATIONS = 1000

_MAX_BYTES = 2**28
"""As for constant folding, so that what it computes is computed here too."""

_BYTES_PER_STEP = 20_000
"""So many take about as long as running a node does."""


class Moment(NamedTuple):
    """A node by its name, and which time it is that it runs."""

    graph: str
    name: str
    time: int


class Event(NamedTuple):
    node: ge.Node
    types: tuple[object, ...]
    digests: tuple[bytes | None, ...]
    call: bytes | None
    """What an op of unknown effect was given."""


class Probe:
    """One run by value, with stand-ins. Of all but the results it keeps only hashes."""

    def __init__(self, root: ge.Graph, seed: int) -> None:
        self.seed = seed
        self.events: dict[Moment, Event] = {}
        """In the order in which they happened."""
        self.cost = 0
        """A measure of the time that it took, in bytes."""
        self._counts: Counter[ge.Node] = Counter()
        self._stand_ins = stand_ins = StandIns(seed, _MAX_BYTES)

        def load(node: ge.Node) -> Array:
            if isinstance(node, ge.Const):
                return stand_ins.constant(node)
            return stand_ins.tensor(
                node.output_desc(0), "variable", variable_name(node)
            )

        self.results = results_of(root)
        self.formats = [result.desc.format for result in self.results]
        memory = ValueMemory(load)
        executor = Executor(
            root, self.results, memory, stand_ins, _MAX_ITERATIONS, self._record
        )
        self.run = executor.run(1, self._inputs(root))
        self.refusals = stand_ins.refusals

    def _inputs(self, root: ge.Graph) -> dict[ge.Node, Array]:
        # The caller binds inputs by index, so a pass is free to move and rename them.
        nodes = input_nodes(root)
        nodes.sort(key=lambda node: (str(node.get("index")), node.node_name))
        inputs: dict[ge.Node, Array] = {}
        for place, node in enumerate(nodes):
            array = self._stand_ins.tensor(node.output_desc(0), "input", place)
            # Chance would miss some branches of a Case, so every other seed counts.
            if array.size == 1 and array.dtype.kind in "iu" and self.seed % 2 == 0:
                array = np.full_like(array, (self.seed // 2 + place) % _COUNTED)
            inputs[node] = array
        return inputs

    def _record(self, node: ge.Node, outputs: Sequence[Array | None]) -> None:
        self._counts[node] += 1
        self.cost += _BYTES_PER_STEP + sum(x.nbytes for x in outputs if x is not None)
        moment = Moment(node.graph.graph_name, node.node_name, self._counts[node])
        self.events[moment] = Event(
            node,
            tuple(value.type for value in node.outputs),
            tuple(None if array is None else digest(array) for array in outputs),
            self._stand_ins.calls.get(node),
        )

    def nodes_run(self) -> set[ge.Node]:
        return set(self._counts)

    def digests(self) -> set[bytes | None]:
        """Of every value that came up, and None."""
        return {None, *(d for event in self.events.values() for d in event.digests)}

    def telling_outputs(self) -> set[str]:
        """The outputs that could show a difference: not dead, and not all NaN."""
        with np.errstate(all="ignore"):
            return {
                name
                for name, array in self.run.outputs.items()
                if array is not None and (not array.size or np.any(array == array))
            }
