"""Picks samples that a graph accepts, and that between them reach all of it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

from xdsl.ir import OpResult

from xdsl_ge.analysis.naming import names_of, types_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, listing
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping
from xdsl_ge.interpreters.equivalence.probe import BYTES_PER_STEP, Probe
from xdsl_ge.interpreters.equivalence.samples import Key, Sampler, Values
from xdsl_ge.interpreters.equivalence.sizes import Sizes
from xdsl_ge.interpreters.equivalence.verdicts import GIVE_INPUTS
from xdsl_ge.interpreters.runner import dependencies
from xdsl_ge.interpreters.runner.evaluator import Evaluator, can_run, is_stripped
from xdsl_ge.interpreters.runner.program import Program

_USUAL, _BOUNDARY, _WIDE, _TINY, _ZERO = Values
_VALUES = (
    *(_USUAL, _BOUNDARY, _WIDE, _TINY, _ZERO, _USUAL, _USUAL, _BOUNDARY),
    *(_USUAL, _WIDE, _USUAL, _BOUNDARY, _USUAL, _BOUNDARY, _USUAL, _WIDE),
    *(_TINY, _BOUNDARY, _USUAL, *[_BOUNDARY, _BOUNDARY, _WIDE] * 4),
)
"""
The kind of values for each seed. On usual values a scalar integer is half the seed, so
those stand where that gives each of the branches 0 to 7 its turn.
"""

_LEAST_SAMPLES = 4

# In the units of `Probe.cost`.
_CHEAP = 200 * BYTES_PER_STEP
"""Up to this, all samples are kept."""
_SEARCH = 10_000 * BYTES_PER_STEP
"""Up to this, about a second, more samples are tried for branches not yet reached."""


class _Abandoned(Exception):
    """The graph was not made for a sample, as this node has shown."""

    def __init__(self, node: ge.Node) -> None:
        self.node = node


class _Search:
    def __init__(
        self, root: ge.Graph, exact: Evaluator, given: Mapping[Key, Array]
    ) -> None:
        self._root, self._exact, self._sampler = root, exact, Sampler(root, given)
        self._program = Program(root)
        self._indexes: set[Key] = set()
        """The integer inputs for which even the usual values are too large."""
        self._may_refuse: Collection[ge.Node] = ()
        self._max_cost, self.spent = math.inf, 0
        self._sizes = self._sampler.sizes()
        self._working = self._sizes[0]
        self.is_dynamic = len(self._sizes) > 1

    def first(self) -> Probe:
        """On usual values. Raises `GeError` if the graph does not run at all."""
        if (found := self._with_any_size(0, _USUAL)) is None:
            # What refuses whatever the size is given a stand-in.
            self._sizes, self._indexes = self._sampler.sizes()[:2], set()
            found = self._lenient()
        self._max_cost, self._may_refuse = 20 * found.cost + 5 * _CHEAP, found.refusals
        self._working, self.spent = found.sample.sizes, found.cost
        return found

    def _lenient(self, seed: int = 0) -> Probe:
        sample = self._sampler.make(seed, _USUAL, self._sizes[0])
        try:
            return Probe(self._program, sample, self._exact)
        except GeError:
            if seed == _LEAST_SAMPLES - 1:
                raise
        return self._lenient(seed + 1)  # A loop may end on other inputs.

    def _guard(self, probe: Probe, node: ge.Node) -> None:
        refusal = None if node in self._may_refuse else probe.refusals.get(node)
        if probe.cost > self._max_cost or (refusal and not refusal.is_our_limit):
            raise _Abandoned(node)

    def next(self, seed: int) -> Probe | None:
        """With other sizes than the last time, if the graph takes any."""
        if _VALUES[seed] is _ZERO:  # It would hide what another size can show.
            return self._attempt(seed, _ZERO, self._working)
        self._sizes.append(self._sizes.pop(0))
        return self._with_any_size(seed, _VALUES[seed])

    def _with_any_size(self, seed: int, values: Values) -> Probe | None:
        for sizes in list(self._sizes):
            if (found := self._attempt(seed, values, sizes)) is not None:
                return found
            if sizes == self._working and seed:
                return None  # So the values are to blame.
            if len(self._sizes) > 1:
                self._sizes.remove(sizes)
        return None

    def _attempt(self, seed: int, values: Values, sizes: Sizes) -> Probe | None:
        """An integer that leads to a refusal may be an index, so 0 and 1 are tried."""
        indexes = set(self._indexes)
        while True:
            sample = self._sampler.make(seed, values, sizes, indexes)
            try:
                found = Probe(self._program, sample, self._exact, guard=self._guard)
            except _Abandoned as stop:
                found, suspects, cost = None, self._integers(stop.node), _CHEAP
            except GeError:
                found, suspects, cost = None, self._integers(), _SEARCH // 4
            else:
                # An integer may be a mask, which makes NaN of all if it is not 0 or 1.
                suspects = self._integers() if found.all_nan else set[Key]()
                cost = found.cost
            self.spent += cost
            if not suspects <= indexes:
                indexes |= suspects
                continue
            if found and not seed:
                self._indexes = indexes
            return found

    def _integers(self, *readers: ge.Node) -> set[Key]:
        """The integer inputs that reach these nodes, or all."""
        found = self._sampler.integers
        if not (found and readers):
            return set(found)
        reach = dependencies.upstream(self._root, readers)
        return {key for key, node in found.items() if node in reach}


def choose_probes(
    root: ge.Graph, exact: Evaluator, given: Mapping[Key, Array]
) -> list[Probe]:
    """A few for a large graph, and many for a small one. Raises if none runs."""
    search = _Search(root, exact, given)
    probes = [search.first()]
    unseen = _everything(root) - probes[0].reached
    kept = probes[0].cost
    for seed in range(1, len(_VALUES)):
        # Zeros and other sizes show what no further random values would.
        budget = _CHEAP * (5 if search.is_dynamic or _VALUES[seed] is _ZERO else 1)
        is_wanted = seed < _LEAST_SAMPLES or (kept < budget and search.spent < _SEARCH)
        if not is_wanted and (not unseen or search.spent > _SEARCH):
            break
        if (probe := search.next(seed)) is None:
            continue
        if is_wanted or not unseen.isdisjoint(probe.reached):
            probes.append(probe)
            unseen -= probe.reached
            kept += probe.cost
    return probes


def _everything(root: ge.Graph) -> set[tuple[ge.Node, int | None]]:
    nodes = root.all_nodes()
    switches = (node for node in nodes if node.acts_as(ge.AnySwitch))
    sides = ((node, port) for node in switches for port in range(node.output_count))
    return {*((node, None) for node in nodes), *sides}


def _idle(probes: Sequence[Probe]) -> list[ge.Node]:
    ran = {node for probe in probes for node, _ in probe.reached}
    return [node for node in probes[0].root.all_nodes() if node not in ran]


def _mute(probes: Sequence[Probe]) -> list[str]:
    """The outputs that show nothing in any run."""
    return [
        name
        for name in probes[0].run.outputs
        if all(p.visible[name] is None or name in p.all_nan for p in probes)
    ]


def _open_choices(probes: Sequence[Probe]) -> Iterator[ge.Node]:
    """What decided on each branch that was not taken, or on a loop that never ran."""
    reached = {found for probe in probes for found in probe.reached}
    for node, port in _everything(probes[0].root) - reached:
        chooser = node if port is not None else node.graph.holder
        if chooser is None or (chooser, None) not in reached:
            continue
        if port is not None:
            yield ge.producer(node.data_operands[-1])
        elif node.acts_as(ge.NetOutput):
            is_branch = chooser.acts_as(ge.Conditional)
            yield ge.producer(chooser.data_operands[0]) if is_branch else chooser


def unseen_change(old: ge.Graph, probes: Sequence[Probe]) -> str | None:
    """What a pass has changed in a part of the new graph that the runs do not show."""
    root, mute = probes[0].root, _mute(probes)
    hidden = dict.fromkeys(_idle(probes), "no input reached it")
    if mute:
        ends = {r.name: ge.producer(r.value) for r in probes[0].results}
        silent = dependencies.upstream(root, [ends.pop(name) for name in mute])
        silent -= dependencies.upstream(root, ends.values())
        hidden = dict.fromkeys(silent, "its output is always NaN or dead") | hidden
    if not hidden:
        return None
    known = set(map(_form, old.all_nodes()))
    changed = [node for node in root.all_nodes() if _form(node) not in known]
    unseen = [node for node in changed if node in hidden]
    # Exporters leave branches for shapes that the model never has. Those are taken for
    # dead code, if the pass could be judged by its work elsewhere.
    is_excused = len(unseen) < len(changed) and not mute
    if not unseen or (
        is_excused and not any(map(dependencies.follows_values, _open_choices(probes)))
    ):
        return None
    return f"it changed {unseen[0].describe()}, but {hidden[unseen[0]]}; {GIVE_INPUTS}"


def _form(node: ge.Node) -> object:
    """All that decides the node's values, given those of its producers."""
    attributes = {k: v for k, v in node.attributes.items() if not is_bookkeeping(k)}
    inputs = (
        x and (ge.producer(x).node_name, cast(OpResult, x).index) for x in node.inputs
    )
    return node.node_name, node.real_type, frozenset(attributes.items()), *inputs


def blind_spots(probes: Sequence[Probe]) -> list[str]:
    """What these runs of one graph cannot show."""
    nodes, gaps = probes[0].root.all_nodes(), list[str]()
    if unknown := [node for node in nodes if not can_run(node)]:
        gaps.append(f"the values of ops without a kernel: {types_of(unknown)}")
    if stripped := list(filter(is_stripped, nodes)):
        count = counted(len(stripped), "constant")
        gaps.append(
            f"the weights of {count} ({names_of(stripped)}), which the file lacks"
        )
    if refusals := {n: why for p in probes for n, why in p.refusals.items()}:
        node, refusal = next(iter(refusals.items()))
        gaps.append(
            f"{counted(len(refusals), 'node')} that could not be run, "
            f"such as {node.describe()}: {refusal.reason}"
        )
    if idle := _idle(probes):
        gaps.append(
            f"{counted(len(idle), 'node')} that no input reached ({names_of(idle)})"
        )
    if streams := dependencies.opaque_switches(nodes):
        gaps.append(f"which streams {names_of(streams)} would start")
    if mute := _mute(probes):
        gaps.append(f"the values of {listing(mute)}: always NaN or dead")
    return gaps
