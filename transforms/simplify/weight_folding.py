"""Finds the norms, scales and biases that follow a layer, and folds them at once."""

from typing import NamedTuple

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, quote
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.origins import is_quantization_step, record_origins
from xdsl_ge.transforms.rewriting.conditions import why_not_plain, why_not_replace
from xdsl_ge.transforms.rewriting.constants import constant_input
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter
from xdsl_ge.transforms.simplify.axes import axis_after
from xdsl_ge.transforms.simplify.linear_layer import (
    Affine,
    Channels,
    Declined,
    LinearLayer,
    channels_of,
)

report = Reporter("fold-into-weights")


def _affine_of(
    edge: ge.InputPort, channels: Channels, rewriter: GraphRewriter
) -> Affine | None:
    """What a consumer does to its input, or None if it is no norm, scale or bias."""
    node, port = edge
    if node.acts_as(ge.BatchNormalization) and port == 0:
        return _batch_norm(node, channels, rewriter)
    if node.acts_as(ge.BiasAdd) and port == 0:
        _require_axis(node, channels)
        return Affine(shift=_vector(node, 1, channels, rewriter))
    if node.acts_as(ge.Muls, ge.Adds):
        number = np.array([node.attribute("value")], np.float64)
        return Affine(scale=number) if node.acts_as(ge.Muls) else Affine(shift=number)
    is_division = node.acts_as(ge.Div, ge.RealDiv) and port == 0
    if not is_division and not node.acts_as(ge.Add, ge.AddV2, ge.Sub, ge.Mul):
        return None
    if (weights := constant_input(rewriter, node, 1 - port)) is None:
        return None
    shape, rank = weights.desc.shape, len(node.input_desc(port).shape)
    sizes = enumerate(shape, rank - len(shape))
    if len(shape) > rank or any(n != 1 and (at, n) != channels for at, n in sizes):
        raise Declined("its constant is not one number for each channel")
    other = _as_vector(weights)
    if is_division:
        return Affine(scale=1 / other)
    if node.acts_as(ge.Mul):
        return Affine(scale=other)
    if node.acts_as(ge.Sub):
        return Affine(-np.ones(1), other) if port else Affine(shift=-other)
    return Affine(shift=other)


def _batch_norm(node: ge.Node, channels: Channels, rewriter: GraphRewriter) -> Affine:
    norm = node.as_op(ge.BatchNormalization)
    if norm.uses_batch_statistics:
        raise Declined("it is training, and measures each batch")
    if any(output.uses for output in node.outputs[1:]):
        raise Declined("its statistics are read")
    _require_axis(node, channels)
    scale, offset, mean, variance = (
        _vector(node, port, channels, rewriter) for port in range(1, 5)
    )
    factor = scale / np.sqrt(variance + norm.epsilon)
    return Affine(factor, offset - mean * factor)


def _require_axis(node: ge.Node, channels: Channels) -> None:
    op = ge.BiasAdd if node.acts_as(ge.BiasAdd) else ge.BatchNormalization
    if node.as_op(op).channel_axis(len(node.input_desc(0).shape)) != channels.axis:
        raise Declined("its channels lie along another axis")


def _vector(
    node: ge.Node, port: int, channels: Channels, rewriter: GraphRewriter
) -> Array:
    weights = constant_input(rewriter, node, port)
    if weights is None or weights.desc.element_count != channels.size:
        raise Declined(f"its input {port} is not a constant for each channel")
    return _as_vector(weights)


def _as_vector(weights: ge.Weights) -> Array:
    return weights.to_numpy().astype(np.float64).reshape(-1)


class _Step(NamedTuple):
    edge: ge.InputPort
    total: Affine
    """What this step and those before it do together."""
    moves: tuple[ge.Node, ...]
    """The views and transpositions between the layer and it, which stay."""


def _require_foldable(
    previous: ge.Node, edge: ge.InputPort, rewriter: GraphRewriter
) -> None:
    node, value = edge.node, previous.results[0]
    if is_quantization_step(node):
        raise Declined("it is a step of a quantized op")
    if value.has_more_than_one_use():
        raise Declined(f"other nodes read {quote(previous.node_name)} too")
    if reason := why_not_replace(node) or rewriter.why_not_absorb(previous, node):
        raise Declined(reason)
    read, given = node.input_desc(edge.port), node.output_desc(0)
    if read.is_converted or given.is_converted or read.dtype is not given.dtype:
        raise Declined(f"it reads {read} and gives {given}")


def _steps(layer: ge.Node, channels: Channels, rewriter: GraphRewriter) -> list[_Step]:
    steps: list[_Step] = []
    previous, total, moves = layer, Affine(), tuple[ge.Node, ...]()
    while previous.results[0].uses:
        edge = ge.consumers(previous.results[0])[0]
        node = edge.node
        try:
            if node.acts_as(ge.View, ge.Transposition):
                axis = axis_after(node, channels.axis, rewriter)
                if axis is None or edge.port or why_not_plain(node):
                    break
                channels, moves = channels._replace(axis=axis), (*moves, node)
            elif (affine := _affine_of(edge, channels, rewriter)) is not None:
                total = total.then(affine)
            else:
                break
            _require_foldable(previous, edge, rewriter)
        except (Declined, ge.OpError) as reason:
            if node not in moves:
                _decline(node, layer, reason)
            break
        if node not in moves[-1:]:
            steps.append(_Step(edge, total, moves))
        previous = node
    return steps


def _decline(node: ge.Node, layer: ge.Node, reason: Exception) -> None:
    report.remark(node, f"not folded into {quote(layer.node_name)}: {reason}")


def _remove(steps: list[_Step], layer: ge.Node, rewriter: GraphRewriter) -> None:
    folded = [step.edge.node for step in steps]
    if steps[-1].moves:
        rewriter.rely_on_sizes(layer.graph)  # They tell where a view puts the channels.
    for survivor in layer, *steps[-1].moves:
        record_origins(survivor, [survivor, *folded])
    for edge, *_ in steps:
        report.remark(edge.node, f"folded into {quote(layer.node_name)}")
        others = [None] * (edge.node.output_count - 1)
        rewriter.replace(edge.node, [value_at(edge), *others])


def fold_into(node: ge.Node, rewriter: GraphRewriter, max_bytes: int) -> None:
    """Folds the longest run of steps that the node's weights and bias can take."""
    try:
        channels = channels_of(node)
    except ge.OpError as problem:
        raise GeError(str(problem), node) from None
    if channels is None:
        return
    layer = LinearLayer(node, channels, rewriter, max_bytes)
    # What is not finite is declined by its value, and needs no warning from numpy.
    with np.errstate(all="ignore"):
        steps = _steps(node, channels, rewriter)
        while steps:
            edge, total, _ = steps[-1]
            if layer.bias_port is None and (total.scale == 1).all():
                report.remark(edge.node, f"not folded: a {node.real_type} has no bias")
                return
            try:
                layer.fold(total)
            except (Declined, ge.OpError) as reason:
                _decline(edge.node, node, reason)
                steps.pop()
            else:
                _remove(steps, node, rewriter)
                return
