"""
The order among the nodes of one graph, and which of them exclude each other.

A node that holds subgraphs is a single step here, and a TensorFlow 1 loop is a single
iteration, so no question of order ever crosses a graph or goes round a loop.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy as shallow_copy

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.guards import (
    ALWAYS,
    MAX_CONDITIONS,
    Condition,
    Guard,
    all_of,
    any_of,
    overlapping_pair,
)
from xdsl_ge.analysis.order import Frame, Loops, cut_back_edges, topological_sort
from xdsl_ge.analysis.shapes.infos import elements_of
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import Effects

BOUNDARY = 0
"""The step for both ends of the graph: no other comes before it, and none after."""


def is_copy(node: ge.Node) -> bool:
    """No verifier has seen to it that a wrapped copy has an output for each input."""
    return node.acts_as(ge.Copy) and len(node.inputs) == node.output_count


def reads_singly(node: ge.Node) -> bool:
    """Whether the node takes each live input, even if others are dead."""
    return node.acts_as(ge.AnyMerge, ge.NetOutput)


def _constant_integer(value: SSAValue) -> int | None:
    source = ge.producer(value)
    weights = source.weights if isinstance(source, ge.Const) else None
    if weights is None or weights.desc.element_count != 1:
        return None
    (number,) = elements_of(weights) or [None]
    return number if type(number) is int else None


class Schedule:
    def __init__(
        self,
        nodes: Sequence[ge.Node],
        effects: Mapping[ge.Node, Effects],
        variables: Container[SSAValue],
    ) -> None:
        """`variables` are the values that may change between two of their readers."""
        self._nodes, self._effects, self._variables = nodes, effects, variables
        self.step = {node: step for step, node in enumerate(nodes, 1)}
        self.predecessors: list[list[int]] = [[]]
        """For each step, those that come directly before it."""
        self.back_edges: dict[ge.Node, list[int]] = {}
        """The ports at which a loop's merge takes the values of the last iteration."""
        self._loop_edges: list[tuple[int, int]] = []
        self._loops = Loops(())
        self._ends: dict[Frame, int] = {}
        self._guards: dict[ge.Node | SSAValue, Guard] = {}
        self._predicates: dict[object, int] = {}
        self._predicate_frames: list[Frame] = []
        self._copied_from: dict[SSAValue, SSAValue] = {}
        self._live_together: dict[ge.Node, tuple[int, int] | None] = {}

        definitions = {node.definition for node in nodes}
        if any(issubclass(found, ge.NextIteration) for found in definitions):
            self._find_back_edges()
        self.predecessors += [self._steps_of(self._forward_operands(n)) for n in nodes]
        self.order, self._cycles = topological_sort(self.predecessors)
        """The steps in a legal order, unless the graph is cyclic."""
        deciding = ge.Branching, ge.Enter
        if not self.is_cyclic and any(issubclass(d, deciding) for d in definitions):
            self._loops = Loops(ordered := self.sorted_nodes())
            for node in ordered:
                self._guard(node)
            self._close_loops()

    @property
    def is_cyclic(self) -> bool:
        return bool(self._cycles)

    def sorted_nodes(self) -> list[ge.Node]:
        nodes, count = self._nodes, len(self._nodes)
        return [nodes[step - 1] for step in self.order if 0 < step <= count]

    def sources(self, copy: ge.Node) -> list[ge.Node]:
        """The producer of each value that a copy without control edges takes."""
        return [self._nodes[step - 1] for step in self.predecessors[self.step[copy]]]

    def steps_up_to(self, nodes: Iterable[ge.Node]) -> set[int]:
        """Those of the nodes, and all that come before one of them."""
        return reached(map(self.step.__getitem__, nodes), self.predecessors.__getitem__)

    def guard(self, subject: ge.Node | SSAValue) -> Guard:
        return self._guards.get(subject, ALWAYS)

    def read_guard(self, node: ge.Node, value: SSAValue) -> Guard:
        """When a node reads a value. An Exit's own guard leaves out its loop's."""
        if not self._guards:
            return ALWAYS
        if node.acts_as(ge.Exit):
            return self._inputs_guard(node)
        return self.guard(value if reads_singly(node) else node)

    def _inputs_guard(self, node: ge.Node) -> Guard:
        return all_of(map(self.guard, node.operand_values))

    def frame(self, node: ge.Node) -> Frame:
        """The loop that a node's outputs are in."""
        return self._loops.output_frame(node)

    def iteration_end(self, node: ge.Node) -> int:
        """The step after the body of the node's loop, and before that loop's Exits."""
        return self._ends.get(self.frame(node), BOUNDARY)

    def live_together(self, merge: ge.Node) -> tuple[int, int] | None:
        """Two input ports of a merge that may both be live, if there are any."""
        if merge not in self._live_together:
            self._live_together[merge] = self._find_live_pair(merge)
        return self._live_together[merge]

    def _find_live_pair(self, merge: ge.Node) -> tuple[int, int] | None:
        back = set(self.back_edges.get(merge, ()))
        for is_back in (False, True):
            side = [i for i in merge.connected_inputs() if (i[0] in back) == is_back]
            if pair := overlapping_pair([self.guard(value) for _, value in side]):
                return side[pair[0]][0], side[pair[1]][0]
        return None

    def is_live_whenever(self, first: ge.Node, second: ge.Node | SSAValue) -> bool:
        """Whether a control edge from `first` leaves the deadness of `second` alone."""
        node = second if isinstance(second, ge.Node) else ge.producer(second)
        frame = self.frame(node)
        # An Enter that no Exit answers leads into no loop that could run.
        is_same_loop = self.frame(first) is frame or (frame.parent and not frame.exits)
        signal = self.guard(first.control or first)
        return bool(is_same_loop) and signal <= self.guard(second)

    def without(self, removed: Container[SSAValue]) -> Schedule:
        """The order once these outputs of copies are gone. Deadness must not change."""
        weaker = shallow_copy(self)
        weaker.predecessors = [[] for _ in self.predecessors]
        sources: dict[SSAValue, SSAValue] = {}
        for node in self.sorted_nodes():
            operands = [sources.get(v, v) for v in self._forward_operands(node)]
            if is_copy(node):
                pairs = list(zip(node.outputs, operands, strict=False))
                sources.update((out, value) for out, value in pairs if out in removed)
                kept = [value for out, value in pairs if out not in removed]
                operands[: len(pairs)] = kept
            weaker.predecessors[self.step[node]] = self._steps_of(operands)
        for before, after in self._loop_edges:
            weaker.predecessors[after].append(before)
        return weaker

    def _steps_of(self, values: Sequence[SSAValue]) -> list[int]:
        step, producer = self.step, ge.producer
        return [step[producer(value)] for value in values]

    def _find_back_edges(self) -> None:
        for merge in (node for node in self._nodes if node.acts_as(ge.AnyMerge)):
            for port, value in merge.connected_inputs():
                if ge.producer(value).acts_as(ge.NextIteration):
                    self.back_edges.setdefault(merge, []).append(port)
        for merge, cut in cut_back_edges(self._nodes).items():
            self.back_edges.setdefault(merge, []).append(cut.port)

    def _forward_operands(self, node: ge.Node) -> Sequence[SSAValue]:
        if node not in self.back_edges:
            return node.operand_values
        back = {node.input(port) for port in self.back_edges[node]}
        return [value for value in node.operand_values if value not in back]

    # Loops

    def _close_loops(self) -> None:
        """What is dead when a loop is left has run, for the last time, before that."""
        leaving: dict[int, list[tuple[Condition, int]]] = defaultdict(list)
        for frame in (frames := self._loops.by_name.values()):
            end = self._ends[frame] = len(self.predecessors)
            self.predecessors.append([])
            guards = list(map(self._inputs_guard, frame.exits))
            if guards:
                for condition in any_of(guards)[0]:
                    if self._predicate_frames[condition.predicate] is frame:
                        leaving[condition.predicate].append((condition, end))
            self._loop_edges += [(end, self.step[node]) for node in frame.exits]
        if not frames:
            return
        for node, step in self.step.items():
            for condition in self.guard(node):
                for other, end in leaving.get(condition.predicate, ()):
                    if other != condition:
                        self._loop_edges.append((step, end))
        for before, after in self._loop_edges:
            self.predecessors[after].append(before)
        self.order, self._cycles = topological_sort(self.predecessors)

    # Guards

    def _guard(self, node: ge.Node) -> None:
        frame = self.frame(node)
        if node.acts_as(ge.AnyMerge):
            data, operands = set(node.data_operands), self._forward_operands(node)
            guards = [self.guard(value) for value in operands if value in data]
            guard, is_exact = any_of(guards or [ALWAYS])
            if not is_exact:
                guard |= {Condition(self._predicate(node, frame), 1)}
        else:
            guard = self._inputs_guard(node)
        if guard and node.acts_as(ge.Exit):
            # The loop's own predicates took both sides on the way here.
            frames = self._predicate_frames
            guard = Guard(c for c in guard if frames[c.predicate].depth <= frame.depth)
        if len(guard) > MAX_CONDITIONS:
            rest = Condition(self._predicate((node, "rest"), frame), 1)
            guard = Guard([*sorted(guard)[MAX_CONDITIONS // 2 :], rest])
        if guard:
            self._guards[node] = guard
            self._guards.update(dict.fromkeys(node.results, guard))
        self._note_copies(node)
        if node.acts_as(ge.AnySwitch):
            number = self._decider(node, node.input(1), node.output_count)
            for side, output in enumerate(node.outputs):
                self._guards[output] = guard | {Condition(number, side)}
        elif node.acts_as(ge.StreamSwitch) and node.control is not None:
            self._guards[node.control] = guard | self._stream_guard(node)

    def _decider(self, switch: ge.Node, value: SSAValue | None, sides: int) -> int:
        """The number of the predicate by which a switch picks one of its sides."""
        if value is None or value in self._variables:
            return self._predicate(switch, self.frame(switch))
        value = self._copied_from.get(value, value)
        return self._predicate((value, sides), self.frame(ge.producer(value)))

    def _stream_guard(self, switch: ge.Node) -> Guard:
        """For each side of a Switch, GE compares the cast predicate with 0 or 1."""
        if (comparison := switch.as_op(ge.StreamSwitch).comparison) is None:
            return ALWAYS
        value, bound = (self._copied_from.get(x, x) for x in switch.data_operands)
        side, cast = _constant_integer(bound), ge.producer(value)
        if comparison is not operator.eq or side is None:
            return Guard([Condition(self._decider(switch, None, 1), 1)])
        if cast.acts_as(ge.Cast) and cast.input_desc(0).dtype is ge.DataType.BOOL:
            number = self._decider(cast, cast.input(0), 2)
        elif _constant_integer(value) in (0, 1):
            number = self._decider(switch, value, 2)  # The cast has been folded.
        else:
            # An integer may be neither 0 nor 1, so no two of its sides make a whole.
            number, side = self._decider(switch, value, 0), 2 * side + 1
        return Guard([Condition(number, side)])

    def _note_copies(self, node: ge.Node) -> None:
        """A predicate is the same under another name, so copies change no guard."""
        leaves_iteration = node.acts_as(ge.Exit, ge.NextIteration)
        if node.acts_as(ge.Copy, ge.LoopCond):
            pairs = zip(node.outputs, node.inputs, strict=False)
        elif self._effects[node].forwards and not leaves_iteration:
            pairs = ((output, node.input(0)) for output in node.outputs)
        else:
            return
        for output, value in pairs:
            if value is not None and value not in self._variables:
                self._copied_from[output] = self._copied_from.get(value, value)

    def _predicate(self, key: object, frame: Frame) -> int:
        if key not in self._predicates:
            self._predicates[key] = len(self._predicate_frames)
            self._predicate_frames.append(frame)
        return self._predicates[key]
