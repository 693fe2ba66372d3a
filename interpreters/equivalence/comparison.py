"""Judges two runs on one sample: of a graph, and of what a pass made of it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.pass_traits import PassTraits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, printable, quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.equivalence import observations
from xdsl_ge.interpreters.equivalence.observations import Observation, Place
from xdsl_ge.interpreters.equivalence.probe import Event, Moment, Probe
from xdsl_ge.interpreters.equivalence.rounding import Noisy, distance
from xdsl_ge.interpreters.equivalence.samples import Values
from xdsl_ge.interpreters.equivalence.verdicts import GIVE_INPUTS
from xdsl_ge.interpreters.runner.dependencies import sources, upstream
from xdsl_ge.interpreters.runner.evaluator import can_run, is_stripped
from xdsl_ge.interpreters.runner.results import mismatch
from xdsl_ge.interpreters.runner.samples import OPAQUE

_MAX_ROUNDS = 8
"""Noisy runs of each graph. Only every other one tips a Floor that is on the edge."""
_MARGIN = 2
"""An element may be off by so many times its spread: the most that noise moved it."""
_NEGLIGIBLE = 1e-3
"""On usual inputs, a spread under this hides nothing, even around a zero."""
_SUBNORMAL = 2.0**-126
"""Below this float32 has lost digits, so no difference counts."""


class Finding(NamedTuple):
    """A changed result, or with `is_certain` false the reason for no verdict."""

    text: str
    node: ge.Node | None = None
    """In the new graph, the first node that differs."""
    is_certain: bool = True


class Comparison:
    """`leeway` is what the pass has said that it changes on purpose."""

    def __init__(self, old: Probe, new: Probe, leeway: PassTraits) -> None:
        self._old, self._new, self._leeway = old, new, leeway
        self._is_usual = old.sample.values is Values.USUAL
        self._new_calls = _calls_only_in(new, old)
        self._lost_calls = _calls_only_in(old, new)
        self._noisy_runs: dict[int, Probe] = {}

    def findings(self) -> Iterator[Finding]:
        if change := observations.interface_change(self._old, self._new):
            yield Finding(*change)
            return
        if node := next(filter(self._is_new_fault, self._new.refusals), None):
            # Large inputs leave a narrower type's range, and TopK refuses a NaN.
            if self._is_usual or not self._leeway.changes_types:
                reason = self._new.refusals[node].reason
                yield Finding(f"{node.describe()} cannot run: {reason}", node)
            return
        yield from self._judge_merges()
        yield from self._judge_first_changed_call()
        for seen in observations.paired(self._old, self._new):
            yield from self._judge(seen)
        for event in self._lost_calls.values():
            if not can_run(event.node):
                # It may have had a side effect.
                yield self._rewrote(event.node, self._old)

    def _is_new_fault(self, node: ge.Node) -> bool:
        """Whether it refuses its inputs, and no stand-in can be to blame for them."""
        if self._new.refusals[node].is_our_limit or self._old.refusals:
            return False
        changed = {event.node for event in self._new_calls.values()} - {node}
        return changed.isdisjoint(upstream(self._new.root, [node]))

    def _judge_merges(self) -> Iterator[Finding]:
        """A run by value takes the first live input, but the device takes any."""
        old, new = self._old.crowded_merges, self._new.crowded_merges
        names = {node.node_name for node in old}
        if len(new) <= len(old):
            return
        for node, ports in new.items():
            if node.node_name not in names:
                what = f"inputs {ports[0]} and {ports[1]} are live together"
                yield Finding(f"{node.describe()}: {what}, and share a buffer", node)

    # Stand-ins

    def _judge_first_changed_call(self) -> Iterator[Finding]:
        """
        An unknown op that is as it was must get the inputs that it got. It may have
        side effects, and its stand-in would make much of the least rounding.
        """
        for moment, (now, _, call) in self._new_calls.items():
            was = self._lost_calls.get(moment)
            if not (was and was.call and call and was.call.function == call.function):
                continue
            if Counter(was.call.arguments) != Counter(call.arguments):
                return self._judge_inputs(moment, was.node, now)
        return iter(())

    def _judge_inputs(
        self, at: Moment, was: ge.Node, now: ge.Node
    ) -> Iterator[Finding]:
        old, new = (probe.again(probe.exact, at) for probe in (self._old, self._new))
        inner = Comparison(old, new, self._leeway)
        for port, value in now.connected_inputs():
            if _kind(was.input_desc(port)) != _kind(now.input_desc(port)):
                return
            before = Place(port, [ge.producer(x)] if (x := was.input(port)) else [])
            after = Place(port, [ge.producer(value)])
            label = f"input {port} of {now.describe()}"
            yield from inner._judge(Observation(label, before, after, now))

    def _rewritten_ahead_of(self, seen: Observation) -> Finding | None:
        """A pass may know what an op means where the kernels do not."""
        for probe, calls, ends in (
            (self._old, self._lost_calls, seen.before.sources),
            (self._new, self._new_calls, seen.after.sources),
        ):
            involved = upstream(probe.root, ends) if calls else ()
            for event in calls.values():
                if event.node in involved:
                    return self._rewrote(event.node, probe)
        return None

    def _rewrote(self, node: ge.Node, probe: Probe) -> Finding:
        why = f"has no kernel; define one for {printable(node.real_type)}"
        if is_stripped(node):
            why = "has no weights; use a file that has them"
        if (refusal := probe.refusals.get(node)) is not None:
            cure = "try a graph that can" if refusal.is_our_limit else GIVE_INPUTS
            why = f"could not be run ({refusal.reason}); {cure}"
        text = f"it changed {quote(node.node_name)} or its inputs, and that node {why}"
        return Finding(text, is_certain=False)

    # Values

    def _judge(self, seen: Observation) -> Iterator[Finding]:
        expected = self._old.visible.get(seen.before.key)
        found, is_usual = self._new.visible.get(seen.after.key), self._is_usual
        if (how := mismatch(expected, found)) is None:
            return
        if (rewritten := self._rewritten_ahead_of(seen)) is not None:
            yield rewritten
            return
        if expected is None or found is None:
            how = seen.lack or how
        if expected is not None and found is not None and _is_numeric(expected, found):
            wrong, spread = self._beyond_rounding(seen, distance(expected, found))
            if not wrong.any():
                if is_usual and _is_swamped(expected, spread):
                    text = f"rounding alone decides most of {seen.label}; {GIVE_INPUTS}"
                    yield Finding(text, is_certain=False)
                return
            how = mismatch(expected, found, wrong)
        elif not all(_is_like(*pair) for pair in self._with_noise(seen)):
            # Noise too changes the shape of the value, or takes another branch.
            if is_usual:
                text = f"rounding alone decides whether {seen.label} {how}"
                yield Finding(f"{text}; {GIVE_INPUTS}", is_certain=False)
            return
        if not self._may_be_range(expected, found):
            yield Finding(f"{seen.label} {how}", self._first_to_differ(seen))
        elif is_usual:  # Large inputs are bound to leave the range of a narrower type.
            text = f"{seen.label} {how}, which a narrower type's range may explain"
            cure = "ge-inspect precision finds the nodes to keep wide"
            yield Finding(f"{text}; {cure}", is_certain=False)

    def _may_be_range(self, old: Array | None, new: Array | None) -> bool:
        """An overflow changes elements, and so branches and computed shapes too."""
        if not self._leeway.changes_types or old is None or new is None:
            return self._leeway.changes_types
        return old.dtype == new.dtype and (not self._is_usual or old.shape == new.shape)

    def _beyond_rounding(
        self, seen: Observation, difference: Array
    ) -> tuple[Array, Array]:
        """The elements whose difference no noisy run explains, and their spreads."""
        wrong, spread = difference > 0, np.zeros(difference.shape)
        for runs, (exact, noisy) in enumerate(self._with_noise(seen), 1):
            if exact is not None and noisy is not None and _is_numeric(exact, noisy):
                spread = np.maximum(spread, distance(exact, noisy))
            wrong = difference > _MARGIN * spread + _SUBNORMAL
            # On usual inputs the spread itself is judged, so it needs both graphs.
            if not (wrong.any() or (self._is_usual and runs % 2)):
                break
        return np.asarray(wrong), spread

    def _with_noise(
        self, seen: Observation
    ) -> Iterator[tuple[Array | None, Array | None]]:
        """The value without noise and with it, from each graph in turn."""
        # The new graph goes first, since a pass mostly leaves less to compute.
        sides = (1, self._new, seen.after), (0, self._old, seen.before)
        for number, (side, probe, place) in product(range(_MAX_ROUNDS), sides):
            if (seed := 2 * number + side) not in self._noisy_runs:
                self._noisy_runs[seed] = self._run_with_noise(probe, seed)
            noisy = self._noisy_runs[seed]
            yield probe.visible.get(place.key), noisy.visible.get(place.key)

    @cached_property
    def _changed(self) -> dict[Probe, dict[ge.Node, None]]:
        """For each run, the nodes whose values the other lacks."""
        old, new = self._old, self._new
        return {old: old.novel(new), new: new.novel(old)}

    def _run_with_noise(self, probe: Probe, seed: int) -> Probe:
        nodes, originals = self._changed[probe], self._changed[self._old]
        noisy = Noisy(probe.exact, nodes, originals, self._leeway, seed)
        try:
            return probe.again(noisy, probe.watched, has_events=False)
        except GeError:
            return probe  # With noise, a loop may not end.

    def _first_to_differ(self, seen: Observation) -> ge.Node | None:
        old, new = self._old, self._new
        involved = upstream(new.root, seen.after.sources)
        differing = (
            node
            for moment, (node, digests, _) in new.events.items()
            if node in involved and (was := old.events.get(moment)) is not None
            # A node that now has another type was meant to change.
            if was.digests != digests and _stored(was.node) == _stored(node)
        )
        first = next(differing, None)
        if first and _is_rewritten(first, old):
            return first
        # A node that the pass made has no namesake, but gives new values. Those behind
        # it may well be right, and a constant is only wrong for what reads it.
        inputs = set(sources(first) if first else seen.after.sources)
        made = [node for node in self._changed[new] if node in inputs]
        working = (node for node in made if not node.acts_as(ge.AnyConst))
        return next(working, first or next(iter(made), seen.reader))


def _is_rewritten(node: ge.Node, old: Probe) -> bool:
    was = old.events[Moment(node.graph.graph_name, node.node_name, 1)].node
    return (was.real_type, was.attributes) != (node.real_type, node.attributes)


def _calls_only_in(probe: Probe, other: Probe) -> dict[Moment, Event]:
    known = {None, *(event.call for event in other.events.values())}
    return {m: event for m, event in probe.events.items() if event.call not in known}


def _kind(desc: ge.Descriptor) -> tuple[ge.DataType, ge.Format]:
    return desc.dtype, desc.format


def _stored(node: ge.Node) -> list[object]:
    return [_kind(ge.descriptor_of(value)) for value in node.outputs]


def _is_like(first: Array | None, second: Array | None) -> bool:
    """Whether both are dead, or of one type and shape."""
    if first is None or second is None:
        return first is second
    return (first.dtype, first.shape) == (second.dtype, second.shape)


def _is_numeric(first: Array, second: Array) -> bool:
    return first.dtype != OPAQUE and _is_like(first, second)


def _is_swamped(expected: Array, spread: Array) -> bool:
    """Whether noise takes even the first digit of most elements."""
    sizes = distance(expected, np.zeros_like(expected))
    return bool(np.mean(_MARGIN * spread > sizes / 2 + _NEGLIGIBLE) > 0.5)
