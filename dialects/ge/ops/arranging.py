"""Ops that join, pad, repeat and reorder tensors."""

from collections.abc import Sequence
from typing import Any

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import IndexInput, Input, Ints, Output
from xdsl_ge.dialects.ge.layout import Format
from xdsl_ge.dialects.ge.ops.blocked import data_ports, on_images, on_whole_blocks
from xdsl_ge.dialects.ge.ops.compute import Compute, Movement
from xdsl_ge.dialects.ge.ops.slicing import one_per_axis
from xdsl_ge.dialects.ge.signature import OpError
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo, require, show


class Concatenation(Movement, abstract=True):
    """Joins tensors along an axis, in which alone they may differ."""

    y: Output
    N: int = 1

    def infer_shape(self, *inputs: Any) -> Dims:
        named = dict(zip(self.signature.inputs.names, inputs, strict=True))
        x: list[TensorInfo] = named["x"]
        given = (named.get("concat_dim") or self.as_input("concat_dim")).partial_item
        require(x, "it needs at least one input")
        rank = next((each for each in x if each.shape is not None), x[0]).rank
        shapes = [each.dims_of_rank(rank, "each input") for each in x]
        if given is None:
            return ti.dynamic_dims(rank)
        axis = ti.axis_of(given, rank)
        result = ti.with_size(shapes[0], axis, DYNAMIC)
        for shape in dict.fromkeys(shapes[1:]):
            if not ti.may_be_equal(result, shape):
                raise OpError(
                    f"the shapes {show(shapes[0])} and {show(shape)} "
                    f"differ in more than axis {axis}"
                )
            result = ti.with_size(tuple(map(max, result, shape)), axis, DYNAMIC)
        return ti.with_size(result, axis, ti.total([shape[axis] for shape in shapes]))

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        rule = on_whole_blocks if offer.aligned_concat else on_images
        return rule(self, offer, data_ports(self))


class ConcatV2(Concatenation):
    """Joins tensors along an axis."""

    x: list[Input]
    concat_dim: IndexInput


class Concat(Concatenation):
    """ConcatV2, with the axis as its first input."""

    concat_dim: IndexInput
    x: list[Input]


class ConcatD(Concatenation):
    """ConcatV2, with the axis as an attribute."""

    x: list[Input]
    concat_dim: int


class ConcatV2D(Concatenation):
    """ConcatD, under the name that GE gives to a compiled ConcatV2."""

    x: list[Input]
    concat_dim: int


class Pack(Movement):
    """Stacks tensors of one shape along a new axis."""

    x: list[Input]
    y: Output
    axis: int = 0
    N: int = 1

    def infer_shape(self, x: list[TensorInfo]) -> Dims:
        shape = ti.known_shape(x)
        axis = ti.axis_of(self.axis, len(shape) + 1)
        return (*shape[:axis], len(x), *shape[axis:])


class Padding(Compute, abstract=True):
    """Adds elements before and after each axis, as many as a row of `paddings` says."""

    x: Input
    paddings: IndexInput
    y: Output

    def pairs(self, amounts: Any) -> list[tuple[Any, Any]]:
        """The amounts before and after each axis, from the elements of `paddings`."""
        return list(zip(amounts[::2], amounts[1::2], strict=True))

    @staticmethod
    def kept(shape: Dims, pairs: Sequence[tuple[int, int]]) -> list[slice]:
        """What negative amounts leave of each axis."""
        return [
            slice(max(-before, 0), max(size + min(after, 0), 0))
            for size, (before, after) in zip(shape, pairs, strict=True)
        ]

    def numpy_mode(self, shape: Dims, pairs: Sequence[tuple[int, int]]) -> Any:
        """What is added to a tensor of this shape, by its name in `numpy.pad`."""
        return "constant"

    def infer_shape(self, x: TensorInfo, paddings: TensorInfo, *_: Any) -> Dims:
        table = paddings.dims_of_rank(2, "paddings")
        tells_rank = x.shape is None and table[0] >= 0
        shape = ti.dynamic_dims(table[0]) if tells_rank else x.dims
        problem = f"paddings has the shape {show(table)}, not [{len(shape)}, 2]"
        require(ti.may_be_equal(table, [len(shape), 2]), problem)
        given = paddings.elements or ()
        require(all(n is None or n >= 0 for n in given), "a padding is negative")
        return self.padded_shape(shape, paddings)

    def padded_shape(self, shape: Dims, paddings: TensorInfo) -> Dims:
        if paddings.elements is None:
            return ti.dynamic_dims(len(shape))
        result: list[int] = []
        for size, pair in zip(shape, self.pairs(paddings.elements), strict=True):
            is_known = size != DYNAMIC and None not in pair
            require(not is_known or size + sum(pair) >= 0, f"{size} cannot lose {pair}")
            result.append(size + sum(pair) if is_known else DYNAMIC)
        return tuple(result)


class Pad(Padding):
    """Pads with zeros."""


