"""Lowers one node that computes: all that patterns share, around the pattern."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xdsl_ge.analysis.shapes.infos import agree, info_of, meet
from xdsl_ge.analysis.shapes.rules import apply_rule
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.dialects.ge.tensor_info import require, show
from xdsl_ge.interpreters.kernels.binding import BoundKernel
from xdsl_ge.interpreters.kernels.definition import KERNELS
from xdsl_ge.interpreters.kernels.element_types import FLOATS
from xdsl_ge.interpreters.kernels.formats import needs_unpacking
from xdsl_ge.interpreters.kernels.parameters import read_inputs
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.layouts import TENSORS
from xdsl_ge.transforms.lowering.patterns.definition import PATTERNS
from xdsl_ge.transforms.lowering.tensors import Tensor
from xdsl_ge.transforms.ops.infer_shapes import evaluate

# Shapes are known here, so ops on them become constants and need no pattern.
_ON_SHAPES = ge.ShapeQuery, ge.BroadcastArgs, ge.BroadcastGradientArgs, ge.ConcatOffset


class AlwaysFails(ge.OpError):
    """The node's inputs do not fit it, so `ge-run` would fail on reaching it."""


class DynamicShape(ge.OpError):
    """The shape of a result depends on values."""


def has_pattern(node: ge.Node) -> bool:
    return node.definition in PATTERNS or node.acts_as(*_ON_SHAPES)


def lower_node(node: ge.Node, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    """From the inputs as the node stores them to its outputs as it does."""
    bound = BoundKernel(KERNELS[node.definition], node.unwrapped)
    _check_types(bound, inputs)
    if not needs_unpacking(bound):
        return _compute(bound, inputs)
    given = zip(inputs, bound.input_descs, strict=True)
    plain = [x and TENSORS.to_origin(x, desc) for x, desc in given]
    results = list(map(TENSORS.to_stored, _compute(bound, plain), bound.output_descs))
    for y, desc in zip(results, bound.output_descs, strict=True):
        require(fits(y.shape, desc.shape), f"it gives {show(y.shape)}, not {desc}")
    return results


def _check_types(bound: BoundKernel, inputs: Sequence[Tensor | None]) -> None:
    for desc in bound.output_descs:
        tn.element_type(desc.dtype)  # It refuses the types that are not implemented.
    samples = [x and np.zeros((), numpy_type(x.dtype)) for x in inputs]
    groups = bound.node.signature.inputs.group(samples)
    read_inputs(bound.node, bound.kernel.inputs, bound.kernel.types, groups)


def _compute(bound: BoundKernel, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    wanted = _expected_results(bound, inputs)
    if all(map(_is_foregone, wanted)):
        results = [
            tn.constant(np.array(y.elements or (), numpy_type(y.dtype)).reshape(y.dims))
            for y in wanted
        ]
    else:
        require(bound.kernel.op in PATTERNS, "its inputs are not known at compile time")
        if bound.kernel.widens:
            inputs = [x and replace(tn.widened(x), elements=x.elements) for x in inputs]
        shapes = [y.dims for y in wanted]
        results = PATTERNS[bound.kernel.op].apply(bound.node, inputs, shapes)
    finished: list[Tensor] = []
    for y, info in zip(results[: len(wanted)], wanted, strict=True):
        if y.shape != info.dims:
            raise ge.OpError(f"it gives {show(y.shape)}, not {show(info.dims)}")
        y = tn.converted(y, info.dtype)
        # Each node gets ops of its own, which have its location. Only a number that
        # fills a tensor is left for the readers to repeat.
        y = y.computed() if y.operands else y
        finished.append(replace(y, elements=info.elements))
    return finished


def _is_foregone(result: ge.TensorInfo) -> bool:
    """Whether it is empty, or integers that are known, as in arithmetic on shapes."""
    return not result.size or (result.is_constant and result.dtype not in FLOATS)


def _expected_results(
    bound: BoundKernel, inputs: Sequence[Tensor | None]
) -> list[ge.TensorInfo]:
    node, descs = bound.node, bound.output_descs
    if isinstance(node, ge.TransData):
        found = [ge.TensorInfo(desc.dtype, desc.shape) for desc in descs]
    else:
        infos = [
            x and ge.TensorInfo(x.dtype, x.shape, info_of(desc).format, x.elements)
            for x, desc in zip(inputs, bound.input_descs, strict=True)
        ]
        try:
            found = apply_rule(node, infos, evaluate).outputs
        except ge.OpError as error:
            raise AlwaysFails(str(error)) from error
    for port, (info, desc) in enumerate(zip(found, descs, strict=True)):
        if info.dtype is not desc.dtype:
            raise ge.OpError(f"output {port} is {info.dtype}, not {desc.dtype}")
        if not _is_static(info) and agree(info, info_of(desc)):
            found[port] = meet(info, info_of(desc))
    if not all(map(_is_static, found)):
        raise DynamicShape
    return found


def _is_static(info: ge.TensorInfo) -> bool:
    return info.shape is not None and min(info.shape, default=0) >= 0
