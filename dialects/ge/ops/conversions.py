"""Ops that change how a tensor is stored."""

from typing import Any

from xdsl.irdl import traits_def
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import Input, Output, TypeAsInt
from xdsl_ge.dialects.ge.descriptor import Descriptor
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.layout import ND, Format
from xdsl_ge.dialects.ge.ops.blocked import element_by_element
from xdsl_ge.dialects.ge.ops.compute import Compute, SameShape
from xdsl_ge.dialects.ge.storage import reordered
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show
from xdsl_ge.dialects.ge.traits import HasConversionPatterns, PureWhenFree

_NUMBERED = {"src_format": "input_format", "dst_format": "output_format"}


class Conversion(Compute, abstract=True):
    """Gives the same tensor in another element type or format."""

    traits = traits_def(PureWhenFree(), HasConversionPatterns())

    def infer_shape(self, x: TensorInfo) -> Dims:
        return x.dims


class Cast(Conversion):
    """Converts each element to `dst_type`."""

    x: Input
    y: Output
    dst_type: TypeAsInt
    truncate: bool = False

    def derive_attribute(self, name: str) -> Any:
        return self.output_desc(0).dtype if name == "dst_type" else None

    def infer_dtype(self, x: TensorInfo) -> DataType:
        return self.dst_type

    def verify_node(self) -> None:
        if isinstance(self.get("dst_type"), str | bool | float | tuple):
            raise VerifyException("dst_type must be an element type, such as f16")

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return element_by_element(self, offer)


def _named_format(attribute: str, desc: Descriptor) -> Format:
    """The attribute names the format, and the descriptor may add to that."""
    named = Format.from_string(attribute)
    if desc.format.name == named.name:
        return desc.format._replace(sub=desc.format.sub or named.sub)
    require(
        desc.format.name == "ND" or (named.name == "ND" and desc.format.is_plain),
        f"an attribute says {quote(attribute)}, but the descriptor {desc.format}",
    )
    return named


class TransData(Conversion):
    """Stores a tensor in another format."""

    src: Input
    dst: Output
    src_format: str
    dst_format: str
    src_subformat: int = 0
    dst_subformat: int = 0
    groups: int = 1

    def derive_attribute(self, name: str) -> Any:
        """The first toolkit gave the formats as numbers, under other names."""
        if name not in _NUMBERED or name in self.attributes:
            return None
        number = self.get(_NUMBERED[name])
        format = Format.from_number(number) if type(number) is int else None
        return format and format.spelling

    @property
    def formats(self) -> tuple[Format, Format]:
        """From what to what it converts. A filter's sub-format counts its groups."""
        source = _named_format(self.src_format, self.input_desc(0))
        target = _named_format(self.dst_format, self.output_desc(0))
        sides = (source, self.src_subformat), (target, self.dst_subformat)
        # The count may be in `groups`, or a sub-format in a descriptor or an attribute.
        filters = [(f.sub, sub) for f, sub in sides if f.name == "FRACTAL_Z"]
        found = {self.groups, *(n for pair in filters for n in pair if n)} - {1}
        groups = min(found, default=1)
        require(groups > 0, f"groups must be positive, not {groups}")
        require(len(found) <= 1, f"the group counts {sorted(found)} disagree")
        ti.implemented(len(filters) == 1 or not found, "a group outside FRACTAL_Z")
        source, target = (
            f._replace(sub=groups) if f.name == "FRACTAL_Z" else f for f, _ in sides
        )
        return source, target

    def _origin_formats(self) -> tuple[Format, Format]:
        """Those of input and output. An attribute names one that is left as ND."""
        given, wanted = self.input_desc(0), self.output_desc(0)
        return (
            given.origin_format if given.format != ND else Format(self.src_format),
            wanted.origin_format if wanted.format != ND else Format(self.dst_format),
        )

    def infer_shape(self, x: TensorInfo) -> Dims:
        """The origin stays, unless the graph takes the new format for the origin."""
        source, target = self._origin_formats()
        is_plain = source.is_plain and target.is_plain
        if source == target or (is_plain and ND in (source, target)):
            return x.dims
        if is_plain:
            return reordered(x.dims, source, target)
        raise ti.NotKnown("a blocked tensor has no origin")

    def infer_format(self, x: TensorInfo) -> str | None:
        source, target = self._origin_formats()
        return None if source == target else self.output_desc(0).origin_format.name

    def verify_node(self) -> None:
        for key in _NUMBERED:
            if not isinstance(self.get(key, self.derive_attribute(key)), str):
                raise VerifyException(f'TransData needs {key}, a string such as "NCHW"')


class TransDataRNN(Compute):
    """Stores the weights or the bias of a recurrent layer in another format."""

    src: Input
    dst: Output
    src_format: str
    dst_format: str
    input_size: int
    hidden_size: int


class Bitcast(Compute):
    """Reads the same bytes as elements of another type."""

    x: Input
    y: Output
    type: DataType
    keep_dim: bool = False

    def derive_attribute(self, name: str) -> Any:
        return self.output_desc(0).dtype if name == "type" else None

    def infer_dtype(self, x: TensorInfo) -> DataType:
        return self.type

    def infer_shape(self, x: TensorInfo) -> Dims:
        """A wider element takes up the last axis, and a narrower one adds an axis."""
        old, new, shape = x.dtype.bits, self.type.bits, x.dims
        if old is None or new is None:
            raise ti.NotKnown("the size of an element is unknown")
        if old == new:
            return shape
        problem = f"{show(shape)} of {x.dtype} cannot be read as {self.type}"
        if self.keep_dim:
            require(shape, problem)
            if shape[-1] == DYNAMIC:
                return shape
            require(shape[-1] * old % new == 0, problem)
            return (*shape[:-1], shape[-1] * old // new)
        if old > new:
            return (*shape, old // new)
        problem += f": the last dimension must be {new // old}"
        require(ti.may_be_equal(shape[-1:], [new // old]), problem)
        return shape[:-1]


class FakeQuant(SameShape, abstract=True):
    """
    Rounds to the nearest of `2 ** num_bits` levels from `min` to `max`, which move a
    little so that 0 is one of them. Training for quantization leaves these in a graph.
    """

    x: Input
    y: Output
    num_bits: int = 8
    narrow_range: bool = False


class FakeQuantWithMinMaxArgs(FakeQuant):
    min: float = -6.0
    max: float = 6.0


class FakeQuantWithMinMaxVars(FakeQuant):
    x: Input
    min: Input
    max: Input


class FakeQuantWithMinMaxVarsPerChannel(FakeQuantWithMinMaxVars):
    """It has a range for each index of the last axis."""
