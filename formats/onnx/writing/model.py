"""The ONNX model of a module: its opset, inputs, outputs and metadata."""

from typing import Any

import onnx
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.analysis.aliasing.writes import Writes
from xdsl_ge.analysis.interface import default_of, model_inputs, model_results
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.marks import ONNX_MODEL, SPECIALIZED_SHAPE
from xdsl_ge.dialects.limits import MAX_MODEL_BYTES
from xdsl_ge.formats.files import OLDEST_CHOICE
from xdsl_ge.formats.onnx.nodes import ATC_OPSET
from xdsl_ge.formats.onnx.reading import Unsupported
from xdsl_ge.formats.onnx.records import MODEL_FIELDS, SPECIALIZED_NOTE, read_record
from xdsl_ge.formats.onnx.writing.body import Body, Tensor
from xdsl_ge.formats.onnx.writing.graphs import GraphWriter, set_outputs
from xdsl_ge.formats.onnx.writing.protos import Serializer
from xdsl_ge.formats.streams import SideFiles
from xdsl_ge.transforms.ops.infer_shapes import analyze_shapes, with_shapes

_EARLIER = "write the model as it was before ascend-pipeline or atc, or write an .air"


def write_onnx(
    module: ModuleOp, sides: SideFiles | None, opset: int | None
) -> list[bytes]:
    sides = sides or SideFiles(None)
    root, *others = [*module.ops] or [None]
    if others or not isinstance(root, ge.Graph):
        raise GeError("an ONNX file holds one ge.graph, and nothing else")
    _refuse_device_forms(root)
    root = with_shapes(root)
    _, notes = read_record(root.attributes.get(ONNX_MODEL))
    version: int = opset or min(notes.get("opset:", ATC_OPSET), ATC_OPSET)
    writer, model = GraphWriter(root, analyze_shapes(root)), onnx.ModelProto()
    try:
        serializer = Serializer(_root_body(root, writer, version), sides)
        needed = {x.problem for x in serializer.live if isinstance(x, Tensor)}
        if problems := [error for error in writer.problems if error in needed]:
            # What a pass has made of an old model may have no spelling in its opset.
            if version < OLDEST_CHOICE:
                return write_onnx(module, sides, OLDEST_CHOICE)
            for other in problems[1:]:
                problems[0].add_note(str(other))
            raise problems[0]
        graph = serializer.pieces(model, notes)
    except Unsupported as reason:
        raise GeError(f"cannot be written as ONNX: {reason}", root) from None
    _describe(model, notes, version, serializer.domains)
    pieces = [model.SerializeToString(), *graph]
    if sum(map(len, pieces)) > MAX_MODEL_BYTES:
        raise GeError(f"the graph is over ONNX's limit of {MAX_MODEL_BYTES} bytes")
    return pieces


def _refuse_device_forms(root: ge.Graph) -> None:
    for node in root.all_nodes():
        if node.acts_as(ge.StreamControl, ge.StreamMerge, ge.Send, ge.Recv):
            raise GeError(f"ONNX has no streams; {_EARLIER}", node)
        if node.acts_as(ge.AnySwitch, ge.AnyMerge, ge.LoopEdge):
            raise GeError("ONNX has no TensorFlow 1 control flow; write an .air", node)
        descs = node.output_descs
        descs += [node.input_desc(port) for port, _ in node.connected_inputs()]
        if desc := next((each for each in descs if each.is_reformatted), None):
            raise GeError(f"ONNX cannot store a tensor as {desc}; {_EARLIER}", node)
    for node in Writes().overwritten(root).values():
        raise GeError("it writes in place, which no ONNX op does; write an .air", node)


def _root_body(root: ge.Graph, writer: GraphWriter, opset: int) -> Body:
    body = Body(opset, root.graph_name or "main")
    for node in model_inputs(root):
        info = writer.shapes.info(value := node.results[0])
        writer.tensors[value] = Tensor(info, node.node_name)
        body.inputs.append(writer.tensors[value])
    writer.write(root, body)
    results = model_results(root)
    outputs = [
        writer.read(body, *y.reader) if y.reader else writer.tensors[y.value]
        for y in results
    ]
    set_outputs(body, outputs, [y.name for y in results])
    # A default comes last, so that no spelling takes it for a constant.
    for x, node in zip(body.inputs, model_inputs(root), strict=True):
        x.weights = default_of(node)
        x.doc_string = SPECIALIZED_NOTE if SPECIALIZED_SHAPE in node.attributes else ""
    return body


def _describe(
    model: onnx.ModelProto, notes: dict[str, Any], opset: int, domains: set[str]
) -> None:
    model.opset_import.add(domain="", version=opset)
    # From version 4, an initializer need not be an input.
    model.ir_version = max(onnx.helper.find_min_ir_version_for(model.opset_import), 4)
    for domain in sorted(domains - {""}):
        model.opset_import.add(domain=domain, version=notes.get(f"opset:{domain}", 1))
    for key, value in (notes or {"producer_name": "ge-opt"}).items():
        if key in MODEL_FIELDS and not isinstance(value, bytes):
            setattr(model, key, value)
        elif key.startswith("meta:"):
            model.metadata_props.add(key=key.removeprefix("meta:"), value=value)
