"""
GE's tensor layouts, as array operations.

A plain format orders the axes N, C, H and W. A blocked one pads some of them with zeros
and cuts them into blocks. All functions raise ValueError for what does not fit.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.interpreters.arrays import Array, compact

Shape = tuple[int, ...]

PLAIN_ORDERS = ("NCHW", "NHWC", "HWCN", "CHWN")


def _permutation(rank: int, source: str, target: str) -> list[int]:
    for order in (source, target):
        if order not in PLAIN_ORDERS:
            raise ValueError(f"{quote(order)} is no order of the axes N, C, H and W")
    if rank != 4:
        raise ValueError(f"{source} needs 4 dimensions, not {rank}")
    return [source.index(axis) for axis in target]


def reorder(x: Array, source: str, target: str) -> Array:
    """From one plain order to another."""
    return x.transpose(_permutation(x.ndim, source, target))


def _blocks(size: int, block: int) -> int:
    return -(-size // block)


def _padded(x: Array, shape: Shape) -> Array:
    if x.shape == shape:
        return x
    padded = np.zeros(shape, x.dtype)
    padded[tuple(map(slice, x.shape))] = x
    return padded


def _cropped(x: Array, shape: Shape) -> Array:
    return x[tuple(map(slice, shape))]


@dataclass(frozen=True)
class BlockedLayout(ABC):
    """A blocked format with its block sizes. `order` names the plain side's format."""

    c0: int
    """The size of the last stored axis."""
    rows: int = 16
    """The size of the axis before it, in the fractal formats."""
    groups: int = 1

    def stored_shape(self, shape: Shape, order: str) -> Shape:
        return self._stored_shape(self._own_shape(shape, order))

    def pack(self, x: Array, order: str) -> Array:
        stored = self.stored_shape(x.shape, order)
        if not x.size:
            return np.zeros(stored, x.dtype)
        return compact(self._pack(self._to_own(x, order), stored)).reshape(stored)

    def unpack(self, x: Array, shape: Shape, order: str) -> Array:
        """The tensor of this shape that `x` stores."""
        if x.shape != (stored := self.stored_shape(shape, order)):
            raise ValueError(
                f"{order} {list(shape)} is stored as {list(stored)}, "
                f"not as {list(x.shape)}"
            )
        if not x.size:
            return np.zeros(shape, x.dtype)
        own = self._unpack(x, self._own_shape(shape, order))
        return self._from_own(own, order).reshape(shape)

    # Each layout is defined on a tensor in an order of its own, NCHW unless overridden.

    def _own_shape(self, shape: Shape, order: str) -> Shape:
        return tuple(shape[axis] for axis in _permutation(len(shape), order, "NCHW"))

    def _to_own(self, x: Array, order: str) -> Array:
        return reorder(x, order, "NCHW")

    def _from_own(self, x: Array, order: str) -> Array:
        return reorder(x, "NCHW", order)

    @abstractmethod
    def _stored_shape(self, shape: Shape) -> Shape: ...

    @abstractmethod
    def _pack(self, x: Array, stored: Shape) -> Array: ...

    @abstractmethod
    def _unpack(self, x: Array, shape: Shape) -> Array: ...


class ChannelBlocks(BlockedLayout):
    """NC1HWC0."""

    def _stored_shape(self, shape: Shape) -> Shape:
        n, c, h, w = shape
        return n, _blocks(c, self.c0), h, w, self.c0

    def _pack(self, x: Array, stored: Shape) -> Array:
        n, c1, h, w, c0 = stored
        blocks = _padded(x, (n, c1 * c0, h, w)).reshape(n, c1, c0, h, w)
        return blocks.transpose(0, 1, 3, 4, 2)

    def _unpack(self, x: Array, shape: Shape) -> Array:
        n, c1, h, w, c0 = x.shape
        blocks = compact(x.transpose(0, 1, 4, 2, 3))
        return _cropped(blocks.reshape(n, c1 * c0, h, w), shape)


class DiagonalBlocks(BlockedLayout):
    """C1HWNCoC0: each block of channels lies on the diagonal of a square."""

    def _stored_shape(self, shape: Shape) -> Shape:
        n, c, h, w = shape
        return _blocks(c, self.c0), h, w, n, self.c0, self.c0

    def _pack(self, x: Array, stored: Shape) -> Array:
        blocks = ChannelBlocks(self.c0).pack(x, "NCHW")
        packed, diagonal = np.zeros(stored, x.dtype), np.arange(self.c0)
        packed[..., diagonal, diagonal] = blocks.transpose(1, 2, 3, 0, 4)
        return packed

    def _unpack(self, x: Array, shape: Shape) -> Array:
        blocks = x.diagonal(axis1=4, axis2=5).transpose(3, 0, 1, 2, 4)
        return ChannelBlocks(self.c0).unpack(blocks, shape, "NCHW")


