"""What a caller gives a model and gets back, in the caller's order."""

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple, cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from xdsl_ge.analysis.order import Loops, topological_order
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import (
    GeError,
    UsageError,
    counted,
    did_you_mean,
    quote,
)
from xdsl_ge.dialects.ge.marks import DEFAULT_VALUE, HAS_NAMED_OUTPUTS, OUTPUT_NAME

VARIABLE_PREFIX = "variables/"
"""What sets a variable apart from the outputs in an .npz file."""


def input_indexes(root: ge.Graph) -> dict[ge.Node, int]:
    """In order. Inputs without an index take the free ones, as they stand."""
    inputs = (n for n in root.nodes if isinstance(n, ge.Data) and not n.data_operands)
    stated = {node: node.get("index") for node in inputs}
    taken = {index for index in stated.values() if type(index) is int}
    free = (index for index in count() if index not in taken)
    places = [(n, i if type(i) is int else next(free)) for n, i in stated.items()]
    return dict(sorted(places, key=lambda place: place[1]))


def model_inputs(root: ge.Graph) -> list[ge.Node]:
    return list(input_indexes(root))


def default_of(node: ge.Node) -> ge.Weights | None:
    """What an input is when it is not given, if the model says."""
    weights = node.attributes.get(DEFAULT_VALUE)
    is_given = isinstance(weights, ge.Weights) and not weights.is_stripped
    return cast(ge.Weights, weights) if is_given else None


class Result(NamedTuple):
    value: SSAValue
    reader: ge.InputPort | None
    """The input of the NetOutput, if the graph has one."""
    name: str = ""

    @property
    def desc(self) -> ge.Descriptor:
        if self.reader is None:
            return ge.descriptor_of(self.value)
        return self.reader.node.input_desc(self.reader.port)

    @property
    def framework_name(self) -> str:
        """The name that the tensor had in the user's framework, if it is recorded."""
        name = self.desc.details.data.get(OUTPUT_NAME)
        return name.data if isinstance(name, StringAttr) else ""


def has_declared_results(root: ge.Graph) -> bool:
    return root.net_output is not None or bool(root.listed("output"))


def model_results(root: ge.Graph) -> list[Result]:
    """
    The NetOutput's inputs, or else the listed outputs, or else the sinks'. Each has
    the name that it had in its framework, or else one that tells its position.
    """
    found: dict[str, Result] = {}
    is_named = HAS_NAMED_OUTPUTS in root.attributes
    for position, result in enumerate(_unnamed_results(root)):
        name = result.framework_name if is_named else ""
        if not name or name in found or name.startswith(VARIABLE_PREFIX):
            name = f"output_{position}"
        while name in found:
            name += "_"
        found[name] = result._replace(name=name)
    return list(found.values())


def _unnamed_results(root: ge.Graph) -> list[Result]:
    nodes = root.nodes
    if outputs := [node for node in nodes if isinstance(node, ge.NetOutput)]:
        return [
            Result(value, ge.InputPort(node, port))
            for node in outputs
            for port, value in node.connected_inputs()
        ]
    if listed := root.listed("output"):
        values = {
            (node.node_name, str(port)): value
            for node in nodes
            for port, value in enumerate(node.outputs)
        }
        names = {node.node_name for node in nodes}
        if lost := [name for name, _ in listed if name not in names]:
            raise GeError(f"it lists the output {quote(lost[0])}, but lacks it", root)
        # A target that only has to run is listed too, and has no such output.
        return [Result(values[entry], None) for entry in listed if entry in values]
    return [
        Result(value, None)
        for node in nodes
        if not isinstance(node, ge.Data | ge.Variable | ge.Assignment)
        and not any(result.uses for result in node.results)
        for value in node.outputs
    ]


def parse_out_nodes(text: str) -> list[str]:
    """The entries of atc's `--out_nodes`: `a:0;b:1`."""
    if not (entries := [entry.strip() for entry in text.split(";") if entry.strip()]):
        raise UsageError(f"expected results as in a:0;b:1, not {quote(text)}")
    return entries


def named_output(entry: str, names: Collection[str]) -> tuple[str, int]:
    """The node and the port that an entry stands for. A bare name is output 0."""
    name, _, port = entry.rpartition(":")
    if not (name and port.isascii() and port.isdecimal() and len(port) < 10):
        name, port = entry, "0"
    if name in names:
        return name, int(port)
    if entry in names:
        return entry, 0
    raise GeError(f"the model has no node {quote(name)}{did_you_mean(name, names)}")


def output_at(node: ge.Node, port: int) -> SSAValue:
    if port >= node.output_count:
        count = counted(node.output_count, "output")
        raise GeError(f"it has {count}, and so no output {port}", node)
    return node.results[port]


def refuse_results_in_loops(results: Sequence[SSAValue]) -> None:
    loops = Loops(topological_order(ge.producer(results[0]).graph))
    for node in map(ge.producer, results):
        if loops.output_frame(node).depth:
            problem = "it has a value in each iteration of a loop, so it is no result"
            raise GeError(f"{problem}; name one of the loop's Exit nodes", node)
