"""What the host needs of an AICPU, and the protocol by which it runs one node there."""

import struct
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from xdsl_ge.dialects import ge

SUMMARY = struct.Struct("<4Q")
"""What the device says of a result: address and size of its data, then of its shape."""


class DeviceError(Exception):
    """A step that failed, with the reason as its text."""


class DeviceTensor(NamedTuple):
    address: int
    desc: ge.Descriptor


class OpTask(NamedTuple):
    node: ge.Node
    inputs: Sequence[DeviceTensor | None]
    """One for each input port, and None for an absent one."""
    summaries: Sequence[int]
    """For each output, the address of room for a `SUMMARY`."""
    max_bytes: int
    """The op fails rather than allocate larger results."""


class BlockCopy(NamedTuple):
    source: int
    target: int
    size: int


class Device(Protocol):
    """Each call waits for its work, and raises `DeviceError` if that fails."""

    def supports(self, node: ge.Node) -> bool: ...

    def allocate(self, size: int) -> int: ...

    def free(self, address: int) -> None: ...

    def free_all(self) -> None:
        """Also frees what the device allocated itself. This cannot fail."""

    def write(self, address: int, data: bytes) -> None: ...

    def read(self, address: int, size: int) -> bytes: ...

    def launch_op(self, task: OpTask) -> None:
        """Runs the op, allocates its results, and fills in their summaries."""

    def launch_copy(self, copies: Sequence[BlockCopy]) -> None:
        """Moves results to the host's buffers, and frees the device's own."""


def pack_shape(shape: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(shape)}q", *shape)


def run_on_device(
    device: Device, node: ge.Node, inputs: Sequence[ge.Weights | None], max_bytes: int
) -> list[ge.Weights]:
    """
    The node's results, with its outputs' descriptors and the shapes that the kernel
    gave. Whatever fails, the device is left empty.
    """
    try:
        blocks = _run(device, node, inputs, max_bytes)
    except BaseException:
        # Until it has read the summaries, the host cannot name all that is allocated.
        device.free_all()
        raise
    descs = map(ge.descriptor_of, node.outputs)
    return list(map(_result, descs, blocks[::2], blocks[1::2]))


def _run(
    device: Device, node: ge.Node, inputs: Sequence[ge.Weights | None], max_bytes: int
) -> list[bytes]:
    """The data and then the shape of each result."""
    tensors: list[DeviceTensor | None] = [None] * len(inputs)
    arguments: list[int] = []
    for port, weights in enumerate(inputs):
        if weights is not None:
            arguments.append(address := device.allocate(weights.byte_count))
            device.write(address, weights.to_bytes())
            tensors[port] = DeviceTensor(address, weights.desc)
    summaries = [device.allocate(SUMMARY.size) for _ in range(node.output_count)]
    device.launch_op(OpTask(node, tensors, summaries, max_bytes))

    copies: list[BlockCopy] = []
    for summary in summaries:
        fields = SUMMARY.unpack(device.read(summary, SUMMARY.size))
        for source, size in (fields[:2], fields[2:]):
            copies.append(BlockCopy(source, device.allocate(size), size))
    device.launch_copy(copies)

    blocks = [device.read(copy.target, copy.size) for copy in copies]
    for address in (*arguments, *summaries, *[copy.target for copy in copies]):
        device.free(address)
    return blocks


def _result(declared: ge.Descriptor, data: bytes, shape: bytes) -> ge.Weights:
    desc = declared.changed(shape=struct.unpack(f"<{len(shape) // 8}q", shape))
    if len(data) != desc.byte_count:
        raise DeviceError(f"the device gave {len(data)} bytes for {desc}")
    return ge.Weights.from_bytes(desc, data)
