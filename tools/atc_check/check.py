"""Checks a command against its model, and compiles each gear as we model atc."""

import os
from typing import Any, NamedTuple, get_args

from xdsl_ge.analysis.interface import default_of, model_inputs, model_results
from xdsl_ge.analysis.moves import find_moves
from xdsl_ge.analysis.reports.footprint.liveness import Footprint
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, ShapeError, quote
from xdsl_ge.dialects.ge.chips import find_chip
from xdsl_ge.formats.files import format_of
from xdsl_ge.formats.onnx.reading import read_model
from xdsl_ge.formats.streams import protect
from xdsl_ge.formats.tensorflow.reading import read_graph
from xdsl_ge.tools.atc_check import names, shapes
from xdsl_ge.tools.atc_check.command import FORMATS, AtcCommand, give
from xdsl_ge.tools.atc_check.onnx_nodes import check_parsers, check_resizes
from xdsl_ge.tools.loading import Ends, load
from xdsl_ge.tools.progress import Progress
from xdsl_ge.tools.running import choose_graph, transformed
from xdsl_ge.transforms.ascend.ascend_pipeline import AscendPipelinePass
from xdsl_ge.transforms.ascend.assign_precision import Mode
from xdsl_ge.transforms.ascend.keep_dtype import mark_listed
from xdsl_ge.transforms.ops.infer_shapes import with_shapes


class Compiled(NamedTuple):
    """What atc would make of one gear."""

    inputs: dict[str, str]
    outputs: dict[str, str]
    conversions: int | None = None
    peak_bytes: int | None = None


def check_command(command: AtcCommand, progress: Progress) -> list[Compiled]:
    """Adds to the command's findings. A model without gears counts as one."""
    if command["singleop"] or command["mode"] in ("1", "5", "6"):
        command.errors.clear()
        command.warnings["the command compiles no model, so nothing is checked"] = ""
        return []
    command.check_flags()
    given, path, model = shapes.given_shapes(command), command["model"], None
    if not (format := FORMATS.get(command["framework"])) or not os.path.isfile(path):
        command.not_modelled.append("the model")
        return []
    if format == "tensorflow" and format_of(path) == "ge-proto":
        command.errors["atc reads no TensorFlow graph as text"] = "write a binary .pb"
    protect(path)
    try:
        with open(path, "rb") as stream:
            if format == "onnx":
                check_parsers(command, model := read_model(stream))
                parts = names.onnx_parts(model.graph)
            elif format == "air":
                parts = names.air_parts(_load(command, {}))
            else:
                graph, results = read_graph(stream, path), command.entries("out_nodes")
                parts = names.tensorflow_parts(graph, given or {}, results)
    except GeError as error:
        fitting = [n for n, x in FORMATS.items() if format != x == format_of(path)]
        if not fitting:
            raise GeError(error.diagnostic.message, source=path) from error
        cure = give("framework", fitting[0])
        command.errors[f"{quote(path)} is not of this --framework"] = cure
        return []
    kept = names.check_names(command, given or {}, parts)
    if given is None or not given.keys() <= parts.inputs.keys():
        return []
    gears, found = shapes.checked_gears(command, given, parts.inputs), list[Compiled]()
    misfits: dict[str, names.Shapes] = {}
    for done, gear in enumerate(gears):
        progress.step("compiling", done, len(gears))
        try:
            root = _load(command, gear)
            if model:
                check_resizes(command, model, root)
            mark_listed(root, kept)
            found.append(_interface(command, root, parts))
            found[-1] = _with_costs(command, root, found[-1])
        except GeError as error:
            if cause := _explain(command, gear, error):
                misfits[cause] = gear
                command.errors[cause] = "give other sizes, or export with these dynamic"

    def fits(gear: names.Shapes) -> bool:
        """What has been compiled is not loaded again."""
        return gear not in misfits.values() if gear in gears else _fits(command, gear)

    if misfits and (cure := shapes.fitting_flag(command, given, parts.inputs, fits)):
        command.errors |= dict.fromkeys(misfits, cure)
    return found


def _load(command: AtcCommand, gear: names.Shapes) -> ge.Graph:
    ends = Ends(shapes.shapes_text(gear), command["out_nodes"])
    module = load(command["model"], FORMATS[command["framework"]], ends)
    return with_shapes(choose_graph(module, None))


def _fits(command: AtcCommand, gear: names.Shapes) -> bool:
    try:
        _load(command, gear)
    except GeError as error:
        return not isinstance(error, ShapeError)
    return True


def _explain(command: AtcCommand, gear: names.Shapes, error: GeError) -> str | None:
    """Shapes are to blame only if the model fits its own. Else the limit is ours."""
    problem = error.diagnostic.message
    if isinstance(error, ShapeError) and _fits(command, {}):
        return f"the shapes do not fit at {shapes.shapes_text(gear)}: {problem}"
    if not command.errors:
        command.warnings[f"we cannot follow atc all the way: {problem}"] = ""


def _interface(command: AtcCommand, root: ge.Graph, parts: names.Parts) -> Compiled:
    """In ONNX, atc takes an input with a default for a constant."""
    halves = dict.fromkeys(command.entries("input_fp16_nodes"), ge.DataType.FLOAT16)
    places = iter(parts.ports(command.entries("out_nodes")))
    types, gear = command.output_types(), Compiled({}, {})

    def text(desc: ge.Descriptor, dtype: ge.DataType | None) -> str:
        return str(desc.changed(dtype=dtype or desc.dtype))

    for x in model_inputs(root):
        if not (command["framework"] == "5" and default_of(x)):
            gear.inputs[x.node_name] = text(x.output_desc(0), halves.get(x.node_name))
    for y in model_results(root):
        gear.outputs[y.name] = text(y.desc, types.get(next(places, ""), types.get("")))
    return gear


def _with_costs(command: AtcCommand, root: ge.Graph, gear: Compiled) -> Compiled:
    mode: Any = command["precision_mode"] or command["precision_mode_v2"] or "fp16"
    if not find_chip(chip := command["soc_version"]):
        command.not_modelled.append(f"the chip {quote(chip)}")
        chip = None
    if mode not in get_args(Mode):
        command.not_modelled.append(f"the precision {quote(mode)}")
    if mode not in get_args(Mode) or command.errors:
        return gear
    pipeline = AscendPipelinePass(soc_version=chip, precision=mode, spare_sizes=False)
    footprint = Footprint(root := transformed(root, pipeline))
    retyping = (f"--{x}" for x in ("input_fp16_nodes", "output_type") if command[x])
    command.not_modelled += [f"what {flag} does to the figures" for flag in retyping]
    count = sum(move.kind == "conversion" for move in find_moves(root.all_nodes()))
    return Compiled(*gear[:2], count, None if footprint.unsized else footprint.peak)
