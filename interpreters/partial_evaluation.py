"""
Computes the small tensors that shapes depend on, also where only a part is known.

It needs no rule of its own for any op. An op that only moves elements is run on their
positions, and an element-wise op is run whole, less the results of unknown elements.
"""

from collections.abc import Sequence

import numpy as np

from xdsl_ge.analysis.shapes.infos import is_small
from xdsl_ge.analysis.shapes.rules import Infos
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, ge_type, numpy_type
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.tensor_info import Element, TensorInfo
from xdsl_ge.interpreters.kernels import KernelError, has_kernel, run_kernel

_MAX_BYTES = 2**20

_Elements = tuple[Element, ...]


def evaluate_partially(
    node: ge.Node, inputs: Infos, outputs: Sequence[TensorInfo]
) -> list[_Elements] | None:
    """The elements of each output, with None for an unknown one."""
    given = [x for x in inputs if x is not None]
    can_hold = (is_small(x) and x.dtype.numpy_name for x in given)
    if not (has_kernel(node) and all(can_hold)):
        return None
    try:
        if all(x.is_constant for x in given):
            results = _run(node, [x and _array(x) for x in inputs], outputs)
            return [tuple(y.reshape(-1).tolist()) for y in results]
        if node.moves_elements:
            return _move(node, inputs, outputs)
        if isinstance(node, ge.Elementwise | ge.Cast):
            return _map(node, inputs, outputs)
    except KernelError:
        pass  # The run will say why, if the node ever runs.
    return None


def _elements(x: TensorInfo) -> _Elements:
    return x.elements or (None,) * x.size


def _array(x: TensorInfo) -> Array:
    """1 stands in for an unknown element, since no kernel refuses it."""
    values = [1 if element is None else element for element in _elements(x)]
    return np.array(values, numpy_type(x.dtype)).reshape(x.dims)


def _run(
    node: ge.Node, arrays: Sequence[Array | None], outputs: Sequence[TensorInfo]
) -> Sequence[Array]:
    """Runs a stand-in, because the node's own descriptors may not be inferred yet."""
    plain = ge.Descriptor.plain
    given = (x if x is None else plain(ge_type(x.dtype), x.shape) for x in arrays)
    sources = [desc and ge.Data("x", [], [desc]).y for desc in given]
    descs = [plain(y.dtype, y.dims) for y in outputs]
    stand_in = node.definition("y", sources, descs)
    stand_in.attributes = node.attributes
    results = run_kernel(stand_in, arrays, _MAX_BYTES)
    if [y.shape for y in results] != [y.shape for y in outputs]:
        raise KernelError("its kernel and its shape rule disagree")
    return results


def _move(
    node: ge.Node, inputs: Infos, outputs: Sequence[TensorInfo]
) -> list[_Elements] | None:
    pool: list[Element] = [None]  # An op that pads takes position 0.
    arrays: list[Array | None] = []
    for port, x in zip(node.signature.inputs.expand(len(inputs)), inputs, strict=False):
        if x is None:
            arrays.append(None)
        elif port.role is PortRole.DATA:
            positions = np.arange(len(pool), len(pool) + x.size, dtype=np.int64)
            arrays.append(positions.reshape(x.dims))
            pool += _elements(x)
        elif x.is_constant:
            arrays.append(_array(x))
        else:
            return None
    as_positions = [y._replace(dtype=ge.DataType.INT64) for y in outputs]
    return [
        tuple(pool[int(position)] for position in y.flat)
        for y in _run(node, arrays, as_positions)
    ]


def _map(
    node: ge.Node, inputs: Infos, outputs: Sequence[TensorInfo]
) -> list[_Elements]:
    is_known = np.ones(outputs[0].dims, bool)
    for x in filter(None, inputs):
        mask = [element is not None for element in _elements(x)]
        is_known = is_known & np.array(mask, bool).reshape(x.dims)
    results = _run(node, [x and _array(x) for x in inputs], outputs)
    unknown = np.array(None)
    return [tuple(np.where(is_known, y.astype(object), unknown).flat) for y in results]
