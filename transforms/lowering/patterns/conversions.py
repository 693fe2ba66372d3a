"""Ops that change how a tensor is stored."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.layouts import TENSORS, bitcast
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.Cast)
def cast_elements(x: Tensor, *, dst_type: ge.DataType) -> Tensor:
    return tn.converted(x, dst_type)


@lowers(ge.Bitcast)
def cast_bits(x: Tensor, *, type: ge.DataType, result_shape: Dims) -> Tensor:
    return bitcast(x, type, result_shape)


@lowers(ge.TransData)
def trans_data(x: Tensor, *, node: ge.TransData) -> Tensor:
    """The one pattern that is given its input as stored."""
    return TENSORS.trans_data(x, node)
