"""`--input-shape`: gives a model's inputs new shapes, wholly or not at all."""

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.gears import gears_of
from xdsl_ge.analysis.memory_plan import is_finished
from xdsl_ge.analysis.shapes.declared import is_blank
from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.analysis.shapes.input_shapes import (
    Ranges,
    given_inputs,
    has_bounds,
    parse_input_ranges,
    parse_input_shapes,
)
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.dialects.ge.marks import DEFAULT_VALUE
from xdsl_ge.transforms.ops.infer_shapes import infer_shapes
from xdsl_ge.transforms.ops.specialization import check_specialization


def apply_input_shapes(module: ModuleOp, text: str) -> None:
    roots, ranges = list(ge.root_graphs(module)), parse_input_ranges(text)
    given = given_inputs(roots, parse_input_shapes(text))
    for root in roots:
        own = {node: info for node, info in given.items() if node.graph is root}
        if is_finished(root) or gears_of(root):
            _require_same(own)
        elif own:
            for node, info in own.items():
                check_specialization(node, info.dims)
                _check_default(node, info)
            infer_shapes(root, own)
            for node in own:
                _describe_input(node, ranges[node.node_name])


def _require_same(given: Mapping[ge.Node, ge.TensorInfo]) -> None:
    for node, info in given.items():
        if info != info_of(desc := node.output_desc(0)):
            raise GeError(
                f"the model was compiled for {desc}, and keeps its shapes; give "
                "the new one to the model that it was compiled from",
                node,
            )


def _check_default(node: ge.Node, info: ge.TensorInfo) -> None:
    default = node.get(DEFAULT_VALUE)
    if isinstance(default, ge.Weights) and not fits(default.desc.shape, info.dims):
        problem = f"its default is {default.desc}, so it cannot take {list(info.dims)}"
        raise GeError(problem, node)


def _describe_input(node: ge.Node, ranges: Ranges) -> None:
    """atc takes an input's shape from the descriptor of the Data's idle input port."""

    def with_ranges(desc: ge.Descriptor) -> ge.Descriptor:
        desc = desc.without("shape_range", "origin_shape_range")
        if not has_bounds(ranges):
            return desc
        return desc.with_details({"shape_range": ge.to_attribute(ranges)})

    node.set_output_desc(0, output := with_ranges(node.output_desc(0)))
    if node.inputs:
        desc = node.input_desc(0)
        if desc.dtype is ge.DataType.UNDEFINED or is_blank(desc):
            desc = output
        desc = desc.changed(shape=output.shape).with_origin(shape=output.origin_shape)
        node.set_input_desc(0, with_ranges(desc))
