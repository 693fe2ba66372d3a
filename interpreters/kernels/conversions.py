"""Ops that change how a tensor is stored."""

from functools import partial

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type, numpy_type, read_as
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.dialects.ge.tensor_info import Dims, require, show
from xdsl_ge.interpreters import layouts
from xdsl_ge.interpreters.kernels import element_types as dtypes
from xdsl_ge.interpreters.kernels.checks import reserve
from xdsl_ge.interpreters.kernels.definition import in_chunks, kernel
from xdsl_ge.interpreters.kernels.element_types import widened
from xdsl_ge.interpreters.kernels.float16 import converted


@kernel(ge.Cast, dtypes.ANY)
def cast(x: Array, *, dst_type: ge.DataType) -> Array:
    reserve(x.shape, numpy_type(dst_type))
    if ge_type(x.dtype) is dst_type:
        return x
    return in_chunks(partial(_convert, dst_type), [x])(x)


def _convert(target: ge.DataType, x: Array) -> Array:
    source = ge_type(x.dtype)
    if source not in dtypes.NUMBERS | dtypes.BOOL:
        x = x.astype(np.float32)
    if target in dtypes.BOOL:
        return x != 0
    if source in dtypes.COMPLEX and target not in dtypes.COMPLEX:
        x = np.real(x)
    if target in dtypes.INTEGERS and source not in dtypes.INTEGERS | dtypes.BOOL:
        return truncated(widened(x), target)
    if target in dtypes.HALVES or target not in dtypes.NUMBERS:
        # TensorFlow reaches the narrow types by way of float32, and so rounds twice.
        x = x.astype(np.float32, copy=False)
    return converted(x, numpy_type(target))


def truncated(x: Array, target: ge.DataType) -> Array:
    """
    C++ leaves a float out of range undefined, and numpy leaves it to the host. On any
    host we do as x86 does: it becomes the lowest int32 or int64, which then wraps.
    """
    dtype = numpy_type(target)
    wide = np.dtype(np.int32 if np.can_cast(dtype, np.int32) else np.int64)
    lowest = np.iinfo(wide).min
    result = x.astype(wide)
    if lowest < x.min(initial=0) and x.max(initial=0) < -float(lowest):
        return result.astype(dtype, copy=False)
    result = np.where(np.abs(x) < -float(lowest), result, lowest).astype(dtype)
    if target is ge.DataType.UINT64:
        return np.where((x >= 0) & (x < 2.0**64), x.astype(dtype), result)
    return result


@kernel(ge.Bitcast, dtypes.NUMBERS | dtypes.BOOL, ignores="keep_dim")
def bitcast(x: Array, *, type: ge.DataType, result_shape: Dims) -> Array:
    require(type in dtypes.NUMBERS, f"bits cannot be cast to {type}")
    return read_as(x, ge.Descriptor.plain(type, result_shape))


@kernel(ge.TransData, dtypes.ANY, ignores="*")
def trans_data(x: Array, *, node: ge.TransData) -> Array:
    """The one kernel that is given its input as stored."""
    result = layouts.ARRAYS.trans_data(x, node, partial(reserve, dtype=x.dtype))
    if not fits(result.shape, (wanted := node.output_desc(0)).shape):
        shape = show(result.shape)
        raise ge.OpError(f"it gives the shape {shape}, but its output is {wanted}")
    return result


@kernel(ge.FakeQuantWithMinMaxArgs, dtypes.FLOATS, widens=True)
@kernel(ge.FakeQuantWithMinMaxVars, dtypes.FLOATS, widens=True)
@kernel(ge.FakeQuantWithMinMaxVarsPerChannel, dtypes.FLOATS, widens=True)
def fake_quant(
    x: Array, min: Array, max: Array, *, num_bits: int, narrow_range: bool
) -> Array:
    low, high = np.asarray(min, x.dtype), np.asarray(max, x.dtype)
    require(2 <= num_bits <= 16, "num_bits must be from 2 to 16")
    require({low.shape, high.shape} <= {(), x.shape[-1:]}, "min or max does not fit x")
    first, last = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (last - first)
    zero = np.floor(np.clip(first - low / step, first, last) + 0.5)
    start, end = (first - zero) * step, (last - zero) * step
    levels = np.floor((np.clip(x, start, end) - start) * (1 / step) + 0.5)
    # An untrained range of 0 to 0 gives zeros.
    return np.where(step == 0, np.zeros((), x.dtype), levels * step + start)
