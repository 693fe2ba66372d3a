"""Groups a graph's nodes into TensorFlow 1 loops, and puts them in a legal order."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl_ge.analysis.memory.effects import Role, role_of
from xdsl_ge.analysis.order import predecessors, topological_order
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.limits import MAX_GRAPH_DEPTH

Step: TypeAlias = "ge.Node | Frame"
Priority: TypeAlias = Callable[[Step], tuple[float, str]]
"""Of the steps that are ready, the lowest goes first."""


@dataclass(eq=False)
class Frame:
    """A loop, which is one step of the frame around it, or the whole of a graph."""

    name: str = ""
    parent: Frame | None = None
    depth: int = 0
    successors: dict[Step, list[Step]] = field(default_factory=lambda: {})
    """The frame's own steps, each with those that wait for it."""

    def nodes(self) -> Iterator[ge.Node]:
        for step in self.successors:
            yield from nodes_of(step)

    def order(self, priority: Priority) -> list[Step]:
        steps = list(self.successors)
        keys = {step: (priority(step), index) for index, step in enumerate(steps)}
        waiting = dict.fromkeys(steps, 0)
        for successors in self.successors.values():
            for step in successors:
                waiting[step] += 1
        ready = sorted(keys[step] for step in steps if not waiting[step])
        order: list[Step] = []
        while ready:
            order.append(steps[heapq.heappop(ready)[1]])
            for step in self.successors[order[-1]]:
                waiting[step] -= 1
                if not waiting[step]:
                    heapq.heappush(ready, keys[step])
        if len(order) < len(steps):
            raise self._cycle_among([step for step in steps if waiting[step]])
        return order

    def _cycle_among(self, stuck: list[Step]) -> GeError:
        before = {later: step for step in stuck for later in self.successors[step]}
        step, path = stuck[0], dict[Step, int]()
        while step not in path:
            path[step] = len(path)
            step = before[step]
        loops = [s for s in list(path)[path[step] :] if isinstance(s, Frame)]
        if not loops:
            problem = "it is on a cycle that no NextIteration breaks, so it never runs"
            return GeError(problem, next(nodes_of(step)))
        return _waits_for_itself(min(loops, key=lambda frame: frame.name))


def _waits_for_itself(loop: Frame) -> GeError:
    return GeError(
        f"its loop {quote(loop.name)} waits for its own result; "
        "each loop needs a frame_name of its own",
        next(loop.nodes()),
    )


def nodes_of(step: Step) -> Iterator[ge.Node]:
    return step.nodes() if isinstance(step, Frame) else iter([step])


def outermost_frame(graph: ge.Graph) -> Frame:
    frames = _assign_frames(graph, top := Frame())
    for node, frame in frames.items():
        for source in map(ge.producer, node.operand_values):
            if frames[source] is not frame:
                _connect(source, frames[source], node, frame)
            elif (role := role_of(source)) is Role.EXIT and frame is not top:
                raise _waits_for_itself(frame)
            elif role is not Role.NEXT_ITERATION:
                frame.successors[source].append(node)
    return top


def _connect(first: Step, inside: Frame, then: Step, within: Frame) -> None:
    """Orders the two steps that hold an edge's ends in the frame that they share."""
    while inside is not within:
        if inside.parent is not None and inside.depth >= within.depth:
            first, inside = inside, inside.parent
        elif within.parent is not None:
            then, within = within, within.parent
    inside.successors[first].append(then)


def _assign_frames(graph: ge.Graph, top: Frame) -> dict[ge.Node, Frame]:
    """A node runs in the innermost loop that one of its inputs comes from."""
    frames: dict[ge.Node, Frame] = {}
    exits: dict[ge.Node, Frame] = {}
    loops: dict[str, Frame] = {}
    for node in topological_order(graph):
        sources = (exits.get(p) or frames.get(p, top) for p in predecessors(node))
        frame = max(sources, key=lambda found: found.depth, default=top)
        match role_of(node):
            case Role.OUTPUT:
                frame = top
            case Role.ENTER:
                name = str(node.get("frame_name", ""))
                if name not in loops:
                    loops[name] = Frame(name, frame, frame.depth + 1)
                    frame.successors[loops[name]] = []
                frame = loops[name]
                if frame.depth > MAX_GRAPH_DEPTH:
                    limit = f"loops nest deeper than the limit of {MAX_GRAPH_DEPTH}"
                    raise GeError(limit, node)
            case Role.EXIT:
                exits[node] = frame.parent or top
            case Role.NEXT_ITERATION if frame is top:
                raise GeError("it is in no loop, since no Enter leads to it", node)
            case _:
                pass
        frames[node] = frame
        frame.successors[node] = []
    return frames
