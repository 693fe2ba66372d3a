"""
What it costs to run some nodes in a blocked format, as a problem for `min_cut`.

Every conversion goes to or from the plain format. So a value needs one for a blocked
format exactly if some of its ends have that format and some do not, whatever those have
instead. Each format is thus a choice between two sides, apart from all others.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import NamedTuple, cast

from xdsl.ir import OpResult, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.layout import ND
from xdsl_ge.dialects.ge.storage import Blocking
from xdsl_ge.dialects.ge.support import BlockedPorts, Blocks, PortId
from xdsl_ge.transforms.ascend.format_options import FormatOptions
from xdsl_ge.transforms.ascend.min_cut import Net, cheapest_left

_Key = tuple[Hashable, ...]


class Choice(NamedTuple):
    """What may take a format or stay plain: a node, or one port of a heavy op."""

    node: ge.Node
    port: PortId | None = None


@dataclass(slots=True)
class Meeting:
    """The ends of a value that one conversion serves, if they differ in format."""

    cost: int
    value: SSAValue | None
    """None if the cost is not that of a TransData, but what padding adds to a Cast."""
    free: dict[Choice, None]
    blocked: ge.Node | None = None
    """A node whose end has the format whatever is chosen."""
    plain: ge.Node | None = None

    def is_split(self, chosen: Set[Choice]) -> bool:
        inside = sum(choice in chosen for choice in self.free)
        has_blocked = inside > 0 or self.blocked is not None
        return has_blocked and (inside < len(self.free) or self.plain is not None)


class FormatCosts:
    """For one format, and the nodes that it can spread to from those that need it."""

    def __init__(
        self,
        blocks: Blocks,
        fixed: Mapping[ge.Node, BlockedPorts],
        seeds: Iterable[SSAValue],
        options: FormatOptions,
    ) -> None:
        self.blocks, self._fixed, self._options = blocks, fixed, options
        self.free: dict[Choice, BlockedPorts] = {}
        self.meetings: list[Meeting] = []
        self._refusing: set[ge.Node] = set()
        self._pending = list(seeds)
        seen: set[SSAValue] = set()
        for value in self._pending:
            if value not in seen and value not in options.constants:
                seen.add(value)
                self._add_value(value)

    def cheapest(self, excluded: Set[Choice] = frozenset()) -> set[Choice]:
        """Those that should take the format. In a tie they do, as in GE."""
        choices = [choice for choice in self.free if choice not in excluded]
        if not choices:
            return set()
        number = {choice: i for i, choice in enumerate(choices)}
        nets: list[Net] = []
        # Of two choices that move as many bytes, take the one with fewer nodes.
        weight = len(self.meetings) + 1
        for meeting in self.meetings:
            items = [number[each] for each in meeting.free if each in number]
            has_plain = meeting.plain is not None or len(items) < len(meeting.free)
            cost = meeting.cost * weight + (meeting.value is not None)
            nets.append(Net(cost, items, has_plain, meeting.blocked is not None))
        plain = cheapest_left(len(choices), nets)
        return {choice for choice, i in number.items() if i not in plain}

    def cost(self, chosen: Set[Choice]) -> int:
        return sum(m.cost for m in self.meetings if m.is_split(chosen))

    def _ports(self, node: ge.Node) -> BlockedPorts | None:
        found = self._fixed.get(node) or self.free.get(Choice(node))
        if found is not None or node in self._refusing:
            return found
        if (found := self._options.option(node, self.blocks)) is None:
            self._refusing.add(node)
            return None
        self.free[Choice(node)] = found
        self._pending += values_in(self.blocks, node, found)
        if node.acts_as(ge.Cast):
            extra = self._padding(node.input_desc(0), node.output_desc(0).dtype)
            self.meetings.append(Meeting(extra, None, {Choice(node): None}, plain=node))
        return found

    def _join(self, meeting: Meeting, node: ge.Node, port: PortId) -> None:
        ports = self._ports(node)
        if not ports or ports.side(port.is_input).get(port.number) != self.blocks:
            meeting.plain = meeting.plain or node
        elif node not in self._fixed:
            meeting.free[Choice(node)] = None
        elif port in ports.optional:
            self.free[Choice(node, port)] = ports
            meeting.free[Choice(node, port)] = None
        else:
            meeting.blocked = meeting.blocked or node

    def _add_value(self, value: SSAValue) -> None:
        """Mirrors `routes.route`: who shares a conversion, and in what type."""
        kinds, source = self._options.kinds, ge.producer(value)
        output = cast(OpResult, value).index
        given = kinds[source].outputs[output]
        meetings: dict[_Key, Meeting] = {}

        def meeting(key: _Key, cost: int, at: SSAValue | None) -> Meeting:
            if (found := meetings.get(key)) is None:
                found = meetings[key] = Meeting(cost, at, {})
                self.meetings.append(found)
                if key[0] == "output":
                    self._join(found, source, PortId(False, output))
            return found

        for edge in ge.consumers(value):
            node, port = edge
            read, shared = kinds[node].inputs[port], self._options.sharing_key(edge)
            is_narrowed = (read.dtype.bits or 0) < (given.dtype.bits or 0)
            narrow = read.dtype if is_narrowed else given.dtype
            moved = _moved(given.origin_shape, narrow, self.blocks)
            near = meeting(("output", shared, narrow), moved, value)
            if read.origin_shape != given.origin_shape:
                # An edge reshapes only plain data.
                near.plain = near.plain or node
                key = "reshaped", shared, narrow, read.origin_shape
                moved = _moved(read.origin_shape, narrow, self.blocks)
                near = meeting(key, moved, value)
                near.plain = source
            self._join(near, node, PortId(True, port))
            if narrow is not given.dtype:
                key = "output", shared, narrow, "cast"
                meeting(key, self._padding(given, narrow), None).plain = node
            elif narrow is not read.dtype:
                # Each format among the readers has a Cast of its own.
                plain, padded = self._cast_bytes(read, narrow)
                one = meeting(("plain", shared, read.dtype), plain, None)
                other = meeting(("padded", shared, read.dtype), padded, None)
                one.blocked = other.plain = source
                self._join(one, node, PortId(True, port))
                self._join(other, node, PortId(True, port))

    def _cast_bytes(self, desc: ge.Descriptor, other: ge.DataType) -> tuple[int, int]:
        plain, padded = _element_counts(desc.origin_shape, desc.dtype, self.blocks)
        size = (desc.dtype.byte_count(1) or 0) + (other.byte_count(1) or 0)
        return plain * size, padded * size

    def _padding(self, desc: ge.Descriptor, other: ge.DataType) -> int:
        plain, padded = self._cast_bytes(desc, other)
        return padded - plain


@lru_cache(maxsize=4096)
def _moved(shape: tuple[int, ...], dtype: ge.DataType, blocks: Blocks) -> int:
    """The bytes that a TransData reads and writes."""
    return dtype.byte_count(sum(_element_counts(shape, dtype, blocks))) or 0


@lru_cache(maxsize=4096)
def _element_counts(
    shape: tuple[int, ...], dtype: ge.DataType, blocks: Blocks
) -> tuple[int, int]:
    """Without padding and with it."""
    count = prod(map(abs, shape))
    try:
        blocking = Blocking.of(blocks.format, dtype)
        stored = blocking.stored_shape(shape, blocks.origin or ND)
    except ge.OpError:
        return count, count
    return count, max(count, prod(map(abs, stored)))


def values_in(blocks: Blocks, node: ge.Node, ports: BlockedPorts) -> Iterator[SSAValue]:
    """The values that the node reads or gives in the format."""
    for port, found in ports.inputs.items():
        if found == blocks and (value := node.input(port)) is not None:
            yield value
    for port, found in ports.outputs.items():
        if found == blocks:
            yield node.results[port]