class FractalZ(BlockedLayout):
    """
    FRACTAL_Z. The groups of a convolution are merged, so many at a time that they fill
    whole blocks, into filters that hold them along their diagonal.
    """

    def _filters(self, shape: Shape) -> tuple[int, int]:
        """How many filters there are, and how many groups each holds."""
        n, c, _, _ = shape
        if n % self.groups:
            raise ValueError(f"{n} output channels do not make {self.groups} groups")
        to_fill_c = self.c0 // math.gcd(c, self.c0)
        to_fill_n = self.rows // math.gcd(n // self.groups, self.rows)
        merged = min(self.groups, math.lcm(to_fill_c, to_fill_n))
        return _blocks(self.groups, merged), merged

    def _stored_shape(self, shape: Shape) -> Shape:
        n, c, h, w = shape
        filters, merged = self._filters(shape)
        c1 = _blocks(merged * c, self.c0)
        n1 = _blocks(merged * n // self.groups, self.rows)
        return filters * c1 * h * w, n1, self.rows, self.c0

    def _places(self, shape: Shape) -> tuple[Array, Array, Array]:
        """The filter, row and column of each output and input channel."""
        n, c, _, _ = shape
        per_group = n // self.groups
        output = np.arange(n)[:, None]
        filter, row = np.divmod(output, self._filters(shape)[1] * per_group)
        return filter, row, row // per_group * c + np.arange(c)

    def _pack(self, x: Array, stored: Shape) -> Array:
        _, c, h, w = x.shape
        filters, merged = self._filters(x.shape)
        height, c1 = stored[1] * self.rows, _blocks(merged * c, self.c0)
        if self.groups == 1:
            whole = _padded(x, (height, c1 * self.c0, h, w))
        else:
            whole = np.zeros((filters, height, c1 * self.c0, h, w), x.dtype)
            whole[self._places(x.shape)] = x
        blocks = whole.reshape(filters, height, c1, self.c0, h, w)
        return blocks.transpose(0, 2, 4, 5, 1, 3)

    def _unpack(self, x: Array, shape: Shape) -> Array:
        _, _, h, w = shape
        filters, height = self._filters(shape)[0], x.shape[1] * self.rows
        blocks = x.reshape(filters, -1, h, w, height, self.c0)
        whole = compact(blocks.transpose(0, 4, 1, 5, 2, 3))
        whole = whole.reshape(filters, height, -1, h, w)
        if self.groups == 1:
            return _cropped(whole[0], shape)
        return whole[self._places(shape)]


class _MatrixBlocks(BlockedLayout, ABC):
    """Tiles the last two axes, whatever they are called. A vector is one row."""

    def _own_shape(self, shape: Shape, order: str) -> Shape:
        if not shape:
            raise ValueError("a scalar cannot be cut into blocks")
        return shape if len(shape) > 1 else (1, *shape)

    def _to_own(self, x: Array, order: str) -> Array:
        return np.atleast_2d(x)

    def _from_own(self, x: Array, order: str) -> Array:
        return x


class FractalZZ(_MatrixBlocks):
    """FRACTAL_ZZ: the tiles go row by row."""

    def _stored_shape(self, shape: Shape) -> Shape:
        *batch, h, w = shape
        return *batch, _blocks(h, self.rows), _blocks(w, self.c0), self.rows, self.c0

    def _pack(self, x: Array, stored: Shape) -> Array:
        *batch, h1, w1, h0, w0 = stored
        padded = _padded(x, (*batch, h1 * h0, w1 * w0))
        return padded.reshape(*batch, h1, h0, w1, w0).swapaxes(-3, -2)

    def _unpack(self, x: Array, shape: Shape) -> Array:
        *batch, h1, w1, h0, w0 = x.shape
        tiles = compact(x.swapaxes(-3, -2))
        return _cropped(tiles.reshape(*batch, h1 * h0, w1 * w0), shape)


class FractalNZ(FractalZZ):
    """FRACTAL_NZ: the tiles go column by column."""

    def _stored_shape(self, shape: Shape) -> Shape:
        *batch, h1, w1, h0, w0 = super()._stored_shape(shape)
        return *batch, w1, h1, h0, w0

    def _pack(self, x: Array, stored: Shape) -> Array:
        return super()._pack(x, super()._stored_shape(x.shape)).swapaxes(-4, -3)

    def _unpack(self, x: Array, shape: Shape) -> Array:
        return super()._unpack(x.swapaxes(-4, -3), shape)


BLOCKED_LAYOUTS: dict[str, type[BlockedLayout]] = {
    "NC1HWC0": ChannelBlocks,
    "C1HWNCoC0": DiagonalBlocks,
    "FRACTAL_Z": FractalZ,
    "FRACTAL_NZ": FractalNZ,
    "FRACTAL_ZZ": FractalZZ,
}
