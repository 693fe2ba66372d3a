"""A convolution or a matrix product, as weights and a bias for each output channel."""

from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.arrays import Array, numpy_type, written_by
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, with_size
from xdsl_ge.transforms.rewriting.constants import constant_input, constant_source
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.nodes import own_buffer
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

_FLOATS = ge.DataType.FLOAT16, ge.DataType.BF16, ge.DataType.FLOAT, ge.DataType.DOUBLE


class Declined(Exception):
    """Why a node is not folded."""


class Affine(NamedTuple):
    """`x * scale + shift` in float64. Each is one number, or one for each channel."""

    scale: Array = np.ones(1)
    shift: Array = np.zeros(1)

    def then(self, other: "Affine") -> "Affine":
        return Affine(self.scale * other.scale, self.shift * other.scale + other.shift)


class Channels(NamedTuple):
    axis: int
    size: int


def channels_of(node: ge.Node) -> Channels | None:
    """Those of the result, if it holds floats and their number is known."""
    desc = node.output_desc(0)
    if desc.dtype not in _FLOATS or desc.origin_shape == UNRANKED:
        return None
    shape = desc.origin_shape
    axis = len(shape) - 1
    if not node.acts_as(ge.MatrixProduct):
        axis = node.as_op(ge.Convolution).image_axes.channel
    is_known = 0 <= axis < len(shape) and shape[axis] not in (DYNAMIC, 0)
    return Channels(axis, shape[axis]) if is_known else None


def _fades(exact: Array, rounded: Array, channels: Array) -> bool:
    """
    Whether underflow costs a quarter of some channel's weights their precision. A few
    such weights are no reason to decline, since every trained layer has some near 0.
    """
    is_lost = abs(rounded - exact) > abs(exact) * np.finfo(np.float16).eps
    counts = np.bincount(channels[exact != 0])
    losses = np.bincount(channels[is_lost], minlength=len(counts))
    return bool(((losses > 0) & (4 * losses >= counts)).any())


class _ReaderCounts(dict[SSAValue, int]):
    def __missing__(self, value: SSAValue) -> int:
        return self.setdefault(value, value.uses.get_length())