class PadV2(Padding):
    """Pads with a scalar."""

    x: Input
    paddings: IndexInput
    constant_values: Input

    moves_elements = True


class MirrorPad(Padding):
    """Pads with a mirror image, which repeats the edge if `mode` is SYMMETRIC."""

    mode: str

    moves_elements = True

    def numpy_mode(self, shape: Dims, pairs: Sequence[tuple[int, int]]) -> Any:
        mode = self.mode
        ti.implemented(mode in ("REFLECT", "SYMMETRIC"), f"mode {mode!r}")
        for size, most in zip(shape, map(max, pairs), strict=True):
            fits = most <= size - (mode == "REFLECT")
            require(fits, f"{mode} cannot pad a dimension of {size} by {most}")
        return mode.lower()


class PadV3(Padding):
    """
    Pads each axis, or cuts it where the amount is negative. `paddings` holds the two
    amounts of each axis in turn, or else first all those before and then all after.
    """

    x: Input
    paddings: IndexInput
    constant_values: Input | None
    mode: str = "constant"
    paddings_contiguous: bool = True

    def pairs(self, amounts: Any) -> list[tuple[Any, Any]]:
        if self.paddings_contiguous:
            return super().pairs(amounts)
        half = len(amounts) // 2
        return list(zip(amounts[:half], amounts[half:], strict=True))

    def numpy_mode(self, shape: Dims, pairs: Sequence[tuple[int, int]]) -> Any:
        known = "constant", "reflect", "symmetric", "edge", "circular"
        ti.implemented((mode := self.mode) in known, f"mode {mode!r}")
        return "wrap" if mode == "circular" else mode

    def infer_shape(self, x: TensorInfo, paddings: TensorInfo, *_: Any) -> Dims:
        shape = x.dims if paddings.size < 0 else x.dims_of_rank(paddings.size // 2, "x")
        what = "the paddings' count and twice the rank"
        ti.same_size(paddings.size, 2 * len(shape), what)
        return self.padded_shape(shape, paddings)


class ReverseV2(Movement):
    """Reverses the order of the elements along some axes."""

    x: Input
    axis: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, axis: TensorInfo) -> Dims:
        if axis.is_constant:
            ti.axes_of(axis.ints, x.rank)
        return x.dims


class Tile(Movement):
    """Repeats the whole of `x`, so many times along each axis."""

    x: Input
    multiples: IndexInput
    y: Output

    def infer_shape(self, x: TensorInfo, multiples: TensorInfo) -> Dims:
        if multiples.size == DYNAMIC:
            return ti.dynamic_dims(x.rank)
        given = multiples.partial_ints
        require(all(n is None or n >= 0 for n in given), "a multiple is negative")
        shape = one_per_axis(x, given, "multiples")
        return tuple(map(ti.product, zip(shape, multiples.as_shape(), strict=True)))


class Transposition(Movement, abstract=True):
    """Reorders the axes: axis i of the result is axis `perm[i]` of `x`."""

    y: Output

    def _order(self, x: TensorInfo, perm: TensorInfo | None) -> Ints | None:
        if not (perm := perm or self.as_input("perm")).is_constant:
            return None
        return ti.axes_of(perm.ints, len(one_per_axis(x, perm.ints, "perm")))

    def infer_shape(self, x: TensorInfo, perm: TensorInfo | None = None) -> Dims:
        if (order := self._order(x, perm)) is not None:
            shape = x.dims_of_rank(len(order), "x")
            return tuple(shape[axis] for axis in order)
        if x.shape is None and perm is not None:
            return ti.dynamic_dims(len(perm.partial_ints))
        return ti.dynamic_dims(x.rank)

    def infer_format(self, x: TensorInfo, perm: TensorInfo | None = None) -> str:
        """The axes keep their names, if GE has a format for the new order."""
        order, names = self._order(x, perm), Format(x.format).axes
        if order is None or len(order) != len(names):
            return "ND"
        permuted = "".join(names[axis] for axis in order)
        return permuted if Format(permuted).axes else "ND"


class Transpose(Transposition):
    """Reorders the axes: axis i of the result is axis `perm[i]` of `x`."""

    x: Input
    perm: IndexInput


class TransposeD(Transposition):
    """Transpose, with the order as an attribute."""

    x: Input
    perm: Ints


class ReverseSequence(Movement):
    """Reverses the first `seq_lengths[i]` steps of each sequence `i` in a batch."""

    x: Input
    seq_lengths: IndexInput
    y: Output
    seq_dim: int
    batch_dim: int = 0

    def infer_shape(self, x: TensorInfo, seq_lengths: TensorInfo) -> Dims:
        _, batch = ti.axes_of([self.seq_dim, self.batch_dim], x.rank)
        (count,) = seq_lengths.dims_of_rank(1, "seq_lengths")
        ti.same_size(x.dims[batch], count, "the numbers of sequences and of lengths")
        return x.dims
