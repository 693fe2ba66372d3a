"""Ops that join, pad, repeat and reorder tensors."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.checks import in_range, scalar
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints


@kernel((ge.Concat, ge.ConcatV2), ANY, reads="x concat_dim")
@kernel((ge.ConcatD, ge.ConcatV2D), ANY)
def concat(x: list[Array], concat_dim: int) -> Array:
    return np.concatenate(x, concat_dim)


@kernel(ge.Pack, ANY)
def pack(x: list[Array], *, axis: int) -> Array:
    return np.stack(x, axis)


@kernel((ge.Pad, ge.PadV2, ge.PadV3, ge.MirrorPad), ANY, ignores="*")
def pad(
    x: Array,
    paddings: Indices,
    value: Array | None = None,
    *,
    node: ge.Padding,
    result_shape: Dims,
) -> Array:
    """What is cut goes first, so the other modes repeat only what is left."""
    pairs = node.pairs(paddings.ravel().tolist())
    mode = node.numpy_mode(x.shape, pairs)
    if (x := x[*node.kept(x.shape, pairs), ...]).shape == result_shape:
        return x
    widths = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode != "constant" and 0 not in result_shape:
        require(x.size, f"mode {mode!r} has no elements to repeat")
        return np.pad(x, widths, mode)
    result = np.zeros(result_shape, x.dtype)
    if value is not None:
        result[...] = scalar(value, "constant_values")
    if x.size:
        places = zip(x.shape, widths, strict=True)
        result[*(slice(start, start + size) for size, (start, _) in places)] = x
    return result


@kernel(ge.ReverseV2, ANY)
def reverse(x: Array, axis: Ints) -> Array:
    return np.flip(x, axis)


@kernel(ge.Tile, ANY)
def tile(x: Array, multiples: Ints, *, result_shape: Dims) -> Array:
    if 0 in result_shape:
        # numpy would repeat the other axes first, however large that gets.
        return np.zeros(result_shape, x.dtype)
    return np.tile(x, multiples)


@kernel((ge.Transpose, ge.TransposeD), ANY)
def transpose(x: Array, perm: Ints) -> Array:
    return x.transpose(perm)


@kernel(ge.ReverseSequence, ANY)
def reverse_sequence(
    x: Array, seq_lengths: Indices, *, seq_dim: int, batch_dim: int
) -> Array:
    count = int(x.shape[seq_dim])
    in_range(seq_lengths, count + 1)
    steps, lengths = np.arange(count), seq_lengths.astype(np.int64)[:, None]
    sources = np.where(steps < lengths, lengths - 1 - steps, steps)
    batches = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    result = batches[np.arange(len(lengths))[:, None], sources]
    return np.moveaxis(result, (0, 1), (batch_dim, seq_dim))
