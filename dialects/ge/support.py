"""The terms in which an op's definition says what the device supports."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.dialects.ge.layout import Format
from xdsl_ge.dialects.ge.tensor_info import TensorInfo

NC1HWC0 = Format("NC1HWC0")
FRACTAL_NZ = Format("FRACTAL_NZ")


class Support(NamedTuple):
    """What CANN lists for an op type."""

    is_narrowed: bool
    """Whether mixed precision takes it to float16."""
    is_kept: bool
    """Whether mixed precision leaves it in float32."""
    is_plain: bool
    """Whether its kernel takes no blocked format."""


class Offer(NamedTuple):
    """A blocked format in which a node is asked to run."""

    format: Format
    origin: Format | None
    """For NC1HWC0, the order of an image's axes: NCHW or NHWC."""
    aligned_concat: bool
    """Whether the chip joins channels only in whole blocks."""
    info: Callable[[SSAValue], TensorInfo]
    """What is known of a value, with its elements if it is a small constant."""

    @property
    def channel_axis(self) -> int | None:
        """Of an image. None if the format is one for matrices."""
        return None if self.origin is None else self.origin.axes.index("C")


class Blocks(NamedTuple):
    """A blocked format, and the origin format that names the axes which it cuts."""

    format: Format
    origin: Format | None


class PortId(NamedTuple):
    is_input: bool
    number: int


class BlockedPorts(NamedTuple):
    """The ports of a node that are blocked, by number. All others are plain."""

    inputs: Mapping[int, Blocks]
    outputs: Mapping[int, Blocks]
    optional: tuple[PortId, ...] = ()
    """Those of a heavy op that may also stay plain, whatever the others do."""

    def side(self, is_input: bool) -> Mapping[int, Blocks]:
        return self.inputs if is_input else self.outputs

    def without(self, plain: Container[PortId]) -> "BlockedPorts":
        return BlockedPorts(
            {i: b for i, b in self.inputs.items() if PortId(True, i) not in plain},
            {i: b for i, b in self.outputs.items() if PortId(False, i) not in plain},
            tuple(port for port in self.optional if port not in plain),
        )
