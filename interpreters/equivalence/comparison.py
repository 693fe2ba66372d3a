"""Compares a graph's behaviour before and after an edit, and finds where it changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.analysis.memory.buffers import variable_name
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, quote
from xdsl_ge.interpreters.equivalence.probe import Moment, Probe
from xdsl_ge.interpreters.equivalence.stand_ins import digest
from xdsl_ge.interpreters.runner.evaluator import can_run
from xdsl_ge.interpreters.runner.results import (
    has_declared_results,
    mismatch,
    output_name,
    variable_mismatches,
)
from xdsl_ge.interpreters.runner.wiring import Wiring


class Version(NamedTuple):
    """The graph on one side of an edit."""

    probe: Probe
    wiring: Wiring


class Change(NamedTuple):
    symptom: str
    node: ge.Node | None
    """The first node that differs, if the graph still has it."""
    note: str = ""
    """More about that node."""
    is_certain: bool = True
    """If not, the edit rewrote a node that only had a stand-in, as `note` says."""


class _Symptom(NamedTuple):
    text: str
    before: Sequence[ge.Node]
    after: Sequence[ge.Node]
    """The nodes that give what is wrong."""
    reader: ge.Node | None = None


def find_change(root: ge.Graph, before: Version, after: Version) -> Change | None:
    """`root` is the graph as it is now. The two probes have the same seed."""
    symptom = next(_symptoms(root, before.probe, after.probe), None)
    return None if symptom is None else _explain(symptom, before, after)


def _symptoms(root: ge.Graph, old: Probe, new: Probe) -> Iterator[_Symptom]:
    if has_declared_results(root):
        yield from _output_symptoms(root, old, new)
    else:
        yield from _sink_symptoms(old, new)
    variables = old.run.variables, new.run.variables
    for name, how in variable_mismatches(*variables, is_exact=False):
        nodes = [n for n in root.all_nodes() if isinstance(n, ge.Variable)]
        nodes = [node for node in nodes if variable_name(node) == name]
        yield _Symptom(f"variable {quote(name)} {how}", list(old.refusals), nodes)
    # An unknown op may have side effects, or a result too small to show a difference.
    for moment, event in new.events.items():
        was = old.events.get(moment)
        if was and was.call and event.call and was.call != event.call:
            text = f"{event.node.describe()} gets other inputs or attributes"
            yield _Symptom(text, [was.node], [event.node], event.node)


def _output_symptoms(root: ge.Graph, old: Probe, new: Probe) -> Iterator[_Symptom]:
    if len(old.results) != len(new.results):
        count = counted(len(new.results), "output")
        text = f"the graph has {count}, but should have {len(old.results)}"
        yield _Symptom(text, [], [], root.net_output)
        return
    for position, (was, now) in enumerate(zip(old.results, new.results, strict=True)):
        name = output_name(position)
        how = mismatch(old.run.outputs[name], new.run.outputs[name], is_exact=False)
        if (found := new.formats[position]) != (right := old.formats[position]):
            how = f"is stored as {found}, but should be {right}"
        if how:
            ends = [ge.producer(was.value)], [ge.producer(now.value)]
            yield _Symptom(f"{name} {how}", *ends, now.reader and now.reader.node)


def _sink_symptoms(old: Probe, new: Probe) -> Iterator[_Symptom]:
    """Sinks have no order, and any node may take one's place."""
    sinks = {
        _label(value): (value, array)
        for (value, _), array in zip(new.results, new.run.outputs.values(), strict=True)
    }
    digests = new.digests()
    for (value, _), array in zip(old.results, old.run.outputs.values(), strict=True):
        label, source = _label(value), ge.producer(value)
        if label in sinks:
            if how := mismatch(array, sinks[label][1], is_exact=False):
                yield _Symptom(
                    f"{label} {how}", [source], [ge.producer(sinks[label][0])]
                )
        elif array is not None and digest(array) not in digests:
            yield _Symptom(f"{label} is no longer computed", [source], [])


def _label(value: SSAValue) -> str:
    return (
        f"output {cast(OpResult, value).index} of {quote(ge.producer(value).node_name)}"
    )


def _explain(symptom: _Symptom, before: Version, after: Version) -> Change:
    old, new = before.probe, after.probe
    involved = after.wiring.upstream(symptom.after)
    differing = (
        moment
        for moment, event in new.events.items()
        if event.node in involved
        and (was := old.events.get(moment)) is not None
        # A node that now has another type was meant to change.
        and was.types == event.types
        and (was.digests, was.call) != (event.digests, event.call)
    )
    first = next(differing, None)
    if (lost := _lost_stand_in(symptom, before, new, first)) is not None:
        note = f"{quote(lost.node_name)}, which could not be run ({old.refusals[lost]})"
        return Change(symptom.text, None, note, is_certain=False)

    # Nodes that the edit made have no namesake to compare with, but give new values.
    known, novel = old.digests(), dict[ge.Node, int]()
    for position, (moment, event) in enumerate(new.events.items()):
        if moment == first:
            break
        if not known.issuperset(event.digests):
            novel.setdefault(event.node, position)
    node = new.events[first].node if first else symptom.reader
    sources = after.wiring.sources[node] if first and node else symptom.after
    while earlier := [source for source in sources if source in novel]:
        node = min(earlier, key=novel.__getitem__)
        del novel[node]
        sources = after.wiring.sources[node]

    if node is not None and node in new.refusals:
        return Change(symptom.text, node, f"it cannot run: {new.refusals[node]}")
    if node is not None and not can_run(node):
        note = "it has no kernel, so any change to its inputs or attributes counts"
        return Change(symptom.text, node, note)
    return Change(symptom.text, node)


def _lost_stand_in(
    symptom: _Symptom, before: Version, new: Probe, first: Moment | None
) -> ge.Node | None:
    """
    A pass may know a node's meaning where the kernels refuse it. If it has rewritten
    such a node ahead of the first difference, that difference proves nothing.
    """
    involved, digests = before.wiring.upstream(symptom.before), new.digests()
    for moment, event in before.probe.events.items():
        if moment == first:
            break
        if event.node in before.probe.refusals and event.node in involved:
            now = new.events.get(moment)
            is_rewritten = now is None or now.types != event.types
            if is_rewritten and not digests.issuperset(event.digests):
                return event.node
    return None
