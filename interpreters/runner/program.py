"""What all runs of one graph have in common, so that it is worked out only once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from xdsl_ge.analysis.aliasing.sharing import Sharing
from xdsl_ge.analysis.gears import gears_of
from xdsl_ge.analysis.interface import model_inputs, model_results
from xdsl_ge.analysis.order import Frame, cut_back_edges
from xdsl_ge.analysis.walks import held_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import effects_of, variable_outputs
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.dialects.ge.traits import PureWhenFree
from xdsl_ge.interpreters.kernels import has_kernel
from xdsl_ge.interpreters.runner.evaluator import Evaluator
from xdsl_ge.interpreters.runner.schedule import Schedule, Step, nodes_of

Priorities = Callable[[Sequence[Step]], Sequence[Any] | None]
"""Gives a key for each step of a frame. Of those that are ready, the lowest is next."""


_MAX_FOLDED_BYTES = 2**26
"""In all, of the values that are computed from constants once for all runs."""


class Wiring(NamedTuple):
    """A node's edges. A value goes by its `id`, which is far quicker to look up."""

    node: ge.Node
    op: type[ge.Node]
    operands: Sequence[int]
    inputs: Sequence[int]
    outputs: Sequence[int]
    control: int | None

    @staticmethod
    def of(node: ge.Node) -> Wiring:
        edges = node.operand_values, node.inputs, node.outputs
        operands, inputs, outputs = (list(map(id, values)) for values in edges)
        control = node.control and id(node.control)
        return Wiring(node, node.definition, operands, inputs, outputs, control)


Steps = list[tuple[Wiring | Frame, list[int]]]
"""In order, each with the values that die there."""


class Plan(NamedTuple):
    """One legal way to run a graph."""

    orders: dict[Frame, list[Step]]
    steps: Steps
    """Those outside all loops."""


class Program:
    """A root graph and its subgraphs, which must not change while this is in use."""

    def __init__(self, root: ge.Graph) -> None:
        self.root, self.results = root, model_results(root)
        self.nodes = nodes = root.all_nodes()
        self.cut_edges = cut_back_edges(nodes)
        self.variables = [n for n in nodes if isinstance(n, ge.Variable | ge.RefData)]
        self.has_variables = bool(self.variables) or any(map(variable_outputs, nodes))
        self.inputs, self.gears = model_inputs(root), gears_of(root)
        self.random_names = random_names(nodes)
        self.effects, self.sharing = cache(effects_of), Sharing()
        self.wiring = cache(Wiring.of)
        self.plan_by_value = cache(partial(self.plan, priorities=self._writes_last))
        self.split_plan = cache(self._split_plan)
        self.evaluator = cache(Evaluator)
        """One for each set of options."""
        self.folded: dict[tuple[Evaluator, ge.Graph], dict[int, Any]] = {}
        """The values of each graph's constant steps, once a run has computed them."""
        self._room: float = _MAX_FOLDED_BYTES
        self._schedule = cache(Schedule)

    def plan(self, graph: ge.Graph, priorities: Priorities) -> Plan:
        schedule = self._schedule(graph)
        orders = {f: schedule.order(f, priorities(f.steps)) for f in schedule.frames}
        steps: Steps = []
        last_use: dict[int, list[int]] = {}
        for step in orders[schedule.frames[0]]:
            released: list[int] = []
            ready = step if isinstance(step, Frame) else self.wiring(step)
            steps.append((ready, released))
            for node in nodes_of(step):
                for value in (*node.results, *node.operand_values):
                    last_use[id(value)] = released
        if graph is self.root:
            for result in self.results:
                last_use.pop(id(result.value), None)
        for value, released in last_use.items():
            released.append(value)
        return Plan(orders, steps)

    def _split_plan(self, graph: ge.Graph) -> tuple[Steps, Steps]:
        """The steps that give the same in each run without variables, and the rest."""
        fixed: Steps = []
        varying: Steps = []
        known = set[int]()
        for step, released in self.plan_by_value(graph).steps:
            if (
                isinstance(step, Wiring)
                and known.issuperset(step.operands)
                and (size := _folded_bytes(step.node)) <= self._room
            ):
                self._room -= size
                known.update(step.outputs)
                fixed.append((step, []))
            else:
                varying.append((step, released))
        return fixed, varying

    def _writes_last(self, steps: Sequence[Step]) -> list[tuple[int, str]] | None:
        """
        Assignments go as late as they can, by name. Where edges leave a variable's uses
        unordered, added copies and moved nodes then change no result.
        """
        if not self.has_variables:
            return None  # Every order gives the same values.
        return [
            (1, step.name if isinstance(step, Frame) else step.node_name)
            if self._writes(step)
            else (0, "")
            for step in steps
        ]

    def _writes(self, step: Step) -> bool:
        if isinstance(step, Frame):
            return any(map(self._writes, step.steps))
        return self.effects(step).has_declared_write or any(
            map(self._writes, held_nodes(step))
        )


def _folded_bytes(node: ge.Node) -> float:
    """What it takes to keep the node's results, or infinity if they cannot be kept."""
    if isinstance(node, ge.Const):
        return 0
    is_pure = node.definition.has_trait(PureWhenFree) or node.acts_as(ge.Copy)
    if not (is_pure and has_kernel(node)) or _is_random(node):
        return math.inf
    sizes = (ge.descriptor_of(value).byte_count for value in node.outputs)
    return sum(math.inf if size is None else size for size in sizes)


def _is_random(node: ge.Node) -> bool:
    """Also an op without a class, since CANN gives each random one a seed."""
    return "seed" in node.signature.attributes


def random_names(nodes: Iterable[ge.Node]) -> dict[ge.Node, str]:
    """The unseeded random nodes, by their names in the user's model."""
    return {
        node: original_names(node)[-1]
        for node in nodes
        if _is_random(node) and not (node.get("seed") or node.get("seed2"))
    }
