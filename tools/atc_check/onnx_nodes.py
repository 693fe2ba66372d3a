"""The ONNX nodes that atc has no parser for, or that its parser misreads."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

import onnx

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import listing, quote
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.formats.onnx.converter import converter_key
from xdsl_ge.formats.onnx.functions import Functions
from xdsl_ge.formats.onnx.nodes import (
    ATC_OPSET,
    all_nodes,
    attribute_value,
    name_of,
    opsets_of,
)
from xdsl_ge.interpreters.kernels.nn.resizing import resize_samplings
from xdsl_ge.tools.atc_check.command import AtcCommand

_OLDEST_OPSET = 8
"""The first that atc has parsers for."""


def parsed_types(opset: int) -> set[str]:
    """atc looks a plug-in up at exactly the model's opset. A Constant needs none."""
    text = Path(__file__).with_name("onnx_parsers.txt").read_text(encoding="utf-8")
    rows = (line.split() for line in text.splitlines() if line[0] != "#")
    fitting = (row[2:] for row in rows if int(row[0]) <= opset <= int(row[1]))
    return {"Constant"}.union(*fitting)


def _conversion(command: AtcCommand, model: onnx.ModelProto, *flags: str) -> str:
    opset, path = opsets_of(model).get("", ATC_OPSET), command["model"]
    target = opset if 11 <= opset <= ATC_OPSET else ATC_OPSET
    written = f"{os.path.splitext(path)[0]}_atc.onnx"
    return shlex.join(["ge-opt", path, *flags, "--opset", str(target), "-o", written])


def check_parsers(command: AtcCommand, model: onnx.ModelProto) -> None:
    opset, cure = opsets_of(model).get("", ATC_OPSET), _conversion(command, model)
    nodes = [*all_nodes(model.graph.node)]
    lacking = listing(sorted({*map(converter_key, nodes)} - parsed_types(opset)))
    if lacking and not _OLDEST_OPSET <= opset <= ATC_OPSET:
        cause = f"atc has no parsers for opset {opset}, which {lacking} would need"
        command.errors[f"{cause}; give it a converted file"] = cure
    elif any(map(Functions(model).called_by, nodes)):
        command.errors["atc does not expand functions; give it a converted file"] = cure
    elif lacking:
        cause = f"no public plug-in parses {lacking} at opset {opset}"
        command.warnings[f"{cause}, though your toolkit may"] = ""
    elif len(model.opset_import) > 1:
        command.warnings["older releases refuse more than one opset_import"] = cure


def check_resizes(command: AtcCommand, model: onnx.ModelProto, root: ge.Graph) -> None:
    """An attribute that the parser skips is an error where it changes a result."""
    parts: dict[str, list[ge.Node]] = {}
    for node in root.all_nodes():
        parts.setdefault(original_names(node)[-1], []).append(node)
    for proto in all_nodes(model.graph.node):
        if proto.op_type != "Resize" or not (nodes := parts.get(name_of(proto))):
            continue
        for key, differs in _skipped_attributes(proto, nodes).items():
            cause = f"atc's parser ignores {key} of Resize {quote(name_of(proto))}"
            if differs:
                command.misread[f"{cause}, so results differ"] = name_of(proto)
            elif differs is None:
                command.warnings[f"{cause}, so results may differ"] = ""
    # Another gear may have shown other nodes, and one command must cure them all.
    names = dict.fromkeys(command.misread.values())
    listed = ",".join(json.dumps(name, ensure_ascii=False) for name in names)
    cure = _conversion(command, model, "-f", f"onnx{{expand_resizes={listed}}}")
    command.errors |= dict.fromkeys(command.misread, cure)


def _skipped_attributes(proto: onnx.NodeProto, nodes: list[ge.Node]) -> dict[str, Any]:
    """Whether each matters to the Resize that became `nodes`, or None for a doubt."""
    get = {each.name: attribute_value(each, "") for each in proto.attribute}.get
    mode, policy = get("mode", "nearest"), get("keep_aspect_ratio_policy", "stretch")
    axes = tuple(range(len(nodes[-1].output_desc(0).shape)))
    return {
        "nearest_mode": _picks_other_pixels(nodes[-1]),
        "cubic_coeff_a": mode == "cubic" and get("cubic_coeff_a", -0.75) != -0.75,
        "exclude_outside": mode == "cubic" and get("exclude_outside", 0),
        "antialias": mode != "nearest" and get("antialias", 0) and _shrinks(nodes),
        "axes": get("axes", axes) != axes,
        "keep_aspect_ratio_policy": policy != "stretch" and any(proto.input[3:]),
    }


def _shrinks(nodes: list[ge.Node]) -> bool | None:
    new = nodes[-1].output_desc(0).shape
    read = (n.input_desc(0).shape for n in nodes if n.data_operands)
    old = next((shape for shape in read if len(shape) == len(new)), new)
    return any(0 <= b < a for a, b in zip(old, new, strict=True)) or None


def _picks_other_pixels(node: ge.Node) -> bool | None:
    """atc makes TensorFlow's op of a nearest Resize, which rounds in its own way."""
    if not isinstance(node, ge.Resize) or node.mode != "nearest":
        return False
    own = node.coordinate_transformation_mode, node.nearest_mode
    theirs = own[0].removeprefix("pytorch_"), "round_prefer_ceil"
    if theirs[0] not in ("half_pixel", "align_corners"):
        theirs = "asymmetric", "floor"
    old, new = node.input_desc(0).shape, node.output_desc(0).shape
    source = node.scales and ge.producer(node.scales)
    weights = source.weights if isinstance(source, ge.Const) else None
    scales = weights and weights.to_numpy()
    if scales is not None and scales.size == len(old) and not (scales % 1).any():
        # With whole factors, one size stands for all.
        old = tuple(n if n > 0 else 2 for n in old)
        new = tuple(map(int, scales * old))
    if min(*old, *new) < 0 or own[0] == "tf_crop_and_resize":
        return False if own == theirs else None
    keys = "coordinate_transformation_mode", "nearest_mode"
    parsed = ge.Resize(node.node_name, [], [], dict(zip(keys, theirs, strict=True)))

    def pixels(node: ge.Resize, scales: Any) -> list[Any]:
        found = resize_samplings(node, old, new, None, scales)
        changed = (x for x in found if old[x.axis] != new[x.axis])
        return [x.pixels.clip(0, old[x.axis] - 1).tolist() for x in changed]

    return pixels(node, scales) != pixels(parsed, None)
