"""The formats in which the device can run each node of a model."""

from xdsl.ir import SSAValue

from xdsl_ge.analysis.shapes.infos import elements_of, info_of
from xdsl_ge.analysis.subgraphs import outermost_source
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.dialects.ge.support import (
    FRACTAL_NZ,
    NC1HWC0,
    BlockedPorts,
    Blocks,
    Offer,
)
from xdsl_ge.transforms.ascend.freedom import Constants, why_fixed, why_undefined
from xdsl_ge.transforms.rewriter import GraphRewriter

report = Reporter("assign-formats")

DATA_FORMATS = (
    Blocks(NC1HWC0, ge.Format("NCHW")),
    Blocks(NC1HWC0, ge.Format("NHWC")),
    Blocks(FRACTAL_NZ, None),
)
"""Those in which one op can hand its result to the next."""


class FormatOptions:
    def __init__(self, root: ge.Graph, aligned_concat: bool) -> None:
        self.rewriter = GraphRewriter()
        self.constants = Constants(root, self.rewriter)
        self._offers = {
            blocks: Offer(*blocks, aligned_concat, self._info)
            for blocks in DATA_FORMATS
        }
        self.needed: dict[ge.Node, BlockedPorts] = {}
        """For the heavy ops that are still plain."""
        self.present: dict[ge.Node, BlockedPorts] = {}
        """For the nodes that had a blocked port before. They stay as they are."""
        self._free: set[ge.Node] = set()
        for node in self.constants.order:
            self._classify(node)

    def option(self, node: ge.Node, blocks: Blocks) -> BlockedPorts | None:
        """How a node that may as well stay plain could work in a format."""
        if node not in self._free or blocks not in self._offers:
            return None
        found = self._ask(node, self._offers[blocks])
        return None if found is None or why_fixed(node, self.rewriter) else found

    def _classify(self, node: ge.Node) -> None:
        inputs = {port: node.input_desc(port) for port, _ in node.connected_inputs()}
        outputs = {port: node.output_desc(port) for port in range(node.output_count)}
        descs = *inputs.values(), *outputs.values()
        if not all(desc.format.is_plain and not desc.is_reformatted for desc in descs):
            self.present[node] = BlockedPorts(_blocks_of(inputs), _blocks_of(outputs))
        elif reason := why_undefined(node):
            report.remark(node, f"stays plain: {reason}")
        elif not node.acts_as(ge.Compute, ge.Copy):
            return
        elif any(desc.element_count is None for desc in descs):
            report.remark(node, "stays plain: it has dynamic shapes")
        elif node.definition.needs_blocks:
            self._classify_heavy(node)
        elif not all(value in self.constants for value in node.outputs):
            self._free.add(node)

    def _classify_heavy(self, node: ge.Node) -> None:
        answers = (self._ask(node, offer) for offer in self._offers.values())
        if reason := why_fixed(node, self.rewriter):
            report.remark(node, f"stays plain: {reason}")
        elif ports := next(filter(None, answers), None):
            self.needed[node] = ports
        else:
            given = node.input_desc(getattr(node.definition, "image_port", 0))
            report.remark(
                node, f"stays plain: no blocked format is modelled for {given}"
            )

    @staticmethod
    def _ask(node: ge.Node, offer: Offer) -> BlockedPorts | None:
        try:
            return node.unwrapped.blocked_ports(offer)
        except (ge.OpError, ge.NotKnown):
            return None  # A node that does not fit its op is for check-ops to report.

    def _info(self, value: SSAValue) -> ge.TensorInfo:
        source = outermost_source(value) if value in self.constants else None
        weights = source.weights if isinstance(source, ge.Const) else None
        elements = weights and elements_of(weights)
        return info_of(ge.descriptor_of(value))._replace(elements=elements)


def _blocks_of(descs: dict[int, ge.Descriptor]) -> dict[int, Blocks]:
    return {
        port: Blocks(
            ge.Format(desc.format.name),
            None if desc.format.name == FRACTAL_NZ.name else desc.origin_format,
        )
        for port, desc in descs.items()
        if desc.is_reformatted
    }
