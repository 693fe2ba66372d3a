"""The formats in which the device can run each node of a model."""

from collections.abc import Hashable

from xdsl.ir import SSAValue

from xdsl_ge.analysis.shapes.infos import elements_of, info_of
from xdsl_ge.analysis.subgraphs import outermost_source
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.dialects.ge.chips import Chip
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.layout import ND
from xdsl_ge.dialects.ge.storage import Blocking
from xdsl_ge.dialects.ge.support import (
    FRACTAL_NZ,
    NC1HWC0,
    BlockedPorts,
    Blocks,
    Offer,
    PortId,
)
from xdsl_ge.transforms.ascend.freedom import Constants, why_fixed, why_undefined
from xdsl_ge.transforms.ascend.insert_conversions import sharing_key
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("assign-formats")

DATA_FORMATS = (
    Blocks(NC1HWC0, ge.Format("NCHW")),
    Blocks(NC1HWC0, ge.Format("NHWC")),
    Blocks(FRACTAL_NZ, None),
)
"""Those in which one op can hand its result to the next."""


class NodeKind:
    """
    What holds for all nodes with the same op, attributes and descriptors, wherever they
    stand. It describes them as they are now, and does not follow later edits.
    """

    def __init__(self, node: ge.Node) -> None:
        self.inputs = {i: node.input_desc(i) for i, _ in node.connected_inputs()}
        self.outputs = dict(enumerate(node.output_descs))
        self.descs = descs = *self.inputs.values(), *self.outputs.values()
        self.present: BlockedPorts | None = None
        if not all(desc.format.is_plain and not desc.is_reformatted for desc in descs):
            inputs, outputs = _blocks_of(self.inputs), _blocks_of(self.outputs)
            self.present = BlockedPorts(inputs, outputs)
        self.computes = node.acts_as(ge.Compute, ge.Copy)
        self.why_plain = why_undefined(node)
        if self.computes and any(desc.shape == UNRANKED for desc in descs):
            self.why_plain = "it has a tensor of unknown rank"


def _identities(node: ge.Node) -> Hashable:
    """Nodes share their attributes and types, and identity is quicker than equality."""
    attributes, get = node.attributes, node.properties.get
    parts = [get("type"), get("absent"), get("inputs"), get("outputs")]
    parts += attributes.values()
    for value in (*node.operand_values, *node.results):
        parts.append(value.type)
    return type(node), len(node.results), *attributes, *map(id, parts)


class FormatOptions:
    def __init__(self, root: ge.Graph, chip: Chip) -> None:
        self._rewriter, self._chip = GraphRewriter(), chip
        self.constants = Constants(root, self._rewriter)
        self.kinds: dict[ge.Node, NodeKind] = {}
        self._offers = {
            blocks: Offer(*blocks, chip.aligned_concat, self._info)
            for blocks in DATA_FORMATS
        }
        self.needed: dict[ge.Node, BlockedPorts] = {}
        """For the heavy ops that are still plain."""
        self.present: dict[ge.Node, BlockedPorts] = {}
        """For the nodes that had a blocked port before. They stay as they are."""
        self._free: set[ge.Node] = set()
        self._is_ordered = self._rewriter.order_matters(root)
        self._place_matters = self._is_ordered or not all(
            graph.net_output for graph in root.all_graphs()
        )
        self._reasons: dict[NodeKind, str | None] = {}
        self._answers: dict[tuple[NodeKind, Blocks], BlockedPorts | None] = {}
        self._has_read_value = False
        known: dict[Hashable, NodeKind] = {}
        for node in self.constants.order:
            key = node if node.regions else _identities(node)
            kind = known.get(key) or known.setdefault(key, NodeKind(node))
            self.kinds[node] = kind
            self._classify(node, kind)

    def option(self, node: ge.Node, blocks: Blocks) -> BlockedPorts | None:
        """How a node that may as well stay plain could work in a format."""
        if node not in self._free or blocks not in self._offers:
            return None
        found = self._ask(node, blocks)
        return None if found is None or self._why_fixed(node) else found

    def sharing_key(self, edge: ge.InputPort) -> Hashable:
        """As `insert-conversions` will have it."""
        return sharing_key(edge, self._rewriter, self._is_ordered)

    def _classify(self, node: ge.Node, kind: NodeKind) -> None:
        if kind.present:
            self.present[node] = kind.present
        elif kind.why_plain:
            report.remark(node, f"stays plain: {kind.why_plain}")
        elif not kind.computes:
            return
        elif node.definition.needs_blocks:
            self._classify_heavy(node)
        elif not self.constants.has_all(node.outputs):
            self._free.add(node)

    def _classify_heavy(self, node: ge.Node) -> None:
        if reason := self._why_fixed(node):
            report.remark(node, f"stays plain: {reason}")
            return
        for blocks in DATA_FORMATS:
            if ports := self._ask(node, blocks):
                is_strict = ports.optional and not self._chip.plain_matrices
                self.needed[node] = ports._replace(optional=()) if is_strict else ports
                return
        dynamic = (d for d in self.kinds[node].descs if d.element_count is None)
        image = node.input_desc(getattr(node.definition, "image_port", 0))
        given = next(dynamic, image)
        report.remark(node, f"stays plain: no blocked format is modelled for {given}")

    def _why_fixed(self, node: ge.Node) -> str | None:
        # In a plain flow of data to a NetOutput, only the node's own parts can fix it.
        if (kind := self.kinds[node]) not in self._reasons or self._place_matters:
            self._reasons[kind] = why_fixed(node, self._rewriter)
        return self._reasons[kind]

    def _ask(self, node: ge.Node, blocks: Blocks) -> BlockedPorts | None:
        if (key := (self.kinds[node], blocks)) in self._answers:
            return self._answers[key]
        self._has_read_value = False
        try:
            found = node.unwrapped.blocked_ports(self._offers[blocks])
            found = found and _where_sizes_allow(found, self.kinds[node])
        except (ge.OpError, ge.NotKnown):
            found = None  # A node that does not fit its op is for check-ops to report.
        # Nodes of one kind may read different constants, such as a reduction's axes.
        if not self._has_read_value:
            self._answers[key] = found
        return found

    def _info(self, value: SSAValue) -> ge.TensorInfo:
        self._has_read_value = True
        source = outermost_source(value) if value in self.constants else None
        weights = source.weights if isinstance(source, ge.Const) else None
        elements = weights and elements_of(weights)
        return info_of(ge.descriptor_of(value))._replace(elements=elements)


def _where_sizes_allow(ports: BlockedPorts, kind: NodeKind) -> BlockedPorts | None:
    """A format cannot cut an axis of dynamic size: its padding would pass for data."""
    unfit = {
        PortId(is_input, number)
        for is_input, descs in ((True, kind.inputs), (False, kind.outputs))
        for number, (format, origin) in ports.side(is_input).items()
        if (desc := descs[number]).element_count is None
        and not Blocking.of(format, desc.dtype).can_unpack(desc.shape, origin or ND)
    }
    return ports.without(unfit) if unfit.issubset(ports.optional) else None


def _blocks_of(descs: dict[int, ge.Descriptor]) -> dict[int, Blocks]:
    return {
        port: Blocks(
            ge.Format(desc.format.name),
            None if desc.format.name == FRACTAL_NZ.name else desc.origin_format,
        )
        for port, desc in descs.items()
        if desc.is_reformatted
    }
