"""The values that converters compute with, and the steps that many of them take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.dialects.ge.tensor_info import Dims, axes_of, axis_of
from xdsl_ge.formats.onnx.reading import Unsupported

TO_THE_END = 2**63 - 1


class Builder(Protocol):
    """What a value needs of the graph that it belongs to."""

    def add(self, op_type: str, /, *inputs: Any, **attributes: Any) -> list[Value]: ...

    def constant(self, value: Operand, dtype: ge.DataType | None = None) -> Value: ...

    def place_constant(self, value: Value) -> SSAValue: ...

    def rely_on_sizes(self) -> None: ...


@dataclass(eq=False)
class Value:
    """
    A tensor of the graph that is being built. `+ - * /` add nodes. What is asked and
    not known raises `NotKnown`, which refuses the ONNX node.
    """

    graph: Builder
    info: ge.TensorInfo
    _ssa: SSAValue | None = None
    array: Array | None = None
    name: str | None = None
    """The name for a constant's node."""

    __array_ufunc__ = None  # Makes numpy leave `array * value` to us.

    @property
    def ssa(self) -> SSAValue:
        """A constant gets its node at its first use, since many become attributes."""
        if self._ssa is None:
            self._ssa = self.graph.place_constant(self)
        return self._ssa

    @property
    def is_placed(self) -> bool:
        return self._ssa is not None

    @property
    def dtype(self) -> ge.DataType:
        return self.info.dtype

    @property
    def is_float(self) -> bool:
        return self.dtype.is_float

    @property
    def is_unsigned(self) -> bool:
        return self.dtype.name.startswith("UINT")

    @property
    def shape(self) -> Dims | None:
        """None for an unknown rank. A dynamic dimension is -1."""
        return self.info.shape

    @property
    def dims(self) -> Dims:
        """For sizes that go into the nodes. To check one only, use `shape`."""
        if self.array is None and max(self.info.dims, default=-1) >= 0:
            self.graph.rely_on_sizes()
        return self.info.dims

    @property
    def rank(self) -> int:
        return self.info.rank

    @property
    def constant(self) -> Array | None:
        """The elements, if all are known before the graph runs."""
        if self.array is not None:
            return self.array
        if (array := known_array(self.info)) is not None:
            self.graph.rely_on_sizes()  # It may be computed from a Shape.
        return array

    @property
    def ints(self) -> tuple[int, ...]:
        """The elements of an input that has to be constant."""
        if (constant := self.constant) is None:
            raise ge.NotKnown("an input that has to be a constant is not")
        return tuple(map(int, constant.flat))

    def cast(self, dtype: ge.DataType) -> Value:
        """The value itself if it has that type."""
        if dtype is self.dtype:
            return self
        if self.array is not None and self.info.elements and not self.is_placed:
            return self.graph.constant(self.array, dtype)
        return self._apply("Cast", self, dst_type=dtype)

    def widened(self) -> Value:
        """Floats of under 32 bits as float32, so that a formula rounds only once."""
        is_narrow = self.is_float and (self.dtype.bits or 0) < 32
        return self.cast(ge.DataType.FLOAT) if is_narrow else self

    def folded(self) -> Value:
        """Axes or sizes as a constant if they are known, as GE's shape rules need."""
        return self if (array := self.constant) is None else self.graph.constant(array)

    # Its shape, as values of the graph

    def sizes(self, start: int = 0, end: int = TO_THE_END) -> Value:
        shape = self._apply("Shape", self, dtype=ge.DataType.INT64)
        if (start, end) == (0, TO_THE_END):
            return shape
        return self._apply("StridedSliceV2", shape, [start], [end])

    def sizes_along(self, axes: Operand) -> Value:
        """A scalar for one axis, and a vector for a list."""
        shape = self.sizes()
        return self._apply("GatherV2", shape, axes, 0, negative_index_support=True)

    def positions_along(self, axis: int) -> Value:
        """0, 1, 2... up to the size of the axis."""
        return self._apply("Range", 0, self.sizes_along(axis), 1)

    def axes_from(self, first: int) -> Value:
        """The numbers of its axes from `first` to the last."""
        if self.shape is not None:
            start = axis_of(first, self.rank) if first < 0 else first
            return self.graph.constant(range(start, self.rank), ge.DataType.INT32)
        rank = self._apply("Rank", self)
        return self._apply("Range", rank + first if first < 0 else first, rank, 1)

    # Its elements in another shape

    def reshape(self, shape: Operand) -> Value:
        """A 0 in the shape is a size, and does not stand for the input's."""
        return self._apply("Reshape", self, shape)

    def unsqueeze(self, *axes: int) -> Value:
        return self._apply("Unsqueeze", self, axes=axes) if axes else self

    def scalar(self) -> Value:
        """Exporters often give a vector of one element where a scalar belongs."""
        if self.shape == ():
            return self
        if self.array is not None and self.array.size == 1:
            return self.graph.constant(self.array.reshape(()))
        return self.reshape(())

    def with_rank(self, rank: int) -> Value:
        """For a value of unknown rank. A run in which it has another one fails here."""
        return self._apply("Transpose", self, tuple(range(rank)))

    def along(self, x: Value, axis: int) -> Value:
        """The vector in a shape that broadcasts to `x` along this axis."""
        if x.shape is not None:
            axis = axis_of(axis, x.rank) - x.rank
        if axis < 0:
            return self.unsqueeze(*range(1, -axis))
        ones = self._apply("OnesLike", x.sizes(start=axis + 1))
        return self.reshape(self._apply("ConcatD", [-1], ones, concat_dim=0, N=2))

    # Arithmetic

    def with_entries(self, axes: Value, given: Value) -> Value:
        """A vector with an entry for each axis, of which `given` replaces some."""
        if (count := self.info.size) < 0 or axes.constant is None:
            return self._apply("ScatterElements", self, axes, given)
        places = axes_of(axes.ints, count)
        if given.info.size not in (len(places), -1):
            raise Unsupported("each axis needs its own entry")
        if places == tuple(range(count)):
            return given
        picks = [count + places.index(i) if i in places else i for i in range(count)]
        both = self._apply("ConcatD", self, given, concat_dim=0, N=2)
        return self._apply("GatherV2", both, picks, 0).folded()

    def from_front(self, sizes: Value) -> Value:
        """Indices that may count from the end, as ones that do not."""
        return self._apply("SelectV2", self._apply("Less", self, 0), self + sizes, self)

    def _apply(self, op_type: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.graph.add(op_type, *inputs, **attributes)[0]

    def __add__(self, other: Operand) -> Value:
        return self._apply("Add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return self._apply("Add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self._apply("Sub", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self._apply("Sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self._apply("Mul", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return self._apply("Mul", other, self)

    def __truediv__(self, other: Operand) -> Value:
        """As ONNX's Div, which truncates integers."""
        return self._apply("RealDiv" if self.is_float else "TruncateDiv", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self._apply("RealDiv" if self.is_float else "TruncateDiv", other, self)

    def __neg__(self) -> Value:
        return self._apply("Neg", self)


Values: TypeAlias = Sequence[Value | None]
"""A node's inputs or outputs, with None for an omitted one."""

Operand: TypeAlias = (
    Value | Array | np.generic | float | Sequence[float] | Sequence[Sequence[float]]
)
"""
Python's numbers take the type of the op's other data inputs. On a port for sizes, axes
or masks they are int64, float32 or bool.
"""


def as_array(value: Any, dtype: ge.DataType | None) -> Array:
    """Without a type, Python's numbers are int64, float32 or bool, as in ONNX."""
    array = np.asarray(value)
    if dtype is not None:
        with np.errstate(all="ignore"):
            return array.astype(numpy_type(dtype), copy=False)
    if array.dtype == float and not isinstance(value, np.ndarray | np.generic):
        return array.astype(np.float32 if array.size else np.int64)
    return array


def known_array(info: ge.TensorInfo) -> Array | None:
    """The elements that inference has found, if it has found all."""
    if not info.is_constant or info.shape is None or -1 in info.shape:
        return None
    return np.array(info.elements or (), numpy_type(info.dtype)).reshape(info.shape)
