"""Ops that make a tensor from a shape."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.BroadcastTo, ge.Expand, ge.EnsureShape)
def expand(x: Tensor, *, result_shape: Dims) -> Tensor:
    return tn.broadcast_to(x, result_shape)


@lowers(ge.Fill, reads="value")
def fill(value: Tensor, *, result_shape: Dims) -> Tensor:
    return tn.broadcast_to(tn.only_element(value, "value"), result_shape)


@lowers(ge.Range, reads="start delta")
def range_of(start: Tensor, delta: Tensor, *, result_shape: Dims) -> Tensor:
    steps = tn.converted(tn.positions(result_shape)[0], start.dtype)
    return steps * tn.only_element(delta, "delta") + tn.only_element(start, "start")
