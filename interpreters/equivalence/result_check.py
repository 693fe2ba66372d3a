"""Follows a graph's results from pass to pass."""

from __future__ import annotations

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted
from xdsl_ge.interpreters.equivalence.comparison import Change, Version, find_change
from xdsl_ge.interpreters.equivalence.probe import SEEDS, Probe
from xdsl_ge.interpreters.runner.evaluator import (
    STREAM_SWITCHES,
    can_run,
    is_stripped,
    listing,
    names_of,
    types_of,
)
from xdsl_ge.interpreters.runner.wiring import Wiring

_ENOUGH_PROBES = 3
_BUDGET = 2 * 10**8
"""In the units of `Probe.cost`: about a second."""


class ResultCheck:
    def __init__(self, graph: ge.Graph) -> None:
        self._gaps: list[str] = []
        self._start(graph)

    def _start(self, graph: ge.Graph) -> None:
        """Picks the seeds: a few for a small graph, and more to reach every branch."""
        self._graph, self._wiring = graph, Wiring(graph)
        self._probes: list[Probe] = []
        unseen, spent, problem = set(self._wiring.sources), 0, ""
        for seed in SEEDS:
            is_enough = len(self._probes) >= _ENOUGH_PROBES or spent > _BUDGET
            if (is_enough and not unseen) or (
                spent > _BUDGET and seed > _ENOUGH_PROBES
            ):
                break
            try:
                probe = Probe(graph, seed)
            except GeError as error:
                # A loop may end on other inputs.
                spent, problem = spent + _BUDGET // 4, error.diagnostic.message
                continue
            spent += probe.cost
            if not is_enough or not unseen.isdisjoint(probe.nodes_run()):
                self._probes.append(probe)
                unseen -= probe.nodes_run()
        if not self._probes:
            self._gaps.append(f"its results, since it does not run: {problem}")

    def after(self, pass_name: str, graph: ge.Graph) -> None:
        if not self._probes:
            self._start(graph)
            return
        wiring = Wiring(graph)
        for position, old in enumerate(self._probes):
            try:
                new = self._probes[position] = Probe(graph, old.seed)
            except GeError as error:
                found = error.diagnostic
                message = (
                    f"after pass {pass_name} the graph no longer runs: {found.message}"
                )
                raise GeError(message, source=found.source) from error
            change = find_change(
                graph, Version(old, self._wiring), Version(new, wiring)
            )
            if change is not None and change.is_certain:
                raise _error(pass_name, change)
            if change is not None:
                self._gaps.append(f"pass {pass_name}, since it rewrote {change.note}")
        self._graph, self._wiring = graph, wiring

    def gaps(self) -> list[str]:
        """What the comparisons could not see."""
        return [
            *dict.fromkeys(self._gaps),
            *(self._blind_spots() if self._probes else ()),
        ]

    def _blind_spots(self) -> list[str]:
        nodes, probes, gaps = self._graph.all_nodes(), self._probes, list[str]()
        if unknown := [node for node in nodes if not can_run(node)]:
            gaps.append(f"the values of ops without a kernel: {types_of(unknown)}")
        if stripped := list(filter(is_stripped, nodes)):
            count = counted(len(stripped), "constant")
            gaps.append(
                f"the weights of {count} ({names_of(stripped)}), which the file lacks"
            )
        if refusals := {n: why for p in probes for n, why in p.refusals.items()}:
            node, reason = next(iter(refusals.items()))
            gaps.append(
                f"{counted(len(refusals), 'node')} that could not be run, "
                f"such as {node.describe()}: {reason}"
            )
        ran = {node for probe in probes for node in probe.nodes_run()}
        if idle := [node for node in nodes if node not in ran]:
            gaps.append(
                f"{counted(len(idle), 'node')} that no input reached ({names_of(idle)})"
            )
        if streams := [node for node in nodes if node.acts_as(*STREAM_SWITCHES)]:
            gaps.append(f"which streams {names_of(streams)} would start")
        telling = {name for probe in probes for name in probe.telling_outputs()}
        if mute := [name for name in probes[0].run.outputs if name not in telling]:
            gaps.append(f"the values of {listing(mute)}: always NaN or dead")
        return gaps


def _error(pass_name: str, change: Change) -> GeError:
    message = f"pass {pass_name} changed the results: {change.symptom}"
    if change.node is None:
        return GeError(message)
    message += f"; the first to differ is {change.node.describe()}"
    note = f" ({change.note})" if change.note else ""
    return GeError(message + note, source=change.node.source)
