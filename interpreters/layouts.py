"""
GE's tensor formats, as array operations. `dialects/ge/storage.py` has their shapes.

A plain format orders the axes. A blocked one pads some of them with zeros and cuts them
into blocks. That takes only reshaping, transposing and padding, so the lowering does it
with the same code on its own tensors. What does not fit raises `OpError`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Generic, Protocol, TypeVar

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge import storage
from xdsl_ge.dialects.ge.arrays import Array, compact
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.dialects.ge.storage import BLOCKED_FORMATS, Blocking
from xdsl_ge.dialects.ge.tensor_info import Dims, implemented, require, show


class _Shaped(Protocol):
    @property
    def shape(self) -> Dims: ...


_T = TypeVar("_T", bound=_Shaped)

_NCHW = ge.Format("NCHW")


@dataclass(frozen=True)
class Layouts(Generic[_T]):
    """The formats for one kind of array, from the three steps that they take."""

    reshape: Callable[[_T, Dims], _T]
    transpose: Callable[[_T, Sequence[int]], _T]
    resize: Callable[[_T, Dims], _T]
    """Cuts the ends of the axes off, or else fills them up with zeros."""

    def to_origin(self, x: _T, desc: ge.Descriptor) -> _T:
        """The tensor that an array stores, in its origin format and without padding."""
        if not desc.is_reformatted:
            return x
        shape, origin, format = desc.origin_shape, desc.origin_format, desc.format
        if not format.is_plain:
            blocking = Blocking.of(format, desc.dtype, x.shape)
            return self._unpack(x, blocking, shape, origin)
        shape = storage.unpacked_shape(x.shape, format, shape, origin)
        return self.reshape(self._reorder(x, format, origin), shape)

    def to_stored(self, x: _T, desc: ge.Descriptor) -> _T:
        """The inverse of `to_origin`."""
        if not desc.is_reformatted:
            return x
        origin = desc.origin_format
        problem = f"{show(x.shape)} is not the origin shape {show(desc.origin_shape)}"
        require(fits(x.shape, desc.origin_shape), problem)
        if desc.format.is_plain:
            return self._reorder(x, origin, desc.format)
        blocking = Blocking.of(desc.format, desc.dtype, desc.shape)
        stored = blocking.stored_shape(x.shape, origin)
        problem = f"{origin} {show(x.shape)} is stored as {show(stored)}, not as {desc}"
        require(fits(stored, desc.shape), problem)
        return self._pack(x, blocking, origin)

    def trans_data(
        self, x: _T, node: ge.TransData, reserve: Callable[[Dims], None] | None = None
    ) -> _T:
        """`reserve` is told the shape of a result that may be larger than `x`."""
        (source, target), wanted = node.formats, node.output_desc(0).shape
        if source.name == target.name:
            return x
        if source.axes and target.axes:
            return self._reorder(x, source, target)
        dtype = node.input_desc(0).dtype
        if source.is_plain and target.name in BLOCKED_FORMATS:
            blocking = Blocking.of(target, dtype, wanted)
            if reserve:
                reserve(blocking.stored_shape(x.shape, source))
            return self._pack(x, blocking, source)
        is_unpacking = target.is_plain and source.name in BLOCKED_FORMATS
        implemented(is_unpacking, f"{source} to {target}")
        return self._unpack(x, Blocking.of(source, dtype, x.shape), wanted, target)

    def _reorder(self, x: _T, source: ge.Format, target: ge.Format) -> _T:
        """From one plain format to another."""
        order = storage.permutation(source, target)
        whole = self.reshape(x, storage.with_all_axes(x.shape, source))
        return self.transpose(whole, order)

    def _pack(self, x: _T, blocking: Blocking, origin: ge.Format) -> _T:
        stored = blocking.stored_shape(x.shape, origin)
        own = blocking.own_shape(x.shape, origin)
        if 0 in own:
            return self.reshape(x, stored)
        if not (blocking.tiles_matrices or origin == _NCHW):
            x = self._reorder(x, origin, _NCHW)
        x = self.reshape(x, own)
        if blocking.groups > 1:
            x = self._merge_groups(x, blocking)
        whole, parts, order = _tiling(blocking, x.shape)
        x = self.transpose(self.reshape(self.resize(x, whole), parts), order)
        if blocking.name == "C1HWNCoC0":
            x = self._onto_diagonals(x, blocking.c0, 1)
        return self.reshape(x, stored)

    def _unpack(self, x: _T, blocking: Blocking, shape: Dims, origin: ge.Format) -> _T:
        """The tensor of this shape that `x` stores."""
        shape = storage.unpacked_shape(x.shape, blocking, shape, origin)
        own = blocking.own_shape(shape, origin)
        if 0 in own:
            return self.reshape(x, shape)
        if blocking.name == "C1HWNCoC0":
            x = self._diagonals(x, blocking.c0, 1)
        merged = _merged_shape(blocking, own) if blocking.groups > 1 else own
        whole, parts, order = _tiling(blocking, merged)
        x = self.reshape(x, tuple(parts[axis] for axis in order))
        x = self.transpose(x, [order.index(axis) for axis in range(len(order))])
        x = self.resize(self.reshape(x, whole), merged)
        if blocking.groups > 1:
            x = self._separate_groups(x, blocking, own)
        if not (blocking.tiles_matrices or origin == _NCHW):
            x = self._reorder(x, _NCHW, origin)
        return self.reshape(x, shape)

    # In a square of side n, the diagonal is every (n + 1)th cell. So a column that is
    # padded to n + 1 cells a row, and then read in rows of n, lies on the diagonal.

    def _onto_diagonals(self, x: _T, side: int, cell: int) -> _T:
        """Makes a square of each `side` cells, where a cell is so many elements."""
        count = math.prod(x.shape) // (side * cell)
        x = self.reshape(x, (count, side, cell))
        x = self.resize(x, (count, side, (side + 1) * cell))
        x = self.reshape(x, (count, side + 1, side * cell))
        return self.resize(x, (count, side, side * cell))

    def _diagonals(self, x: _T, side: int, cell: int) -> _T:
        """The inverse of `_onto_diagonals`."""
        count = math.prod(x.shape) // (side * side * cell)
        x = self.reshape(x, (count, side, side * cell))
        x = self.resize(x, (count, side + 1, side * cell))
        x = self.reshape(x, (count, side, (side + 1) * cell))
        return self.resize(x, (count, side, cell))

    # FRACTAL_Z stores the filter of a grouped convolution as a few larger filters, each
    # with several groups along its diagonal and zeros elsewhere.

    def _merge_groups(self, x: _T, blocking: Blocking) -> _T:
        (n, c, h, w), shape = x.shape, _merged_shape(blocking, x.shape)
        side, rows = blocking.merged_groups(n, c), n // blocking.groups
        x = self.resize(x, (shape[0] * side * rows, c, h, w))
        x = self._onto_diagonals(x, side, rows * c * h * w)
        x = self.reshape(x, (shape[0] * side, side, rows, c * h * w))
        return self.reshape(self.transpose(x, (0, 2, 1, 3)), shape)

    def _separate_groups(self, x: _T, blocking: Blocking, shape: Dims) -> _T:
        (n, c, h, w), filters = shape, x.shape[0]
        side, rows = blocking.merged_groups(n, c), n // blocking.groups
        x = self.reshape(x, (filters * side, rows, side, c * h * w))
        x = self._diagonals(self.transpose(x, (0, 2, 1, 3)), side, rows * c * h * w)
        return self.resize(self.reshape(x, (filters * side * rows, c, h, w)), shape)


def _merged_shape(blocking: Blocking, shape: Dims) -> Dims:
    n, c, h, w = shape
    merged = blocking.merged_groups(n, c)
    filters = math.ceil(blocking.groups / merged)
    return filters, merged * n // blocking.groups, merged * c, h, w


@lru_cache(maxsize=1024)
def _tiling(blocking: Blocking, shape: Dims) -> tuple[Dims, Dims, Dims]:
    """The padded shape, the parts that it is cut into, and their order as stored."""
    rows, c0 = blocking.rows, blocking.c0
    # The block size of the last few axes, and the order of their parts. The axes in
    # front of them stay as they are.
    blocks, order = {
        "NC1HWC0": ((0, c0, 0, 0), (0, 1, 3, 4, 2)),
        "C1HWNCoC0": ((0, c0, 0, 0), (1, 3, 4, 0, 2)),
        "FRACTAL_Z": ((rows, c0, 0, 0), (2, 4, 5, 0, 1, 3)),
        "FRACTAL_ZZ": ((rows, c0), (0, 2, 1, 3)),
        "FRACTAL_NZ": ((rows, c0), (2, 0, 1, 3)),
    }[blocking.name]
    front = len(shape) - len(blocks)
    cuts = [
        (math.ceil(size / block), block) if block else (size,)
        for size, block in zip(shape, (0,) * front + blocks, strict=True)
    ]
    order = *range(front), *(front + axis for axis in order)
    return tuple(map(math.prod, cuts)), tuple(chain(*cuts)), order


def _resize(x: Array, shape: Dims) -> Array:
    if (kept := x[*map(slice, shape)]).shape == shape:
        return kept
    result = np.zeros(shape, x.dtype)
    result[*map(slice, kept.shape)] = kept
    return result


def _reshape(x: Array, shape: Dims) -> Array:
    """Merging axes may take a copy, and `compact` makes one that weights can keep."""
    return (compact(x) if len(shape) < x.ndim else x).reshape(shape)


ARRAYS = Layouts[Array](_reshape, np.transpose, _resize)
to_origin, to_stored = ARRAYS.to_origin, ARRAYS.to_stored
