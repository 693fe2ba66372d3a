"""Ops that join, pad, repeat and reorder tensors."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import scalar
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints


@kernel(ge.ConcatV2, ANY)
def concat_v2(x: list[Array], concat_dim: int) -> Array:
    return np.concatenate(x, concat_dim)


@kernel(ge.Concat, ANY)
def concat(concat_dim: int, x: list[Array]) -> Array:
    return np.concatenate(x, concat_dim)


@kernel(ge.ConcatD, ANY)
@kernel(ge.ConcatV2D, ANY)
def concat_d(x: list[Array], *, concat_dim: int) -> Array:
    return np.concatenate(x, concat_dim)


@kernel(ge.Pack, ANY)
def pack(x: list[Array], *, axis: int) -> Array:
    return np.stack(x, axis)


@kernel(ge.Pad, ANY)
def pad(x: Array, paddings: Indices, *, result_shape: Dims) -> Array:
    return pad_v2(x, paddings, np.zeros((), x.dtype), result_shape=result_shape)


@kernel(ge.PadV2, ANY)
def pad_v2(
    x: Array, paddings: Indices, constant_values: Array, *, result_shape: Dims
) -> Array:
    result = np.full(result_shape, scalar(constant_values, "constant_values"))
    starts = zip(paddings[:, 0].tolist(), x.shape, strict=True)
    result[tuple(slice(start, start + size) for start, size in starts)] = x
    return result


@kernel(ge.MirrorPad, ANY)
def mirror_pad(x: Array, paddings: Indices, *, mode: str, result_shape: Dims) -> Array:
    require(mode in ("REFLECT", "SYMMETRIC"), f"mode {mode!r} is not implemented")
    reflects = mode == "REFLECT"
    for size, pair in zip(x.shape, paddings.tolist(), strict=True):
        require(
            max(pair) <= size - reflects,
            f"{mode} cannot pad a dimension of {size} by {max(pair)}",
        )
    if result_shape == x.shape or not x.size:
        return x.reshape(result_shape)
    return np.pad(x, paddings.tolist(), "reflect" if reflects else "symmetric")


@kernel(ge.ReverseV2, ANY)
def reverse(x: Array, axis: Ints) -> Array:
    return np.flip(x, axis)


@kernel(ge.Tile, ANY)
def tile(x: Array, multiples: Ints, *, result_shape: Dims) -> Array:
    if 0 in result_shape:
        # numpy would repeat the other axes first, however large that gets.
        return np.zeros(result_shape, x.dtype)
    return np.tile(x, multiples)


@kernel(ge.Transpose, ANY)
def transpose(x: Array, perm: Ints) -> Array:
    return x.transpose(perm)


@kernel(ge.TransposeD, ANY)
def transpose_d(x: Array, *, perm: Ints) -> Array:
    return x.transpose(perm)
