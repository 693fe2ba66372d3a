"""Follows a graph's results from pass to pass."""

from collections.abc import Iterator, Mapping
from itertools import islice, permutations

import numpy as np
from numpy.typing import ArrayLike
from xdsl.passes import ModulePass

from xdsl_ge.analysis.pass_traits import PassTraits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.interpreters import layouts
from xdsl_ge.interpreters.equivalence import coverage
from xdsl_ge.interpreters.equivalence.comparison import Comparison, Finding
from xdsl_ge.interpreters.equivalence.probe import Probe
from xdsl_ge.interpreters.equivalence.samples import MAX_BYTES, keyed_values
from xdsl_ge.interpreters.equivalence.verdicts import GIVE_INPUTS, RejectedError
from xdsl_ge.interpreters.runner.evaluator import Evaluator
from xdsl_ge.interpreters.runner.program import Program, random_names

_MAX_PAIRINGS = 24


class Converting(Evaluator):
    """Where an edge's ends differ in type or format, it converts the tensor."""

    @staticmethod
    def matters(root: ge.Graph) -> bool:
        return any(
            _differ(ge.descriptor_of(value), node.input_desc(port))
            for node in root.all_nodes()
            for port, value in node.connected_inputs()
        )

    def read(self, node: ge.Node, port: int, array: Array) -> Array:
        value, wanted = node.input(port), node.input_desc(port)
        if value is None or not _differ(given := ge.descriptor_of(value), wanted):
            return super().read(node, port, array)
        try:
            with np.errstate(all="ignore"):
                array = array.astype(numpy_type(wanted.dtype))
            # The same blocks may be read as those of another origin.
            if (given.format, given.shape) != (wanted.format, wanted.shape):
                array = layouts.to_stored(layouts.to_origin(array, given), wanted)
            return super().read(node, port, array)
        except (ValueError, ge.OpError) as error:
            raise GeError(f"input {port}: {error}", node) from error


def _differ(first: ge.Descriptor, second: ge.Descriptor) -> bool:
    return first.dtype is not second.dtype or (
        first.format != second.format
        and (first.is_reformatted or second.is_reformatted)
    )


class ResultCheck:
    """Each graph that it is given must be a copy, which no later pass will change."""

    def __init__(self, graph: ge.Graph, inputs: Mapping[str, ArrayLike]) -> None:
        self.graph, self._problem = graph, ""
        self._given = keyed_values(graph, inputs) if inputs else {}
        self._evaluator = Evaluator
        self._probes: list[Probe] | None = None
        self.refused: set[ge.Node] = set()
        """The nodes that could not run before the latest pass."""

    def _current_probes(self) -> list[Probe]:
        if self._probes is None:
            try:
                exact = self._evaluator(MAX_BYTES)
                self._probes = coverage.choose_probes(self.graph, exact, self._given)
            except GeError as error:
                self._probes, self._problem = [], error.diagnostic.message
        return self._probes

    def after(
        self, current: ModulePass, graph: ge.Graph, race: str | None
    ) -> str | None:
        """
        Raises `RejectedError` if the pass, which left `graph`, changed a result, and
        gives the reason if there is no verdict. Where the graph had a `race` before,
        any pass may rightly tip it the other way.
        """
        conversions = PassTraits.of(current).conversions
        if conversions and self._evaluator is not Converting:
            self._evaluator = Converting
            # Only a graph that left conversions to its edges behaves otherwise now.
            self._probes = None if Converting.matters(self.graph) else self._probes
        probes = self._current_probes()
        if conversions == "inserted":
            self._evaluator = Evaluator
        before, self.graph = self.graph, graph
        self.refused = {node for probe in probes for node in probe.refusals}
        if not probes:
            self._probes = None
            return f"the graph did not run before it: {self._problem}; {GIVE_INPUTS}"
        # The pass is right if any pairing of the renamed random nodes makes it so.
        pairings = _renamings(before, graph, probes[0].sample.aliases)
        faults: list[Finding] = []
        for aliases in islice(pairings, _MAX_PAIRINGS):
            self._probes = self._run_again(current, probes, aliases)
            finding = _worst(PassTraits.of(current), probes, self._probes)
            if finding is None:
                return coverage.unseen_change(before, self._probes)
            if not finding.is_certain:
                return finding.text
            faults.append(finding)
        if race:
            return (
                f"{faults[0].text}, but the graph's results were open before it: "
                f"{race}; order the two with a control edge"
            )
        if next(pairings, None) is not None:
            return "it renamed too many random nodes to pair them; keep their names"
        raise _error(current.name, faults[0])

    def _run_again(
        self, current: ModulePass, probes: list[Probe], aliases: Mapping[str, str]
    ) -> list[Probe]:
        try:
            program, exact = Program(self.graph), self._evaluator(MAX_BYTES)
            samples = (old.sample._replace(aliases=aliases) for old in probes)
            return [Probe(program, sample, exact) for sample in samples]
        except GeError as error:
            found = error.diagnostic
            problem = f"after pass {current.name} the graph no longer runs"
            message = f"{problem}: {found.message}"
            raise RejectedError(message, source=found.source) from error

    def gaps(self) -> list[str]:
        """What the comparisons could not see in the graph as it is now."""
        if probes := self._current_probes():
            return coverage.blind_spots(probes)
        return [f"its results, since it does not run: {self._problem}"]


def _renamings(
    old: ge.Graph, new: ge.Graph, aliases: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """
    The `aliases` of the old graph's random nodes, carried over to the new graph: once
    for each way in which those with a new name may continue those that are gone.
    """
    before, after = (
        dict.fromkeys(random_names(graph.all_nodes()).values()) for graph in (old, new)
    )
    gone = [aliases.get(name, name) for name in before if name not in after]
    fresh = [name for name in after if name not in before]
    gone += (f"new {name}" for name in fresh[len(gone) :])
    for chosen in permutations(gone, len(fresh)):
        yield {**aliases, **dict(zip(fresh, chosen, strict=True))}


def _worst(leeway: PassTraits, old: list[Probe], new: list[Probe]) -> Finding | None:
    """The first that is certain, or else the first."""
    doubt = None
    for before, after in zip(old, new, strict=True):
        for finding in Comparison(before, after, leeway).findings():
            if finding.is_certain:
                return finding
            doubt = doubt or finding
    return doubt


def _error(pass_name: str, finding: Finding) -> RejectedError:
    message = f"pass {pass_name} changed the results: {finding.text}"
    if (node := finding.node) is None:
        return RejectedError(message)
    if not finding.text.startswith(node.describe()):
        message += f"; the first to differ is {node.describe()}"
    return RejectedError(message, source=node.source)
