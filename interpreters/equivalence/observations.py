"""Pairs up what a caller can see of two runs: outputs and variables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from xdsl.ir import OpResult

from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.analysis.interface import VARIABLE_PREFIX, Result, has_declared_results
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, printable, quote
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.interpreters.equivalence.probe import Probe
from xdsl_ge.interpreters.equivalence.samples import keyed_inputs
from xdsl_ge.interpreters.runner.results import variable_lack


class Place(NamedTuple):
    """A value's key in `Probe.visible`, and the nodes that give the value."""

    key: str | int
    sources: Sequence[ge.Node]


class Observation(NamedTuple):
    """One value in the graph before a pass, and the one that takes its place."""

    label: str
    before: Place
    after: Place
    reader: ge.Node | None = None
    lack: str | None = None
    """What to say if one of the runs has no such value, in place of `dead`."""


def interface_change(old: Probe, new: Probe) -> tuple[str, ge.Node | None] | None:
    """How a caller would have to change, and at which node. Values play no part."""
    inputs = keyed_inputs(new.root)
    for key, was in keyed_inputs(old.root).items():
        if (node := inputs.get(key)) is None:
            continue
        before, after = was.output_desc(0), node.output_desc(0)
        if before.dtype is not after.dtype or not fits(before.shape, after.shape):
            return f"input {key} is {after}, but should be {before}", node
        if how := _layout_change(before, after):
            return f"input {key} {how}", node
    if not has_declared_results(old.root):
        return None
    if len(old.results) != len(new.results):
        count = counted(len(new.results), "output")
        text = f"the graph has {count}, but should have {len(old.results)}"
        return text, new.root.net_output
    for before, after in zip(old.results, new.results, strict=True):
        how = _layout_change(before.desc, after.desc)
        if before.name != after.name:
            how = f"is now called {quote(after.name)}"
        if how:
            node = after.reader.node if after.reader else ge.producer(after.value)
            return f"{printable(before.name)} {how}", node
    return None


def _layout_change(old: ge.Descriptor, new: ge.Descriptor) -> str | None:
    """Inference may name the axes of an ND tensor, and find its unknown dimensions."""
    if old.format.name == "ND" and new.format.name in ("ND", new.origin_format.name):
        return None
    if new.format != old.format:
        return f"is stored as {new.format}, but should be {old.format}"
    if old.origin_format.name == new.origin_format.name == old.format.name:
        return None
    if old.origin_format == new.origin_format and fits(
        new.origin_shape, old.origin_shape
    ):
        return None
    return (
        f"has the origin {new.origin_format} {list(new.origin_shape)}, "
        f"but should have {old.origin_format} {list(old.origin_shape)}"
    )


def paired(old: Probe, new: Probe) -> Iterator[Observation]:
    """The two graphs must have the same interface."""
    if has_declared_results(old.root):
        for was, now in zip(old.results, new.results, strict=True):
            yield _output(printable(was.name), was, now)
    else:
        yield from _sinks(old, new)
    for name in {**old.run.variables, **new.run.variables}:
        lack = variable_lack(name in old.run.variables)
        before, after = (_variable(probe.root, name) for probe in (old, new))
        yield Observation(f"variable {quote(name)}", before, after, lack=lack)


def _variable(root: ge.Graph, name: str) -> Place:
    nodes = [node for node in root.all_nodes() if variable_name(node) == name]
    return Place(VARIABLE_PREFIX + name, nodes)


def _output(label: str, was: Result, now: Result) -> Observation:
    before, after = (Place(each.name, [ge.producer(each.value)]) for each in (was, now))
    return Observation(label, before, after, now.reader and now.reader.node)


def _sinks(old: Probe, new: Probe) -> Iterator[Observation]:
    """Sinks have no order, and any node may take one's place."""
    sinks = {_label(result): result for result in new.results}
    labels = set(map(_label, old.results))
    added = (result for label, result in sinks.items() if label not in labels)
    heirs = (result for result in added if not old.gave(new.visible[result.name]))
    for was in old.results:
        if (label := _label(was)) not in sinks and new.gave(old.visible[was.name]):
            continue
        if now := sinks.get(label) or next(heirs, None):
            yield _output(label, was, now)
        else:
            before, nowhere = Place(was.name, [ge.producer(was.value)]), Place("", [])
            yield Observation(label, before, nowhere, lack="is no longer computed")


def _label(result: Result) -> str:
    port, node = cast(OpResult, result.value).index, ge.producer(result.value)
    return f"output {port} of {quote(node.node_name)}"
