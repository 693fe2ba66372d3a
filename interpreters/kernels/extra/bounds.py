"""Ops that move a tensor's bounds along some axes: they cut, pad or turn it round."""

from typing import Any

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.interpreters.arrays import Array
from xdsl_ge.interpreters.kernels.checks import in_range, scalar
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Indices, Ints

_NUMPY_MODES: dict[str, Any] = {
    "reflect": "reflect",
    "symmetric": "symmetric",
    "edge": "edge",
    "circular": "wrap",
}


@kernel(ge.StridedSliceV2, ANY)
def strided_slice(
    x: Array, begin: Ints, end: Ints, axes: Ints | None, strides: Ints | None
) -> Array:
    index = [slice(None)] * x.ndim
    for i, axis in enumerate(range(len(begin)) if axes is None else axes):
        index[axis] = slice(begin[i], end[i], strides[i] if strides else 1)
    return x[(*index, ...)]


@kernel(ge.PadV3, ANY, ignores="paddings_contiguous")
def pad(
    x: Array,
    paddings: Indices,
    constant_values: Array | None,
    *,
    node: ge.PadV3,
    mode: str,
    result_shape: Dims,
) -> Array:
    """What is cut goes first, so the other modes repeat only what is left."""
    require(mode in ("constant", *_NUMPY_MODES), f"mode {mode!r} is not implemented")
    pairs = node.pairs(paddings.ravel().tolist())
    kept = (
        slice(max(-before, 0), max(size + min(after, 0), 0))
        for size, (before, after) in zip(x.shape, pairs, strict=True)
    )
    x = x[(*kept, ...)]
    widths = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if x.shape == result_shape:
        return x
    if mode != "constant" and 0 not in result_shape:
        require(x.size, f"mode {mode!r} has no elements to repeat")
        return np.pad(x, widths, _NUMPY_MODES[mode])
    result = np.zeros(result_shape, x.dtype)
    if constant_values is not None:
        result[...] = scalar(constant_values, "constant_values")
    if x.size:
        places = zip(x.shape, widths, strict=True)
        result[tuple(slice(start, start + size) for size, (start, _) in places)] = x
    return result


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
