"""The bases of the ops that only compute."""

from typing import Any, cast

from xdsl.irdl import traits_def

from xdsl_ge.dialects.ge.declarations import Input, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.effects import ForwardsInput
from xdsl_ge.dialects.ge.marks import OUTPUT_COUNTS
from xdsl_ge.dialects.ge.node import Node, has_fusion_marks
from xdsl_ge.dialects.ge.open_op import Op
from xdsl_ge.dialects.ge.ops.blocked import element_by_element
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo, broadcast
from xdsl_ge.dialects.ge.traits import PureWhenFree


class Compute(Node, abstract=True):
    """A pure op: its outputs follow from its inputs and attributes."""

    traits = traits_def(PureWhenFree())

    @property
    def definition(self) -> type[Node]:
        attributes = self.attributes
        return Op if attributes and has_fusion_marks(attributes) else type(self)

    def derive_attribute(self, name: str) -> Any:
        """GE's ops use the same few names to restate their outputs."""
        if name in OUTPUT_COUNTS:
            return self.output_count
        if name in ("dtype", "out_idx", "indices_dtype") and self.output_count:
            # Before shapes are inferred, every output says f32.
            dtype = self.output_desc(self.output_count - 1).dtype
            return dtype if dtype.is_integer else None
        return super().derive_attribute(name)

    def as_input(self, name: str) -> TensorInfo:
        """
        An attribute as a constant. An op whose name ends in D has attributes where its
        twin has inputs, and this lets the two share a shape rule.
        """
        value: int | Dims = self.attribute(name)
        elements = value if isinstance(value, tuple) else (value,)
        return TensorInfo(DataType.INT64, (len(elements),), elements=elements)


class Movement(Compute, abstract=True):
    """An op that only picks elements of its data, by their position."""

    moves_elements = True


class SameShape(Compute, abstract=True):
    """An op whose result has the shape of its first input."""

    def infer_shape(self, *inputs: Any, **_: Any) -> Dims:
        return inputs[0].dims


class Elementwise(Compute, abstract=True):
    """An op on each element alone, whose inputs broadcast as in numpy."""

    def infer_shape(self, *inputs: Any, **_: Any) -> Dims:
        infos = cast("tuple[TensorInfo | None, ...]", inputs)
        return broadcast(*[info.dims for info in infos if info is not None])

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return element_by_element(self, offer)


class Unary(Elementwise, abstract=True):
    x: Input
    y: Output


class Binary(Elementwise, abstract=True):
    x1: Input
    x2: Input
    y: Output


class Predicate(Elementwise, abstract=True):
    """An element-wise op that gives true or false."""

    def infer_dtype(self, *inputs: Any, **_: Any) -> DataType:
        self.data_type(inputs)
        return DataType.BOOL


class View(Movement, ForwardsInput, abstract=True):
    """Gives its first input another shape. The output is that input's buffer."""
