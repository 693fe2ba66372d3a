"""What atc calls the parts of a model, and the flags that name them."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import onnx

from xdsl_ge.analysis.interface import model_inputs
from xdsl_ge.analysis.walks import reached
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import did_you_mean, listing, quote
from xdsl_ge.dialects.ge.origins import original_names
from xdsl_ge.dialects.ge.signature_table import registered_types
from xdsl_ge.formats.onnx.nodes import named_for_atc
from xdsl_ge.formats.onnx.reading import declared_shape
from xdsl_ge.formats.tensorflow.reading import shape_of
from xdsl_ge.tools.atc_check.command import AtcCommand, give
from xdsl_ge.transforms.ascend.keep_dtype import TYPE_PREFIX, read_keep_list

Shapes = Mapping[str, ge.Ints]


class Parts(NamedTuple):
    """A model's names, from the file itself, which may hold ops that we cannot read."""

    inputs: Shapes
    nodes: Collection[str]
    tensors: Mapping[str, str] = {}
    """ONNX's, each with the `NODE:PORT` that gives it."""
    outputs: Sequence[str] = ()

    def ports(self, entries: Iterable[str]) -> list[str]:
        """`--out_nodes` as `NODE:PORT`, even if it names tensors."""
        return [x if ":" in x else self.tensors.get(x, x) for x in entries]


def onnx_parts(graph: onnx.GraphProto) -> Parts:
    constants = {tensor.name for tensor in graph.initializer}
    given = [x for x in graph.input if x.name not in constants]
    inputs = {x.name: declared_shape(x.type) or () for x in given}
    nodes = {name: [name] for name in inputs}
    nodes |= {name: [*node.output] for node, name in named_for_atc(graph)}
    tensors = {y: f"{n}:{i}" for n, ys in nodes.items() for i, y in enumerate(ys)}
    outputs = [tensors.get(y.name, "") for y in graph.output]
    return Parts(inputs, nodes, tensors, outputs)


def tensorflow_parts(graph: Any, cuts: Shapes, results: Iterable[str]) -> Parts:
    """Any node may be made an input, and what no result then needs is dropped."""
    nodes = {n.name: [re.sub(r"^\^|:.*", "", x) for x in n.input] for n in graph.node}
    ends = {entry.partition(":")[0] for entry in results}
    ends = ends or set(nodes).difference(*nodes.values())
    needed = reached(ends, lambda name: () if name in cuts else nodes.get(name, ()))
    fed = [n for n in graph.node if n.op == "Placeholder" and n.name in needed]
    stated = ((n.name, x.value) for n in fed for x in n.attr if x.key == "shape")
    inputs = {name: () for name in (*cuts, *(n.name for n in fed)) if name in nodes}
    return Parts(inputs | {name: shape_of(x.shape) for name, x in stated}, nodes)


def air_parts(root: ge.Graph) -> Parts:
    inputs = {x.node_name: x.output_desc(0).origin_shape for x in model_inputs(root)}
    names = ((node.node_name, *original_names(node)) for node in root.all_nodes())
    return Parts(inputs, set[str]().union(*names))


def _cure(name: str, what: str, known: Collection[str], parts: Parts) -> str:
    """For a name that is not among the `known` inputs, nodes, outputs or tensors."""
    if what == "input":
        return f"name one of {listing([*map(quote, known)])}"
    if name.startswith("\ufeff"):
        return "save the file without a byte order mark"
    if port := parts.tensors.get(name) or parts.tensors.get(name.removesuffix(":0")):
        source = port.rpartition(":")[0] if what == "node" else port
        return f"write {quote(source)}, which gives that tensor"
    return did_you_mean(name, known).removeprefix("; ")


def check_names(command: AtcCommand, given: Shapes, parts: Parts) -> list[str]:
    """Checks the flags that name parts of the model, and gives the keep list."""
    tensors = parts.tensors

    def check(flag: str, names: Iterable[str], what: str, known: Collection[str]):
        for name in (name for name in names if name not in known):
            # A plug-in names the nodes that it makes after the ONNX node, as in a_Cast.
            is_made = what == "node" and any(
                name[: x.start()] in parts.nodes for x in re.finditer("_[A-Z]", name)
            )
            found = command.warnings if is_made and tensors else command.errors
            cause = f"--{flag}: the model has no {what} {quote(name)}"
            found[cause] = _cure(name, what, known, parts)

    results, halves = command.entries("out_nodes"), command.entries("input_fp16_nodes")
    check("input_shape", given, "input", parts.inputs)
    check("input_fp16_nodes", halves, "input", parts.inputs)
    # Only ONNX's files tell how many outputs a node has.
    used = {"0", *re.findall(r":(\d+)", command["out_nodes"] + command["output_type"])}
    ports = tensors.values() or (f"{n}:{i}" for n in parts.nodes for i in used)
    ports = {x for x in ports if x.count(":") == 1}
    if tensors and ":" not in command["out_nodes"]:
        check("out_nodes", results, "tensor", tensors)
    else:
        check("out_nodes", results, "output", ports)
    typed = [*filter(None, command.output_types())]
    check("output_type", typed, "output", ports)
    listed = parts.ports(results)
    if unlisted := [x for x in typed if x in ports and x not in listed]:
        all_ports = ";".join(dict.fromkeys([*(listed or parts.outputs), *unlisted]))
        cause = f"--output_type: {quote(unlisted[0])} is not in --out_nodes"
        command.errors[cause] = give("out_nodes", all_ports)
    if not os.path.isfile(path := command["keep_dtype"]):
        return []
    lines = read_keep_list(path, has_comments=False)
    kept = [x for x in lines if x.lstrip("\ufeff")[:1] not in "#"]
    types = (TYPE_PREFIX + x for x in (*registered_types(), *ge.NODE_CLASSES))
    # atc only logs a name that matches nothing here, and goes on.
    check("keep_dtype", kept, "node", {*parts.nodes, *types})
    return kept
