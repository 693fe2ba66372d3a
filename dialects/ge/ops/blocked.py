"""The conditions that several ops put on running in a blocked format."""

from collections.abc import Iterable

from xdsl_ge.dialects.ge.descriptor import Descriptor
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.layout import ND
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.storage import Blocking, axis_names
from xdsl_ge.dialects.ge.support import BlockedPorts, Blocks, Offer

BLOCKS_OF_16 = frozenset(
    (DataType.FLOAT16, DataType.BF16, DataType.FLOAT, DataType.INT32)
)
"""The element types that TransData converts and whose blocks line up."""


def blocked(node: Node, offer: Offer, inputs: Iterable[int]) -> BlockedPorts:
    """These inputs and all outputs, in the offered format."""
    blocks = Blocks(offer.format, offer.origin)
    outputs = range(node.output_count)
    return BlockedPorts(dict.fromkeys(inputs, blocks), dict.fromkeys(outputs, blocks))


def data_ports(node: Node) -> list[int]:
    ports = node.signature.inputs.expand(len(node.inputs))
    return [i for i, port in enumerate(ports) if port.role is PortRole.DATA]


def known_ints(node: Node, name: str, offer: Offer) -> tuple[int, ...] | None:
    """The attribute or constant input of this name. An absent input has no entries."""
    if name in node.signature.attributes:
        return node.attribute(name)
    if (value := node.input(node.signature.inputs.names.index(name))) is None:
        return ()
    return info.ints if (info := offer.info(value)).is_constant else None


def takes(desc: Descriptor, offer: Offer) -> bool:
    """Whether a tensor is an image or a stack of matrices, as the format needs."""
    if desc.dtype not in BLOCKS_OF_16:
        return False
    if offer.origin is None:
        return len(desc.shape) >= 2
    return len(desc.shape) == 4 and desc.origin_format in (ND, offer.origin)


def on_images(node: Node, offer: Offer, inputs: Iterable[int]) -> BlockedPorts | None:
    """NC1HWC0 for these inputs and all outputs, if they are images."""
    ports = list(inputs)
    outputs = node.output_descs
    descs = *map(node.input_desc, ports), *outputs
    if offer.origin is None or not all(takes(desc, offer) for desc in descs):
        return None
    return blocked(node, offer, ports)


def on_whole_channels(node: Node, offer: Offer, port: int) -> BlockedPorts | None:
    """`on_images` for one input, where each output has all of its channels."""
    if (found := on_images(node, offer, [port])) is None:
        return None
    axis = offer.channel_axis or 0
    sizes = {desc.shape[axis] for desc in node.output_descs}
    return found if sizes == {node.input_desc(port).shape[axis]} else None


def on_whole_blocks(
    node: Node, offer: Offer, inputs: Iterable[int]
) -> BlockedPorts | None:
    """`on_images` for an op that joins or splits, where no block holds two parts."""
    if (found := on_images(node, offer, inputs)) is None:
        return None
    descs = *map(node.input_desc, found.inputs), *map(node.output_desc, found.outputs)
    channels = {desc.shape[offer.channel_axis or 0] for desc in descs}
    block = Blocking.of(offer.format, descs[0].dtype).c0
    is_aligned = len(channels) == 1 or all(count % block == 0 for count in channels)
    return found if is_aligned else None


def element_by_element(node: Node, offer: Offer) -> BlockedPorts | None:
    """
    A scalar stays plain. Any other input must have its elements in the same lanes of
    the blocks as the result: stretching one channel over a block would read padding.
    """
    result = node.output_desc(0)
    if not takes(result, offer) or node.output_count != 1 or node.support().is_plain:
        return None
    ports: list[int] = []
    for port, _ in node.connected_inputs():
        desc = node.input_desc(port)
        if desc.shape == result.shape or _has_same_channels(desc, result, offer):
            if desc.dtype not in BLOCKS_OF_16:
                return None
            ports.append(port)
        elif desc.element_count != 1:
            return None
    return blocked(node, offer, ports)


def _has_same_channels(desc: Descriptor, result: Descriptor, offer: Offer) -> bool:
    rank, origin = len(desc.shape), offer.origin
    if origin is None or desc.element_count == 1 or rank > 4:
        return False
    # GE names the axes of a lower rank in its own way, which broadcasting must share.
    axes = axis_names(origin, rank)
    if axes != origin.axes[-rank:] or "C" not in axes:
        return False
    return desc.shape[axes.index("C")] == result.shape[origin.axes.index("C")]
