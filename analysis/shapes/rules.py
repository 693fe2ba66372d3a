"""Applies one node's shape rule."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from xdsl_ge.analysis.shapes.infos import has_elements, is_small, known_or_none
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, printable
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.tensor_info import Dims, Element, TensorInfo, require
from xdsl_ge.dialects.limits import MAX_DIMENSION, MAX_RANK

Infos: TypeAlias = Sequence[TensorInfo | None]
"""One for each input port, and None for an absent one."""

Evaluate: TypeAlias = Callable[
    [ge.Node, Infos, Sequence[TensorInfo]], Sequence[tuple[Element, ...]] | None
]
"""From a node, its inputs and its small outputs to those outputs' elements."""


class Inferred(NamedTuple):
    outputs: list[TensorInfo]
    stopped: str | None = None
    """Why the shapes are unknown, if they are."""


def has_rule(node: ge.Node) -> bool:
    return node.definition.infer_shape is not ge.Node.infer_shape


def reads_axis_names(node: ge.Node) -> bool:
    """Whether the format of an input can decide what the op computes."""
    return node.acts_as(ge.Layer) or "data_format" in node.signature.attributes


def apply_rule(node: ge.Node, inputs: Infos, evaluate: Evaluate | None) -> Inferred:
    """Raises `OpError` if the inputs or attributes do not fit the op."""
    count = node.output_count
    if not has_rule(node):
        kind = "a fused " if node.is_fused else ""
        reason = f"there is no shape rule for {kind}{printable(node.real_type)}"
        return Inferred([TensorInfo()] * count, reason)
    op = node.unwrapped
    ports = op.signature.inputs
    groups = ports.group(inputs)
    data: list[TensorInfo] = []
    for port, info in zip(ports.expand(len(inputs)), inputs, strict=False):
        if info is None:
            continue
        if port.role is PortRole.DATA:
            data.append(info)
        elif port.role is PortRole.INDEX and info.dtype is not ge.DataType.UNDEFINED:
            problem = f"{port.name} must hold integers, not {info.dtype}"
            require(info.dtype.is_integer, problem)

    dtypes, _ = _ask(op.infer_dtype, groups, count, ge.DataType.UNDEFINED)
    shapes, stopped = _ask(op.infer_shape, groups, count, None)
    origin = None if stopped else op.infer_format(*groups)
    outputs = [
        TensorInfo(dtype, _checked(shape), _format(op, origin, shape, data))
        for dtype, shape in zip(dtypes, shapes, strict=True)
    ]
    if outputs and isinstance(op, ge.ListOp):
        outputs[-1] = outputs[-1]._replace(items=op.infer_items(*groups))
    if outputs and all(is_small(y) and has_elements(y.dtype) for y in outputs):
        outputs = _with_elements(op, groups, inputs, outputs, evaluate)
    return Inferred(outputs, stopped)


def _ask(
    rule: Callable[..., Any], groups: list[Any], count: int, unknown: Any
) -> tuple[list[Any], str | None]:
    """A part of the rule's answer for each output, and why it has none."""
    try:
        answer: Any = rule(*groups)
    except ge.NotKnown as reason:
        return [unknown] * count, str(reason)
    answers: list[Any] = answer if type(answer) is list else [answer] * count  # pyright: ignore
    # A node may leave out optional outputs at the end.
    if len(answers) < count:
        given = counted(len(answers), "result")
        raise ge.OpError(f"it gives {given}, but has {counted(count, 'output')}")
    return answers[:count], None


def _checked(shape: Dims | None) -> Dims | None:
    if shape:
        require(len(shape) <= MAX_RANK, f"rank {len(shape)} is over {MAX_RANK}")
        if not -1 <= min(shape) <= max(shape) <= MAX_DIMENSION:
            raise ge.OpError(f"no tensor can have the shape {list(shape)}")
    return shape


def _format(
    op: ge.Node, given: str | None, shape: Dims | None, data: list[TensorInfo]
) -> str:
    """An origin format names the axes, so it lasts only while they do."""
    if shape is None or (given is None and isinstance(op, ge.View)):
        return "ND"
    if given is None:
        named = (x for x in data if x.format != "ND" and x.shape is not None)
        given = next((x.format for x in named if x.rank == len(shape)), "ND")
    return given if len(given) == len(shape) else "ND"


def _with_elements(
    op: ge.Node,
    groups: list[Any],
    inputs: Infos,
    outputs: list[TensorInfo],
    evaluate: Evaluate | None,
) -> list[TensorInfo]:
    try:
        found = op.infer_elements(*groups)
    except ge.NotKnown:
        return outputs
    if found is None and evaluate and any(x and x.elements for x in inputs):
        found = dict(enumerate(evaluate(op, inputs, outputs) or ()))
    if not found:
        return outputs
    return [
        info._replace(elements=known_or_none(tuple(found.get(port, ()))))
        for port, info in enumerate(outputs)
    ]


def nodes_that_shape(order: Sequence[ge.Node]) -> set[ge.Node]:
    """
    Of a graph's nodes in topological order, those whose results may reach a shape rule
    or a condition. Computing any other would only take time.
    """
    found: set[ge.Node] = set()
    for node in reversed(order):
        if node in found or _looks_at_elements(node):
            found.update(map(ge.producer, node.data_operands))
    return found


def _looks_at_elements(node: ge.Node) -> bool:
    op = node.definition
    if issubclass(op, ge.Elementwise | ge.Conversion):
        return False
    if issubclass(op, ge.NetOutput):
        return node.graph.holder is not None
    return issubclass(op, ge.Call) or has_rule(node)
