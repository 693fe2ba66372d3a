"""How a tensor's bytes are read: in another type or shape, or through a format."""

from dataclasses import replace

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.edge_shapes import shape_as_read
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.interpreters.kernels.element_types import BOOL, UNSIGNED
from xdsl_ge.interpreters.layouts import Layouts
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.tensors import Tensor

_UNSIGNED = {dtype.bits: dtype for dtype in UNSIGNED}


def bitcast(x: Tensor, dtype: ge.DataType, shape: Dims) -> Tensor:
    """The same bytes in another type and shape. The lowest byte comes first."""
    if dtype is x.dtype:
        return tn.reshape(x, shape)
    tn.element_type(dtype)  # It refuses the types that are not implemented.
    old, new = x.dtype.bits or 0, dtype.bits or 0
    bits = (tn.converted if x.dtype in BOOL else tn.reinterpreted)(x, _UNSIGNED[old])
    if old != new:
        wide, count = _UNSIGNED[max(old, new)], max(old, new) // min(old, new)
        shifts = tn.converted(tn.positions((count,))[0], wide) * min(old, new)
        if old > new:
            bits = tn.converted(tn.reshape(bits, (x.size, 1)) >> shifts, _UNSIGNED[new])
        else:
            parts = tn.converted(tn.reshape(bits, (x.size // count, count)), wide)
            bits = tn.total(parts << shifts, [1])
    from_bits = tn.converted if dtype in BOOL else tn.reinterpreted
    return tn.reshape(from_bits(bits, dtype), shape)


def read_as(x: Tensor, desc: ge.Descriptor) -> Tensor:
    """The tensor as a port with this descriptor has it: an edge may reshape."""
    try:
        shape = shape_as_read(x.dtype, x.shape, desc)
    except ValueError as error:
        raise ge.OpError(str(error)) from error
    if (x.dtype, x.shape) == (desc.dtype, shape):
        return x
    elements = x.elements if x.dtype is desc.dtype else None
    return replace(bitcast(x, desc.dtype, shape), elements=elements)


def _resize(x: Tensor, shape: Dims) -> Tensor:
    return tn.pad(x, [(0, new - old) for old, new in zip(x.shape, shape, strict=True)])


TENSORS = Layouts[Tensor](tn.reshape, tn.transpose, _resize)
