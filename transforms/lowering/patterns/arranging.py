"""Ops that repeat, reorder, join and pad tensors."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.kernels.parameters import Ints
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.Tile)
def tile(x: Tensor, *, result_shape: Dims) -> Tensor:
    pairs = list(zip(result_shape, x.shape, strict=True))
    spread = tn.reshape(x, [n for size in x.shape for n in (1, size)])
    copies = tuple(n for whole, size in pairs for n in (whole // size, size))
    return tn.reshape(tn.broadcast_to(spread, copies), result_shape)


@lowers(ge.Transpose, ge.TransposeD)
def permute(x: Tensor, perm: Ints) -> Tensor:
    return tn.transpose(x, perm)


@lowers(ge.ReverseV2)
def reverse(x: Tensor, axis: Ints) -> Tensor:
    return tn.sliced(x, dict.fromkeys(axis, slice(None, None, -1)))


@lowers(ge.Concat, ge.ConcatV2, reads="x concat_dim")
@lowers(ge.ConcatD, ge.ConcatV2D)
def concat(x: list[Tensor], concat_dim: int) -> Tensor:
    return tn.concatenate(x, concat_dim)


@lowers(ge.Pack)
def pack_slices(x: list[Tensor], *, axis: int) -> Tensor:
    return tn.stack(x, axis)


@lowers(ge.Pad, ge.PadV2, ge.PadV3, ge.MirrorPad)
def pad(
    x: Tensor, paddings: Ints, value: Tensor | None = None, *, node: ge.Padding
) -> Tensor:
    pairs = node.pairs(paddings)
    if (mode := node.numpy_mode(x.shape, pairs)) == "constant":
        filler = tn.only_element(value, "constant_values") if value else 0
        return tn.pad(x, pairs, filler)
    x = tn.cut(x, pairs)
    require(x.size, f"mode {mode!r} has no elements to repeat")
    for axis, pair in enumerate(pairs):
        if max(pair) > 0:
            picks = np.pad(np.arange(x.shape[axis]), np.maximum(pair, 0), mode)
            x = tn.take(x, axis, picks)
    return x


@lowers(ge.ReverseSequence)
def reverse_sequence(
    x: Tensor, seq_lengths: Tensor, *, seq_dim: int, batch_dim: int
) -> Tensor:
    lengths = tn.converted(tn.along(seq_lengths, batch_dim, x.rank), ge.DataType.INT64)
    lengths, places = tn.clip(lengths, 0, x.shape[seq_dim]), tn.positions(x.shape)
    step = places[seq_dim]
    places[seq_dim] = tn.where(step < lengths, lengths - step - 1, step)
    return tn.elements_at(x, places)
