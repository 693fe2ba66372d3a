"""How two versions of a model differ. The order of nodes does not count."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Literal, NamedTuple, cast
from zlib import crc32

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute, OpResult, SSAValue

from xdsl_ge.analysis.moves import main_type
from xdsl_ge.analysis.reports.matching import match_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping, is_bookkeeping_detail
from xdsl_ge.dialects.ge.descriptor import NO_DETAILS
from xdsl_ge.dialects.ge.syntax.value_printer import ValuePrinter

WAITS_FOR = "waits for"


class Difference(NamedTuple):
    what: str
    before: str | None
    after: str | None
    """None on either side where there is no such thing."""


class NodeDiff(NamedTuple):
    before: ge.Node | None
    after: ge.Node | None
    changes: tuple[Difference, ...] = ()
    rewired: tuple[Difference, ...] = ()

    @property
    def node(self) -> ge.Node:
        """The latest version."""
        return cast(ge.Node, self.after or self.before)

    @property
    def status(self) -> Literal["added", "removed", "changed"]:
        if self.before is None:
            return "added"
        return "removed" if self.after is None else "changed"


class OpTypeDiff(NamedTuple):
    op_type: str
    before: int
    after: int
    added: int
    removed: int
    changed: int
    rewired: int
    """The edges into nodes of this type that were moved, added or removed."""


class ModelDiff(NamedTuple):
    nodes: list[NodeDiff]
    """Those that differ: the removed ones, then the rest in their new order."""
    graphs: list[tuple[str, Difference]]
    by_op_type: list[OpTypeDiff]
    """The types with any difference, the most affected first."""
    node_counts: tuple[int, int]
    earlier: dict[ge.Node, ge.Node]
    """The earlier version of each node that has one, changed or not."""

    @property
    def differs(self) -> bool:
        return bool(self.nodes or self.graphs)


_GraphKey = tuple[int, str | None]
"""A root's position, and a subgraph's name. GE renames a root from stage to stage."""


def compare(
    before: ModuleOp, after: ModuleOp, *, bookkeeping: bool = False
) -> ModelDiff:
    old_graphs, new_graphs = _graphs(before), _graphs(after)
    old_nodes, new_nodes = _nodes(old_graphs), _nodes(new_graphs)
    comparer = _Comparer(bookkeeping)

    pairs = match_nodes(old_nodes, new_nodes)
    kept = set(pairs.values())
    nodes = [NodeDiff(old, None) for old in old_nodes.values() if old not in kept]
    for (place, _), new in new_nodes.items():
        if (old := pairs.get(new)) is None:
            nodes.append(NodeDiff(None, new))
            continue
        has_moved = old.graph is not old_graphs.get(place)
        changes = tuple(comparer.node(old, new, has_moved))
        rewired = tuple(_rewired(old, new, pairs))
        if changes or rewired:
            nodes.append(NodeDiff(old, new, changes, rewired))

    graphs: list[tuple[str, Difference]] = []
    for key, graph in {**old_graphs, **new_graphs}.items():
        found = comparer.graph(old_graphs.get(key), new_graphs.get(key))
        graphs += [(graph.graph_name, difference) for difference in found]
    counts = [Counter(map(main_type, side.values())) for side in (old_nodes, new_nodes)]
    sizes = len(old_nodes), len(new_nodes)
    return ModelDiff(nodes, graphs, _by_op_type(nodes, *counts), sizes, pairs)


def _graphs(module: ModuleOp) -> dict[_GraphKey, ge.Graph]:
    return {
        (position, None if graph is root else graph.graph_name): graph
        for position, root in enumerate(ge.root_graphs(module))
        for graph in root.all_graphs()
        if graph is root or graph.graph_name
    }


def _nodes(graphs: dict[_GraphKey, ge.Graph]) -> dict[tuple[_GraphKey, str], ge.Node]:
    return {(key, n.node_name): n for key, g in graphs.items() for n in g.nodes}


def _by_op_type(
    nodes: list[NodeDiff], before: Counter[str], after: Counter[str]
) -> list[OpTypeDiff]:
    added, removed, changed, rewired = (Counter[str]() for _ in range(4))
    for found in nodes:
        op_type = main_type(found.node)
        added[op_type] += found.before is None
        removed[op_type] += found.after is None
        changed[op_type] += bool(found.changes)
        rewired[op_type] += len(found.rewired)
    rows = [
        OpTypeDiff(t, before[t], after[t], added[t], removed[t], changed[t], rewired[t])
        for t in sorted({*before, *after})
        if t in added or before[t] != after[t]
    ]
    return sorted(
        rows, key=lambda r: (-abs(r.after - r.before), -r.added, -r.changed, -r.rewired)
    )


def source_name(value: SSAValue) -> str:
    """The producer's end of a data edge, as GE's files spell it."""
    return f"{ge.producer(value).node_name}:{cast(OpResult, value).index}"


def _rewired(
    old: ge.Node, new: ge.Node, earlier: Mapping[ge.Node, ge.Node]
) -> Iterator[Difference]:
    def old_name(node: ge.Node) -> str:
        return earlier.get(node, node).node_name

    for port, (was, now) in enumerate(zip_longest(old.inputs, new.inputs)):
        before, after = (None if v is None else source_name(v) for v in (was, now))
        source = now and f"{old_name(ge.producer(now))}:{cast(OpResult, now).index}"
        if before != source:
            yield Difference(f"input {port}", before, after)
    had = {node.node_name for node in old.control_inputs}
    has = {old_name(node): node.node_name for node in new.control_inputs}
    for name in sorted(had - has.keys()):
        yield Difference(WAITS_FOR, name, None)
    for name in sorted(has.keys() - had):
        yield Difference(WAITS_FOR, None, has[name])


def _described(desc: ge.Descriptor) -> str:
    """The stored type, and the original one where that differs."""
    has_own_format = desc.origin_format == ge.Format(desc.format.name)
    if has_own_format and desc.origin_shape == desc.shape:
        return str(desc)
    return f"{desc} from {desc.origin_format} {list(desc.origin_shape)}"


class _Comparer:
    def __init__(self, bookkeeping: bool) -> None:
        self.bookkeeping = bookkeeping
        self.printer = ValuePrinter()

    def graph(self, old: ge.Graph | None, new: ge.Graph | None) -> Iterator[Difference]:
        if old is None or new is None:
            yield Difference("graph", old and old.graph_name, new and new.graph_name)
            return
        yield from self._entries("", old.attributes, new.attributes, is_bookkeeping)
        yield from self._entries("", old.fields, new.fields, lambda k: k != "output")
        if self.bookkeeping:
            if old.graph_name != new.graph_name:
                yield Difference("name", old.graph_name, new.graph_name)
            yield from self._entries("model ", _model(old), _model(new), is_bookkeeping)

    def node(self, old: ge.Node, new: ge.Node, has_moved: bool) -> Iterator[Difference]:
        if has_moved:
            yield Difference("graph", old.graph.graph_name, new.graph.graph_name)
        if self.bookkeeping and old.node_name != new.node_name:
            yield Difference("name", old.node_name, new.node_name)
        if old.op_type != new.op_type:
            yield Difference("type", old.op_type, new.op_type)
        yield from self._entries("", old.attributes, new.attributes, is_bookkeeping)
        yield from self._entries("", old.fields, new.fields, lambda _: True)

        # A port that only one side has connected shows as a rewired edge.
        connected = dict(old.connected_inputs())
        for port, _ in new.connected_inputs():
            if port in connected:
                descs = old.input_desc(port), new.input_desc(port)
                yield from self._descriptor(f"input {port}", *descs)
        outputs = zip_longest(old.output_descs, new.output_descs)
        for port, (was, now) in enumerate(outputs):
            if was and now:
                yield from self._descriptor(f"output {port}", was, now)
            elif self.bookkeeping or not isinstance(new, ge.NetOutput):
                texts = was and _described(was), now and _described(now)
                yield Difference(f"output {port}", *texts)

        held = [[graph.graph_name for graph in n.subgraphs] for n in (old, new)]
        for slot, (before, after) in enumerate(zip_longest(*held)):
            if before != after:
                yield Difference(f"subgraph {slot}", before, after)

    def _descriptor(
        self, what: str, old: ge.Descriptor, new: ge.Descriptor
    ) -> Iterator[Difference]:
        if old is new:
            return
        if replace(old, details=NO_DETAILS) != replace(new, details=NO_DETAILS):
            yield Difference(what, _described(old), _described(new))
        details = old.details.data, new.details.data
        yield from self._entries(f"{what} ", *details, is_bookkeeping_detail)

    def _entries(
        self,
        prefix: str,
        old: Mapping[str, Attribute],
        new: Mapping[str, Attribute],
        is_minor: Callable[[str], bool],
    ) -> Iterator[Difference]:
        for key in {**old, **new}:
            if not self.bookkeeping and is_minor(key):
                continue
            before, after = old.get(key), new.get(key)
            if isinstance(before, ge.Weights) and isinstance(after, ge.Weights):
                yield from self._descriptor(prefix + key, before.desc, after.desc)
                if before.data[1:] != after.data[1:]:
                    yield Difference(f"{prefix}{key} data", _data(before), _data(after))
            # As text, NaN equals itself and the two zeros differ.
            elif (texts := (self._text(before), self._text(after)))[0] != texts[1]:
                yield Difference(prefix + key, *texts)

    def _text(self, value: Attribute | None) -> str | None:
        if isinstance(value, ge.Weights):
            return _data(value)
        return None if value is None else self.printer.value(value)


def _model(graph: ge.Graph) -> dict[str, Attribute]:
    fields = dict(cast(DictionaryAttr, graph.properties.get("model", NO_DETAILS)).data)
    fields.pop("attributes", None)
    return {**fields, **graph.model_attributes}


def _data(weights: ge.Weights) -> str:
    """The values if they are few, and otherwise enough to tell them from others."""
    content = weights.data.content
    if weights.is_stripped:
        return "stripped"
    if len(content) <= 32 and (literal := weights.format_literal()):
        return literal
    return f"{weights.byte_count} bytes with CRC {crc32(content):08x}"
