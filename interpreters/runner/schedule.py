"""Puts a graph's nodes in a legal order, with each TensorFlow 1 loop as one step."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from xdsl_ge.analysis.order import Frame, Loops, topological_order, topological_sort
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.limits import MAX_GRAPH_DEPTH

Step: TypeAlias = ge.Node | Frame


def nodes_of(step: Step) -> Iterator[ge.Node]:
    return step.nodes() if isinstance(step, Frame) else iter([step])


class Schedule:
    """What each step of a graph waits for, within its frame."""

    def __init__(self, graph: ge.Graph) -> None:
        loops = Loops(topological_order(graph))
        self.frames = [loops.outside, *loops.by_name.values()]
        """The part outside all loops comes first."""
        for frame in self.frames:
            if frame.depth > MAX_GRAPH_DEPTH:
                limit = f"loops nest deeper than the limit of {MAX_GRAPH_DEPTH}"
                raise GeError(limit, next(frame.nodes()))
        self._numbers = {s: i for f in self.frames for i, s in enumerate(f.steps)}
        self._waits_for = {step: list[int]() for step in self._numbers}
        frame_of = loops.frame_of
        back_edges = {node for node in frame_of if node.acts_as(ge.NextIteration)}
        for node, frame in frame_of.items():
            if node in back_edges and frame is loops.outside:
                raise GeError("it is in no loop, since no Enter leads to it", node)
            for source in map(ge.producer, node.operand_values):
                if frame_of[source] is not frame:
                    self._connect(source, frame_of[source], node, frame)
                elif loops.output_frame(source) is not frame:
                    raise _waits_for_itself(frame)
                elif source not in back_edges:
                    self._waits_for[node].append(self._numbers[source])

    def _connect(self, first: Step, inside: Frame, then: Step, within: Frame) -> None:
        """Orders the two steps that hold an edge's ends in the frame they share."""
        while inside is not within:
            if inside.parent is not None and inside.depth >= within.depth:
                first, inside = inside, inside.parent
            elif within.parent is not None:
                then, within = within, within.parent
        self._waits_for[then].append(self._numbers[first])

    def order(self, frame: Frame, priorities: Sequence[Any] | None) -> list[Step]:
        """Of the steps that are ready, the one of lowest priority goes first."""
        steps, waits_for = frame.steps, [self._waits_for[s] for s in frame.steps]
        order, cycles = topological_sort(waits_for, priorities)
        if cycles:
            raise _cycle_error([steps[number] for number in cycles[0]])
        return [steps[number] for number in order]


def _cycle_error(cycle: list[Step]) -> GeError:
    if loops := [step for step in cycle if isinstance(step, Frame)]:
        return _waits_for_itself(min(loops, key=lambda frame: frame.name))
    problem = "it is on a cycle that no NextIteration breaks, so it never runs"
    return GeError(problem, next(nodes_of(cycle[0])))


def _waits_for_itself(loop: Frame) -> GeError:
    return GeError(
        f"its loop {quote(loop.name)} waits for its own result; "
        "each loop needs a frame_name of its own",
        next(loop.nodes()),
    )
