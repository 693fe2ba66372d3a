"""
Gives each tensor its element type, shape and origin format.

`analysis/shapes` finds them. This file decides when to ask, and what to say of it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory_plan import is_finished
from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.analysis.shapes.rules import Infos
from xdsl_ge.analysis.shapes.stage import needs_shapes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, ShapeError, counted
from xdsl_ge.dialects.ge.tensor_info import Element, TensorInfo
from xdsl_ge.transforms.ops.descriptors import write_descriptors

report = Reporter("infer-shapes")


def evaluate(
    node: ge.Node, inputs: Infos, outputs: Sequence[TensorInfo]
) -> Sequence[tuple[Element, ...]] | None:
    """Loads numpy only once there is something to compute."""
    from xdsl_ge.interpreters.partial_evaluation import evaluate_partially

    return evaluate_partially(node, inputs, outputs)


def analyze_shapes(root: ge.Graph) -> ShapeInference:
    """What is known of each value of a graph that has shapes. It changes nothing."""
    return ShapeInference(evaluate).run(root)


def infer_shapes(
    root: ge.Graph, given: Mapping[ge.Node, TensorInfo] = {}
) -> ShapeInference:
    """Updates the descriptors. If that fails, the graph stays as it was."""
    never_had_them = needs_shapes(root)
    if never_had_them:
        given = {**given, **_formats_from_readers(root, given)}
    found = ShapeInference(
        evaluate, ignore_blanks=never_had_them, given=given, only_shapes=True
    )
    report_problems(found.run(root), report)
    for node, reason in found.stops.items():
        if any(found.info(value).shape is None for value in node.outputs):
            report.remark(node, f"its shapes are unknown: {reason}")
        else:
            report.remark(node, f"keeps the shapes that it declares: {reason}")
    if changed := write_descriptors(root.all_nodes(), found):
        report.remark(root, f"updated {counted(changed, 'output')}")
    return found


def _formats_from_readers(
    root: ge.Graph, given: Mapping[ge.Node, TensorInfo]
) -> dict[ge.Node, TensorInfo]:
    """A front end names the axes at a convolution, and so those of its input."""
    named: dict[ge.Node, TensorInfo] = {}
    for node in root.nodes:
        if not isinstance(node, ge.Data):
            continue
        info = given.get(node) or info_of(node.output_desc(0))
        readers = ge.consumers(node.y)
        formats = {info_of(n.input_desc(port)).format for n, port in readers} - {"ND"}
        if info.format == "ND" and len(formats) == 1 and info.shape is not None:
            (format,) = formats
            if len(format) == info.rank:
                named[node] = info._replace(format=format)
    return named


def report_problems(found: ShapeInference, reporter: Reporter) -> None:
    """Raises `ShapeError` for the first error, after reporting any others."""
    errors: list[tuple[str, ge.Node]] = []
    for node, (message, is_certain) in found.problems.items():
        if is_certain:
            errors.append((message, node))
        else:
            reporter.warning(node, f"it fails if it runs: {message}")
    for message, node in errors[1:]:
        reporter.error(node, message)
    if errors:
        raise ShapeError(*errors[0])


def ensure_shapes(op: ModuleOp | ge.Graph) -> None:
    """Infers the shapes of each graph that never had them."""
    for root in filter(needs_shapes, ge.root_graphs(op)):
        infer_shapes(root)


def with_shapes(root: ge.Graph) -> ge.Graph:
    """The same for a graph that must stay as it is: itself, or a copy."""
    if needs_shapes(root):
        infer_shapes(root := copy_of(root))
    return root


def copy_of(graph: ge.Graph) -> ge.Graph:
    """It shares the weights, and its messages point to the same lines."""
    copy = graph.clone()
    for old, new in zip(graph.walk(), copy.walk(), strict=True):
        cast(ge.Node, new).source = cast(ge.Node, old).source
    return copy


@dataclass(frozen=True)
class InferShapesPass(ModulePass):
    """Infer the element type, shape and origin format of each tensor."""

    name = "infer-shapes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for root in ge.root_graphs(op):
            if is_finished(root):
                report.remark(root, "left alone: its memory plan rests on its shapes")
            else:
                infer_shapes(root)
