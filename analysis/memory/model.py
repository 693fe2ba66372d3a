"""All that the model knows of a root graph, short of the conflicts themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing import aliases
from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind
from xdsl_ge.analysis.memory.buffers import Buffer, Buffers, Write
from xdsl_ge.analysis.memory.chains import Chains
from xdsl_ge.analysis.memory.schedule import Schedule
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.attributes import TRUE
from xdsl_ge.dialects.ge.effects import is_continuous, is_kernel

_PLACING_KEYS = frozenset(
    """
    continuous_input _no_padding_continuous_input is_atomic_node
    continuous_output _no_padding_continuous_output
    """.split()
)


class Constraint(NamedTuple):
    """What `node` asks of the buffer of `value`, its input `port` or else an output."""

    kind: Literal["continuous", "atomic", "fixed address"]
    node: ge.Node
    value: SSAValue
    port: int | None = None

    @property
    def side(self) -> tuple[ge.Node, bool]:
        """The node's inputs or its outputs, which is what lies in a row."""
        return self.node, self.port is None


class Memory:
    """
    The buffers of a root graph, less the fixed locations and writes of empty tensors,
    which never conflict. Make a new one after each edit of the graph.
    """

    def __init__(self, root: ge.Graph, *, zero_copy: bool = True) -> None:
        self.root, self.zero_copy = root, zero_copy
        self.buffers = Buffers(root, join_slices=True)
        self.effects = self.buffers.effects
        self.nodes: dict[ge.Graph, list[ge.Node]] = {}
        """The nodes of each graph, with the outer graphs first."""
        self.graph_of: dict[ge.Node, ge.Graph] = {}
        self.constraints: dict[Buffer, list[Constraint]] = defaultdict(list)
        self.empty, unknown = _empty_and_unknown(self.buffers.of)
        self.unchecked: dict[ge.Graph | ge.Node, str] = {}
        """The parts that the model does not cover, and why."""
        self.unchecked_buffers: set[Buffer] = set()
        self.references: set[SSAValue] = set()
        """The values that stand for a variable, which is read when they are."""
        self.snapshots: set[SSAValue] = set()
        """The values that keep an earlier reading of a variable, in its buffer."""
        self._written: set[SSAValue] = set()
        self._rows: dict[tuple[ge.Node, bool], int | None] = {}
        self._row_numbers: dict[tuple[Buffer, ...], int] = {}
        self._chains: dict[Buffer, Chains] = {}
        self._schedules: dict[ge.Graph, Schedule] = {}

        self._survey(root, unknown)
        empty = self.empty
        for buffer in {self.buffers.of[value] for value in empty}:
            buffer.locations = [p for p in buffer.locations if p.value not in empty]
            buffer.writes = [w for w in buffer.writes if w.value not in empty]
        self.checked = [b for b in self.buffers if b not in self.unchecked_buffers]
        places = (place for buffer in self.buffers for place in buffer.locations)
        variables = (place.value for place in places if place.is_mutable)
        self.variable_buffers = {self.buffers.of[value] for value in variables}
        for buffer in self.variable_buffers:
            self._follow_variables(buffer)

    def check_everything(self) -> None:
        """From now on, treats the unchecked parts as if they were planned ahead."""
        self.checked, self.unchecked_buffers = list(self.buffers), set()

    def schedule(self, graph: ge.Graph) -> Schedule:
        if (found := self._schedules.get(graph)) is None:
            found = Schedule(self.nodes[graph], self.effects, self.references)
            self._schedules[graph] = found
        return found

    def chains(self, value: SSAValue) -> Chains:
        """Tells how the other values of its buffer come to share that."""
        buffer = self.buffers.of[value]
        if (found := self._chains.get(buffer)) is None:
            found = self._chains[buffer] = Chains(buffer)
        return found

    def enclosing(self, node: ge.Node) -> Iterator[tuple[ge.Graph, ge.Node]]:
        """The node in its graph, then each node that holds it, outwards."""
        while True:
            graph = self.graph_of[node]
            yield graph, node
            if (holder := graph.holder) is None or graph is self.root:
                return
            node = holder

    def variable_writes(self, buffer: Buffer) -> list[Write]:
        """Those that mean to change a variable. Any other there is a conflict."""
        declared = (write for write in buffer.writes if write.is_declared)
        return [write for write in declared if write.value in self.references]

    def keeps_reference(self, alias: Alias) -> bool:
        """A variable also stays one across any alias on its way to a declared write."""
        is_written = alias.target in self._written and alias.kind is not AliasKind.SLICE
        return is_written or alias.keeps_reference

    def is_variable(self, value: SSAValue) -> bool:
        """Whether it is a variable itself, and never just a reading of one."""
        return value in self.references and value not in self.snapshots

    def row(self, constraint: Constraint) -> int | None:
        """A number for the sequence of buffers that it needs, if they are several."""
        if constraint.kind != "continuous":
            return None
        node, is_output = side = constraint.side
        if side not in self._rows:
            group = node.outputs if is_output else node.data_operands
            values = (value for value in group if value not in self.empty)
            row = tuple(self.buffers.slice_of[value] for value in values)
            number = self._row_numbers.setdefault(row, len(self._row_numbers))
            self._rows[side] = number if len(row) > 1 else None
        return self._rows[side]

    def _survey(self, graph: ge.Graph, unknown: set[SSAValue]) -> bool:
        """Takes stock of a graph and those below. Tells if they have unknown shapes."""
        nodes = self.nodes[graph] = graph.nodes
        self.graph_of.update(dict.fromkeys(nodes, graph))
        if graph.is_flagged_unknown:
            self.unchecked[graph] = "it is flagged unknown"
            self._skip(nodes)
        elif graph.attributes.get("_dynamic_shape_partitioned") == TRUE:
            self.unchecked[graph] = "it is partitioned for dynamic shapes"
            self._skip(nodes)
            # Only the partitions of known shapes are planned ahead of the run.
            dynamic = (n for n in nodes if n.get("_is_unknown_shape") is not False)
            self._skip(n for d in dynamic for g in d.subgraphs for n in g.all_nodes())
        has_unknown = False
        for node in nodes:
            is_unknown = bool(unknown) and not unknown.isdisjoint(node.results)
            if node.regions:
                for subgraph in node.subgraphs:
                    is_unknown |= self._survey(subgraph, unknown)
            if is_unknown and node.acts_as(ge.While):
                self.unchecked[node] = "it has unknown shapes"
                self._skip([node, *(n for g in node.subgraphs for n in self.nodes[g])])
            has_unknown |= is_unknown
            if may_constrain(node):
                for constraint in self._constraints_of(node):
                    if constraint.value not in self.empty:
                        constrained = self.buffers.of[constraint.value]
                        self.constraints[constrained].append(constraint)
        return has_unknown

    def _skip(self, nodes: Iterable[ge.Node]) -> None:
        of = self.buffers.of
        self.unchecked_buffers.update(of[v] for node in nodes for v in node.outputs)

    def _constraints_of(self, node: ge.Node) -> Iterator[Constraint]:
        if node.acts_as(ge.FixedAddressOp) and self.zero_copy:
            for port, value in node.connected_inputs():
                yield Constraint("fixed address", node, value, port)
        if not is_kernel(node):
            return
        if is_continuous(node, "input"):
            for port, value in node.connected_inputs():
                yield Constraint("continuous", node, value, port)
        if is_continuous(node, "output"):
            yield from (Constraint("continuous", node, value) for value in node.outputs)
        atomic = node.get("atomic_output_index")
        if node.is_marked("is_atomic_node") and isinstance(atomic, tuple):
            listed = set(atomic)
            outputs = (value for value in node.outputs if value.index in listed)
            yield from (Constraint("atomic", node, value) for value in outputs)

    def _follow_variables(self, buffer: Buffer) -> None:
        written = (write.value for write in buffer.writes if write.port is not None)
        upstream = aliases.by_target(buffer.aliases)
        self._written.update(aliases.reachable(written, upstream))
        onward = aliases.by_source(buffer.aliases)
        starts = (place.value for place in buffer.locations if place.is_mutable)
        references = aliases.reachable(starts, onward, self.keeps_reference)
        self.references.update(references)
        readings = (
            alias.target
            for alias in buffer.aliases
            if alias.source in references and not self.keeps_reference(alias)
        )
        self.snapshots.update(aliases.reachable(readings, onward))


def may_constrain(node: ge.Node) -> bool:
    """Whether the node may have a say in where its buffers lie."""
    is_marked = not _PLACING_KEYS.isdisjoint(node.attributes)
    return is_marked or node.acts_as(ge.FixedAddressOp)


def _empty_and_unknown(values: Iterable[SSAValue]) -> tuple[set[SSAValue], ...]:
    """The values without elements, and those of unknown size."""
    # Hashing a type is slow, and equal types are nearly always one object.
    by_type: dict[int, list[SSAValue]] = defaultdict(list)
    for value in values:
        by_type[id(value.type)].append(value)
    empty, unknown = set[SSAValue](), set[SSAValue]()
    for alike in by_type.values():
        if 0 in (shape := ge.Descriptor.of(alike[0].type).shape):
            empty.update(alike)
        elif min(shape, default=1) < 0:
            unknown.update(alike)
    return empty, unknown
