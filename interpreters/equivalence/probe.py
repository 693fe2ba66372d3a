"""Records how any graph behaves on one sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.analysis.interface import VARIABLE_PREFIX
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.equivalence.samples import Sample, keyed_inputs
from xdsl_ge.interpreters.equivalence.stand_ins import Call, StandIns, digest
from xdsl_ge.interpreters.runner.dependencies import upstream, writers
from xdsl_ge.interpreters.runner.draws import Draws
from xdsl_ge.interpreters.runner.evaluator import Evaluator
from xdsl_ge.interpreters.runner.execution import Executor
from xdsl_ge.interpreters.runner.memory import ValueMemory
from xdsl_ge.interpreters.runner.program import Program

_MAX_ITERATIONS = 1000

BYTES_PER_STEP = 100_000
"""So many take about as long as running a node does."""


class Moment(NamedTuple):
    """A node by its name, and which time it is that it runs."""

    graph: str
    name: str
    time: int


class Event(NamedTuple):
    node: ge.Node
    digests: tuple[int | None, ...]
    """Of each output, or None for one that is dead or a variable."""
    call: Call | None
    """What its stand-in was given, if it had one."""


class Probe:
    """One run by value, with stand-ins. Of all but the results it keeps only hashes."""

    def __init__(
        self,
        program: Program,
        sample: Sample,
        exact: Evaluator,
        guard: Callable[[Probe, ge.Node], None] | None = None,
        watched: Moment | None = None,
        has_events: bool = True,
    ) -> None:
        """
        `guard` is called after each node, and may end the run with an error. A run of
        which only `visible` is wanted is quicker without events.
        """
        self.program, self.sample, self.exact = program, sample, exact
        self.root, self.results = program.root, program.results
        self.events: dict[Moment, Event] = {}
        """In the order in which they happened."""
        self.cost = 0
        """A measure of the time that it took, in bytes."""
        self.visible: dict[str | int, Array | None] = {}
        """Outputs and variables by name; a `watched` stand-in's inputs by port."""
        self.watched, self._guard, self._has_events = watched, guard, has_events
        self._counts: Counter[ge.Node] = Counter()
        draws = Draws(program, sample.seed, compared=True, aliases=sample.aliases)
        self._stand_ins = StandIns(sample, exact, draws.sequences)
        self.refusals = self._stand_ins.refusals
        inputs = {n: self._given(key, n) for key, n in keyed_inputs(self.root).items()}
        memory = ValueMemory(self._load)
        executor = Executor(
            program, memory, self._stand_ins, draws, _MAX_ITERATIONS, self._record
        )
        self.run = executor.run(1, inputs)
        self.visible |= self.run.outputs
        self.visible |= {VARIABLE_PREFIX + k: x for k, x in self.run.variables.items()}
        self.crowded_merges = executor.crowded_merges
        self._stand_ins.arguments = ()

    def again(
        self, exact: Evaluator, watched: Moment | None, has_events: bool = True
    ) -> Probe:
        return Probe(self.program, self.sample, exact, None, watched, has_events)

    def _given(self, key: int | str, node: ge.Node) -> Array:
        if (array := self.sample.arrays.get(key)) is None:
            return self.sample.usual(node.output_desc(0), "input", key)
        return self._stand_ins.as_declared(node, 0, array)

    def _load(self, node: ge.Node) -> Array:
        if isinstance(node, ge.AnyConst):
            return self._stand_ins.constant(node)
        return self._given(variable_name(node), node)

    def _record(self, node: ge.Node, outputs: Sequence[Array | None]) -> None:
        self._counts[node] += 1
        moment = Moment(node.graph.graph_name, node.node_name, self._counts[node])
        if moment == self.watched:
            self.visible.update(enumerate(self._stand_ins.arguments))
        if not self._has_events:
            return
        self.cost += BYTES_PER_STEP + sum([x.nbytes for x in outputs if x is not None])
        digests = tuple([None if x is None else digest(x) for x in outputs])
        call = self._stand_ins.calls.pop(node, None)
        self.events[moment] = Event(node, digests, call)
        if self._guard is not None:
            self._guard(self, node)

    @cached_property
    def reached(self) -> set[tuple[ge.Node, int | None]]:
        """Each node that ran, with None, and each of its outputs that was live."""
        found: set[tuple[ge.Node, int | None]] = {(node, None) for node in self._counts}
        for node, digests, _ in self.events.values():
            if node.acts_as(ge.AnySwitch):
                found |= {(node, i) for i, d in enumerate(digests) if d is not None}
        return found

    def gave(self, array: Array | None) -> bool:
        """Whether the value is dead, or came up anywhere in the run."""
        return array is None or digest(array) in self._digests

    @cached_property
    def _digests(self) -> set[int | None]:
        return {d for event in self.events.values() for d in event.digests}

    @cached_property
    def used_digests(self) -> set[int | None]:
        """Of every value but those that a pass has left behind for `dce`, and None."""
        events = self.events.values()
        ends = [ge.producer(result.value) for result in self.results]
        ends += [event.node for event in events if event.call is not None]
        used = upstream(self.root, ends + writers(self.root))
        return {None, *(d for e in events if e.node in used for d in e.digests)}

    def novel(self, other: Probe) -> dict[ge.Node, None]:
        """In order, the nodes that gave a value which the other run never used."""
        used, events = other.used_digests, self.events.values()
        return dict.fromkeys(e.node for e in events if not used.issuperset(e.digests))

    @cached_property
    @np.errstate(all="ignore")
    def all_nan(self) -> set[str]:
        """The outputs that have nothing but NaN, and so can show no difference."""
        live = ((name, y) for name, y in self.run.outputs.items() if y is not None)
        return {name for name, y in live if y.size and np.all(y != y)}
