"""`.onnx`: a model in ONNX's ops, which is read as a graph in GE's."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import IO

import onnx
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted, quote
from xdsl_ge.formats.onnx import converters as converters
from xdsl_ge.formats.onnx import nn as nn
from xdsl_ge.formats.onnx.graph import GrowingGraph
from xdsl_ge.formats.onnx.nodes import domain_of, opsets_of
from xdsl_ge.formats.onnx.reading import Unsupported, read_model, tensor_info
from xdsl_ge.formats.onnx.scope import Import, Scope
from xdsl_ge.formats.onnx.values import Value
from xdsl_ge.interpreters.arrays import to_weights
from xdsl_ge.interpreters.runner.results import OUTPUT_NAME
from xdsl_ge.transforms.ops.infer_shapes import report_problems
from xdsl_ge.transforms.ops.prepare_for_atc import prepare_for_atc


@dataclass(frozen=True)
class OnnxFrontend(Frontend):
    name = "onnx"

    freeze_defaults: bool = False
    """Whether an input that has an initializer becomes that constant."""

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        folder = os.path.dirname(os.path.abspath(input_name))
        module = ModuleOp([self._convert(read_model(input), folder)])
        prepare_for_atc(module)
        return module

    def _convert(self, proto: onnx.ModelProto, folder: str) -> ge.Graph:
        functions = {
            (domain_of(each.domain), each.name, each.overload): each
            for each in proto.functions
        }
        model = Import(folder, functions)
        graph = GrowingGraph(proto.graph.name or "main")
        scope = Scope(model, graph, _checked_opsets(proto))
        # Before version 4, every initializer had to be listed as an input.
        _add_inputs(scope, proto.graph, self.freeze_defaults or proto.ir_version < 4)
        results = scope.convert_graph(proto.graph)
        if model.refusals:
            raise GeError(_describe(model.refusals))
        output = graph.finish(results)
        report_problems(graph.shapes, Reporter())
        graph.describe()
        output.set_input_descs(
            {
                port: output.input_desc(port).with_details(
                    {OUTPUT_NAME: ge.to_attribute(declared.name)}
                )
                for port, declared in enumerate(proto.graph.output)
            }
        )
        return graph.graph


def _checked_opsets(proto: onnx.ModelProto) -> dict[str, int]:
    opsets, newest = opsets_of(proto), onnx.defs.onnx_opset_version()
    if (version := opsets.get("", newest)) > newest:
        raise GeError(
            f"the model has opset {version}, but the installed onnx package "
            f"knows only those up to {newest}"
        )
    return opsets


def _add_inputs(scope: Scope, proto: onnx.GraphProto, is_frozen: bool) -> None:
    graph = scope.graph
    defaults = {tensor.name: tensor for tensor in proto.initializer}
    inputs = [v for v in proto.input if not (is_frozen and v.name in defaults)]
    for index, declared in enumerate(inputs):
        name = declared.name
        if not name or name in scope.values:
            raise GeError(f"input {index} needs a name of its own, not {quote(name)}")
        graph.fresh(name)
        try:
            info = tensor_info(declared.type)
        except Unsupported as reason:
            scope.model.refuse("input", name, reason)
            scope.values[name] = scope.stand_in()
            continue
        attributes: dict[str, ge.Value] = {"index": index}
        default: Value | None = None
        if name in defaults:
            default = scope.initializer(defaults[name])
        if default is not None and default.array is not None:
            attributes["_default_value"] = to_weights(default.array)
        (scope.values[name],) = graph.add_declared("Data", [], [info], attributes, name)


def _describe(refusals: dict[str, list[str]]) -> str:
    count = sum(map(len, refusals.values()))
    parts = (
        f"{reason} ({', '.join(map(quote, names))})"
        for reason, names in refusals.items()
    )
    return f"cannot convert {counted(count, 'part')} of the model: {'; '.join(parts)}"
