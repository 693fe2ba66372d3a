"""
Puts constants in the place of `Shape`, `Size`, `Rank` and the arithmetic on them.

Inference follows each element by itself, so a size is folded even if it is taken from a
shape whose other dimensions are dynamic.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.sharing import Sharing
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import is_small
from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.analysis.walks import dependents
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, TensorInfo
from xdsl_ge.dialects.ge.traits import must_stay
from xdsl_ge.transforms.ops.infer_shapes import analyze_shapes, evaluate
from xdsl_ge.transforms.pass_manager import GraphPass
from xdsl_ge.transforms.rewriting.conditions import (
    is_switched_variable,
    is_unread,
    why_not_fold,
)
from xdsl_ge.transforms.rewriting.constants import index_vector, keep_buffers
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("fold-shapes")

_SIZE_TYPES = ge.DataType.INT32, ge.DataType.INT64
_Dimension = tuple[SSAValue, int]
"""A tensor and one of its axes."""


def _is_known(info: TensorInfo) -> bool:
    """Floats are left to the AICPU, whose results count to the last bit."""
    is_exact = info.dtype.is_integer or info.dtype is ge.DataType.BOOL
    return is_exact and info.is_constant and DYNAMIC not in info.dims


def _why_it_stays(node: ge.Node, rewriter: GraphRewriter) -> str | None:
    if any(ge.descriptor_of(y).is_converted for y in node.outputs):
        return "its result is not stored as the model had it"
    if any(map(rewriter.sharing.may_be_assigned, node.outputs)):
        return "another node writes into its result"
    return why_not_fold(node)


def _weights(info: TensorInfo) -> ge.Weights:
    """Raises OverflowError for a size that the element type cannot hold."""
    import numpy as np

    array = np.array(info.elements or (), info.dtype.numpy_name)
    return ge.Weights.from_numpy(array.reshape(info.dims))


def _fold(node: ge.Node, found: ShapeInference, rewriter: GraphRewriter) -> bool:
    """Folds the outputs that are known, and tells whether the node is gone."""
    read = [y for y in node.outputs if y.uses] or node.outputs[:1]
    known = [y for y in read if _is_known(found.info(y))]
    if not known:
        if node.acts_as(ge.ShapeQuery):
            report.remark(node, "not folded: the shape of its input is dynamic")
        return False
    if reason := _why_it_stays(node, rewriter):
        report.remark(node, f"not folded: {reason}")
        return False
    try:
        weights = {y: _weights(found.info(y)) for y in known}
    except OverflowError:
        report.remark(node, "not folded: its element type cannot hold the result")
        return False
    if not node.acts_as(ge.Rank):
        rewriter.rely_on_sizes(node.graph)
    is_whole = len(known) == len(read)
    report.remark(node, "folded" if is_whole else "folded in part")
    for value in known:
        keep_buffers(rewriter, value)
    constants: dict[SSAValue, SSAValue] = {
        y: rewriter.constant(value, at=node) for y, value in weights.items()
    }
    if is_whole:
        rewriter.replace(node, [constants.get(y) for y in node.outputs])
        return True
    for old, new in constants.items():
        if rewriter.order_matters(node.graph):
            rewriter.wait(ge.producer(new), [node])
        rewriter.replace_uses(old, new)
    return False


class _SizeOrigins:
    """
    Which dimension of which tensor an element of a computed shape is. It gives each
    dimension a number, and runs the ops that move elements on those.
    """

    def __init__(
        self, order: Iterable[ge.Node], found: ShapeInference, sharing: Sharing
    ) -> None:
        """`order` has the nodes that follow a Shape, producers first."""
        self._found = found
        self._dimensions: list[_Dimension | None] = [None]
        self._numbers: dict[SSAValue, tuple[int, ...]] = {}
        for node in order:
            if node.output_count != 1 or node in found.problems:
                continue
            info = found.info(value := node.results[0])
            if info.dtype not in _SIZE_TYPES or not is_small(info) or info.is_constant:
                continue
            if not sharing.may_be_assigned(value) and (numbers := self._visit(node)):
                self._numbers[value] = numbers

    def of(self, value: SSAValue, index: int) -> _Dimension | None:
        numbers = self._numbers.get(value)
        return self._dimensions[numbers[index]] if numbers else None

    def _visit(self, node: ge.Node) -> tuple[int, ...] | None:
        result = self._found.info(node.results[0])
        if any(node.reshapes_input(port) for port, _ in node.connected_inputs()):
            return None
        if node.acts_as(ge.Shape):
            first, x = len(self._dimensions), node.data_operands[0]
            self._dimensions += ((x, axis) for axis in range(result.size))
            return tuple(range(first, len(self._dimensions)))
        if node.acts_as(ge.Cast):
            return self._numbers.get(node.data_operands[0])
        is_fed = any(map(self._numbers.__contains__, node.data_operands))
        if not is_fed or not node.definition.moves_elements:
            return None
        ports = node.signature.inputs.expand(len(node.inputs))
        inputs = [
            x and self._numbered(x, port.role)
            for x, port in zip(node.inputs, ports, strict=False)
        ]
        if not all(x.is_constant for x in inputs if x):
            return None
        moved = evaluate(node.unwrapped, inputs, [result])
        return cast("tuple[int, ...]", moved[0]) if moved else None

    def _numbered(self, value: SSAValue, role: PortRole) -> TensorInfo:
        info = self._found.info(value)
        if role is not PortRole.DATA or not is_small(info):
            return info
        return info._replace(elements=self._numbers.get(value, (0,) * info.size))


def _fold_target(
    node: ge.Node, found: ShapeInference, origins: _SizeOrigins, rewriter: GraphRewriter
) -> None:
    """A Reshape can work out one size by itself, and copy those of its input."""
    x, shape, reshape = node.data_operands[0], node.input(1), node.as_op(ge.Reshape)
    if shape is None or ge.producer(shape).acts_as(ge.Const):
        return
    dims = found.info(node.results[0]).shape
    if dims is None or 0 in dims or must_stay(node):
        return
    if (reshape.axis, reshape.num_axes) != (0, -1) or node.output_desc(0).is_converted:
        return
    if dims.count(DYNAMIC) > 1 and not node.reshapes_input(0):
        dims = tuple(
            0 if size == DYNAMIC and origins.of(shape, axis) == (x, axis) else size
            for axis, size in enumerate(dims)
        )
    if dims.count(DYNAMIC) > 1:
        return
    # Beside a copied size that turns out to be 0, a new -1 could be anything.
    if 0 in dims and DYNAMIC in dims and -1 not in found.info(shape).partial_ints:
        return
    report.remark(node, f"its computed shape became the constant {list(dims)}")
    rewriter.rely_on_sizes(node.graph)
    if rewriter.order_matters(node.graph):
        rewriter.wait(node, rewriter.gates_of(shape, node))
    constant = index_vector(rewriter, dims, node, "shape")
    rewriter.set_inputs(node, {1: constant})
    node.set_input_desc(1, ge.descriptor_of(constant))
    if 0 in dims:
        node.set_attribute("allowzero", 0)
    rewriter.erase_if_unused(ge.producer(shape))


def _candidates(root: ge.Graph, rewriter: GraphRewriter) -> list[ge.Node]:
    """The pure nodes that follow a query, producers first."""
    queries = [node for node in root.all_nodes() if node.acts_as(ge.ShapeQuery)]
    if not queries:
        return []
    graphs = root.all_graphs()
    found = dependents([*queries, *(x for g in graphs[1:] for x in arguments_of(g))])
    for node in queries:
        if node in found and any(
            is_switched_variable(rewriter, x) for x in node.data_operands
        ):
            report.remark(node, "not folded: it reads a variable behind a switch")
            found -= dependents([node])
    order = (node for graph in graphs for node in topological_order(graph))
    return [node for node in order if node in found and node.acts_as(ge.Compute)]


@dataclass(frozen=True)
class FoldShapesPass(GraphPass):
    """Fold Shape, Size and Rank, also in part, and the arithmetic on them."""

    name = "fold-shapes"
    needs_shapes = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            rewriter = GraphRewriter()
            if not (candidates := _candidates(root, rewriter)):
                continue
            found = analyze_shapes(root)
            origins = _SizeOrigins(candidates, found, rewriter.sharing)
            # Consumers go first, so that the steps of a computation get no constants.
            for node in reversed(candidates):
                if node.parent is None or is_unread(node) or node in found.problems:
                    continue
                is_gone = _fold(node, found, rewriter)
                if not is_gone and node.acts_as(ge.Reshape):
                    _fold_target(node, found, origins, rewriter)