class LinearLayer:
    def __init__(
        self, node: ge.Node, channels: Channels, rewriter: GraphRewriter, max_bytes: int
    ) -> None:
        self._node, self._channels = node, channels
        self._rewriter, self._max_bytes = rewriter, max_bytes
        self._name = quote(node.node_name)
        names = [port.name for port in node.signature.inputs.ports]
        self._weights_port = names.index("filter" if "filter" in names else "x2")
        self.bias_port = names.index("bias") if "bias" in names else None

    def fold(self, affine: Affine) -> None:
        """Makes the node compute `affine` of its result too, or raises `Declined`."""
        node = self._node
        if not all(np.isfinite(part).all() for part in affine):
            raise Declined("its scale or shift is not finite")
        if node.output_desc(0).is_converted:
            raise Declined(f"{self._name} gives {node.output_desc(0)}")
        bias = self._bias(affine)
        if (affine.scale != 1).any():
            self._set(self._weights_port, self._scaled_weights(affine.scale), "weights")
        if bias is not None and self.bias_port is not None:
            self._set(self.bias_port, bias, "bias")
        elif bias is not None:
            self._add_after(bias)

    def _bias(self, affine: Affine) -> Array | None:
        node, port = self._node, self.bias_port
        dtype, values = node.output_desc(0).dtype, affine.shift
        if port is not None and node.input(port) is not None:
            old = constant_input(self._rewriter, node, port)
            if old is None or old.desc.shape != (self._channels.size,):
                raise Declined(f"the bias of {self._name} is not constant")
            dtype = old.desc.dtype
            values = old.to_numpy().astype(np.float64) * affine.scale + values
        elif not values.any():
            return None
        if self._channels.size * values.itemsize > max(self._max_bytes, values.nbytes):
            raise Declined(f"the bias of {self._name} would exceed max-bytes")
        bias = np.broadcast_to(values, self._channels.size).astype(numpy_type(dtype))
        if dtype not in _FLOATS or not np.isfinite(bias).all():
            raise Declined(f"the bias of {self._name} would overflow {dtype}")
        return bias

    def _scaled_weights(self, scale: Array) -> Array:
        source = constant_source(self._rewriter, self._node, self._weights_port)
        if source is None or (weights := source.weights) is None:
            raise Declined(f"the weights of {self._name} are not a plain constant")
        # Each reader may come to need a copy, and a splat takes no memory so far.
        readers = self._rewriter.analysis(_ReaderCounts)
        ends = source.y, value_at(ge.InputPort(self._node, self._weights_port))
        copies = max(map(readers.__getitem__, ends)) - (not weights.is_splat)
        if (growth := copies * weights.byte_count) > self._max_bytes:
            raise Declined(
                f"the weights of {self._name} are shared or repeat one value, and "
                f"could grow by {growth} bytes, which is over max-bytes"
            )
        old, dtype = weights.to_numpy(), weights.desc.dtype
        if dtype not in _FLOATS or not old.size:
            raise Declined(f"the weights of {self._name} are {weights.desc}")
        scale = scale.astype(np.float32 if old.itemsize <= 4 else np.float64)
        try:
            numbers = self._channel_numbers(old.shape)
            channels = np.broadcast_to(numbers, old.shape)
        except ValueError:
            problem = f"the weights of {self._name} do not fit its result"
            raise Declined(problem) from None
        factors = np.broadcast_to(scale, self._channels.size)[numbers]

        def multiply(result: Array) -> None:
            np.multiply(old, factors, out=result, casting="unsafe")

        new = written_by(multiply, old.shape, old.dtype)
        if not np.isfinite([float(new.max()), float(new.min())]).all():
            raise Declined(f"the weights of {self._name} would overflow {dtype}")
        if dtype is ge.DataType.FLOAT16 and _fades(old * factors, new, channels):
            raise Declined(f"the weights of {self._name} would underflow {dtype}")
        return new

    def _channel_numbers(self, shape: tuple[int, ...]) -> Array:
        """The output channel of each weight, in a shape that broadcasts with theirs."""
        node, numbers = self._node, np.arange(self._channels.size)
        if numbers.size == 1:
            return numbers
        if node.acts_as(ge.MatrixProduct):
            is_transposed = node.as_op(ge.MatrixProduct).transposed[1]
            return numbers[:, None] if is_transposed else numbers
        axes = node.as_op(ge.Convolution).filter_axes
        batch, channel, spatial = axes.split(shape)
        if node.acts_as(ge.TransposedConvolution):
            # N counts the input channels here, and C the results of their group.
            groups: int = node.attribute("groups")
            table = np.repeat(numbers.reshape(groups, channel), batch // groups, axis=0)
        elif node.acts_as(ge.DepthwiseConv2D):
            table = numbers.reshape(channel, batch).T
        else:
            table = numbers.reshape(batch, 1)
        table = table.reshape(*table.shape, *[1] * len(spatial))
        return table.transpose(np.argsort(axes.order))

    def _constant(self, array: Array, role: str, like: SSAValue | None) -> SSAValue:
        node, weights = self._node, ge.Weights.from_numpy(array)
        if like is not None:
            desc = ge.descriptor_of(like)
            desc = ge.Descriptor.plain(desc.dtype, desc.shape, desc.format)
            weights = ge.Weights(weights.data._replace(desc=desc))
        name = f"{node.node_name}_{role}"
        return self._rewriter.constant(weights, at=node, name=name)

    def _set(self, port: int, array: Array, role: str) -> None:
        node, rewriter, old = self._node, self._rewriter, self._node.input(port)
        new = self._constant(array, role, old)
        if old is None:
            rewriter.add_input(node, new, port)
            return
        rewriter.wait(ge.producer(new), ge.producer(old).control_inputs)
        rewriter.set_inputs(node, {port: new})
        rewriter.erase_if_unused(ge.producer(old))

    def _add_after(self, bias: Array) -> None:
        """For an op without a port for a bias."""
        node, desc = self._node, own_buffer(self._node.output_desc(0))
        shape = with_size((1,) * len(desc.shape), *self._channels)
        inputs = node.results[0], self._constant(bias.reshape(shape), "bias", None)
        edges = ge.consumers(node.results[0])
        name = self._rewriter.names.fresh(node.graph, f"{node.node_name}_biased")
        self._rewriter.insert_on_edges(edges, ge.Add(name, inputs, [desc]))
