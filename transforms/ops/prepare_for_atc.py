"""
`prepare-for-atc`: completes what GE's loader needs and a typed or built graph lacks.

Our own passes forgive a lot, such as 1 for true, or a ConcatV2 that does not count its
inputs. GE does not, and the writers add nothing by themselves, to stay lossless.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

from xdsl.context import Context
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass

from xdsl_ge.analysis.interface import input_indexes
from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted, quote
from xdsl_ge.dialects.ge.attributes import Empty, TypeCode
from xdsl_ge.dialects.ge.fields import DESCRIBED_INPUTS, TYPE_AS_INTEGER
from xdsl_ge.dialects.ge.marks import OUTPUT_COUNTS
from xdsl_ge.dialects.ge.ports import AbsentInputs
from xdsl_ge.dialects.ge.signature import AttributeDef, PortList, Signature
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

_EMPTY_LISTS = {
    "ListBool": Empty("bool"),
    "ListFloat": Empty("float"),
    "ListString": Empty("string"),
    "ListType": Empty("dtype"),
    "ListListInt": Empty("int_list"),
}

# The attributes that count a variadic port.
_COUNTS = {"N": "inputs", **dict.fromkeys(OUTPUT_COUNTS, "outputs")}


class Gap(NamedTuple):
    """Something that GE needs, and a node or graph lacks."""

    subject: ge.Node | ge.Graph
    problem: str
    close: Callable[[], object] | None = None
    """Adds what is lacking, if that can be derived."""
    is_fatal: bool = True
    """Whether GE would refuse or misread the graph, rather than recover by itself."""


def _setting(node: ge.Node, attributes: dict[str, Attribute]) -> Callable[[], None]:
    return partial(node.attributes.update, attributes)


@dataclass(frozen=True)
class PrepareForAtcPass(ModulePass):
    """Completes the port names, attributes and indexes that GE's loader needs."""

    name = "prepare-for-atc"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        report = Reporter(self.name)
        alike: dict[str, list[Gap]] = {}
        for gap in prepare_for_atc(op):
            if gap.is_fatal:
                report.warning(gap.subject, gap.problem)
            else:
                # A dump has these at nearly every node, and they would bury the rest.
                alike.setdefault(gap.problem, []).append(gap)
        for problem, (first, *rest) in alike.items():
            more = f"; so too at {counted(len(rest), 'other node')}" if rest else ""
            report.warning(first.subject, problem + more)


def prepare_for_atc(module: ModuleOp) -> list[Gap]:
    """Closes every gap that it can, and gives the others."""
    left: list[Gap] = []
    for gap in find_gaps(module):
        if gap.close is None:
            left.append(gap)
        else:
            gap.close()
    return left


def name_ports(node: ge.Node) -> None:
    """Closes only the gaps in one node's port names, which a rewrite may open."""
    if node.is_fused or isinstance(node, ge.FrameworkOp | ge.Data | ge.Variable):
        return
    if signature := registered_signature(node.op_type):
        for gap in _port_gaps(node, signature):
            if gap.close is not None:
                gap.close()


def find_gaps(module: ModuleOp) -> Iterator[Gap]:
    rewriter = GraphRewriter()
    for root in ge.root_graphs(module):
        for graph in root.all_graphs():
            yield from _input_indexes(graph)
            yield from _listed_nodes(graph)
            for node in graph.nodes:
                yield from _node_gaps(node, rewriter)


def _input_indexes(graph: ge.Graph) -> Iterator[Gap]:
    """Without an `index`, each Data would be input 0."""
    if (holder := graph.holder) is None:
        indexes = input_indexes(graph)
    else:
        # A branch does not count the condition among its inputs.
        indexes = {
            data: max(data.parent_index - holder.signature.inputs.least, 0)
            for data in arguments_of(graph)
            if data.parent_index is not None
        }
    taken = Counter(indexes.values())
    for data, index in indexes.items():
        if "index" not in data.attributes:
            close = _setting(data, {"index": ge.to_attribute(index)})
            is_fatal = holder is None and len(indexes) > 1
            yield Gap(data, "it has no index", close, is_fatal)
        elif holder is None and taken[index] > 1:
            yield Gap(data, f"another Data also has the index {index}")


def _listed_nodes(graph: ge.Graph) -> Iterator[Gap]:
    listed = graph.listed_names
    for name in sorted(listed and listed - {node.node_name for node in graph.nodes}):
        problem = f"it lists {quote(name)} as an input or output, but has no such node"
        yield Gap(graph, problem)


def _node_gaps(node: ge.Node, rewriter: GraphRewriter) -> Iterator[Gap]:
    if DESCRIBED_INPUTS in node.fields:
        # GE makes an input port for each descriptor, and not for each edge.
        described = cast(int, ge.to_python(node.fields[DESCRIBED_INPUTS]))
        if any(value is not None for value in node.inputs[described:]):
            close = partial(_describe_all_inputs, node)
            yield Gap(node, "a connected input has no descriptor", close)
    if node.regions:
        names = [graph.graph_name for graph in node.subgraphs]
        if "" in names and any(names[names.index("") :]):
            yield Gap(node, "GE skips its empty subgraph, and would shift the next up")
    if isinstance(node, ge.Const) and node.weights is None:
        # Most dumps come like this, so it is no surprise when one is converted.
        yield Gap(node, "its weights were stripped", is_fatal=False)
    if isinstance(node, ge.FrameworkOp):
        return
    if node.is_fused:
        problem = "it is a fused kernel, so bring the graph from before the compile"
        yield Gap(node, problem, is_fatal=False)
    elif type(node) is ge.Identity and node.output_count > 1:
        # GE's own passes make these, but a model must fit the op's prototype.
        problem = "GE's Identity copies one tensor, and its IdentityN several"
        yield Gap(node, problem, partial(_make_identity_n, node, rewriter))
    elif (signature := registered_signature(node.op_type)) is not None:
        yield from _port_gaps(node, signature)
        yield from _attribute_gaps(node, signature)
    elif type(node) is ge.Op:
        problem = f"the type {quote(node.op_type)} has no known signature to complete"
        yield Gap(node, problem, is_fatal=False)
    else:
        yield from _attribute_gaps(node, node.signature)


def _make_identity_n(node: ge.Node, rewriter: GraphRewriter) -> None:
    new = ge.IdentityN.assemble(
        [value.type for value in node.outputs], node.properties, node.attributes
    )
    new.operands = node.data_operands
    rewriter.substitute(node, rewriter.insert(new, node))
    name_ports(new)


def _describe_all_inputs(node: ge.Node) -> None:
    rest = {key: v for key, v in node.fields.items() if key != DESCRIBED_INPUTS}
    del node.properties["fields"]
    if rest:
        node.properties["fields"] = DictionaryAttr(rest)


def _add_idle_input(node: ge.Node) -> None:
    node.properties["absent"] = AbsentInputs((0,))
    node.set_input_desc(0, node.output_desc(0))


def _port_gaps(node: ge.Node, signature: Signature) -> Iterator[Gap]:
    inputs, outputs = len(node.inputs), node.output_count
    if isinstance(node, ge.Data | ge.Variable) and not node.data_operands:
        # GE gives these an input that is never connected. The writers add a Data's.
        if not inputs and type(node) is not ge.Data:
            close = partial(_add_idle_input, node)
            yield Gap(node, "it lacks its unconnected input", close, is_fatal=False)
        inputs = max(inputs, 1)
    elif problem := signature.port_mismatch(inputs, node.absent_ports, outputs):
        yield Gap(node, f"GE's {node.op_type} {problem}")
        return
    for side, ports, number in (
        ("input", signature.inputs, inputs),
        ("output", signature.outputs, outputs),
    ):
        number = min(number, ports.most) if ports.most is not None else number
        if _names_fit(node, side, number, is_variadic=ports.most is None):
            continue
        try:
            names = _port_names(side, ports, number)
        except ge.OpError as error:
            yield Gap(node, f"its {side}s have no names, and {error}")
        else:
            # GE recovers the names of fixed ports from the op's prototype.
            close, is_fatal = _setting(node, names), ports.most is None
            yield Gap(node, f"its {side}s have no names", close, is_fatal)


def _names_fit(node: ge.Node, side: str, number: int, is_variadic: bool) -> bool:
    """Names from a file stay, unless a pass has since added or removed a port."""
    if f"_{side}_name_key" not in node.attributes:
        return not number
    names, ports = node.get(f"_{side}_name_key"), node.get(f"_{side}_name_value")
    if not isinstance(names, tuple) or not isinstance(ports, tuple):
        return False
    named, present = set(ports), set(range(number))
    covers = named == present if is_variadic else named >= present
    return covers and len(names) == len(ports)


@lru_cache(maxsize=1024)
def _port_names(side: str, ports: PortList, number: int) -> dict[str, Attribute]:
    expanded = ports.expand(number)
    names = [port.name for port in expanded]
    attributes = {
        f"_{side}_name_key": ge.to_attribute(names) if names else Empty("string"),
        f"_{side}_name_value": ge.to_attribute(range(len(names))),
    }
    if side == "input" and (optional := [p.name for p in expanded if p.is_optional]):
        attributes["_opt_input"] = ge.to_attribute(optional)
    return attributes


def _attribute_gaps(node: ge.Node, signature: Signature) -> Iterator[Gap]:
    for name, declared in signature.attributes.items():
        stored = node.attributes.get(name)
        value = _port_count(node, signature, name) if name in _COUNTS else None
        if value is not None:
            problem = f"the attribute {name} is not the number of its ports, {value}"
        elif stored is None:
            value = _derived(node, name)
            problem = f"the attribute {name} is missing"
        else:
            value = ge.to_python(stored)
            problem = f"the attribute {name} must be {declared.kind.description}"
        if value is None:
            if declared.is_required:
                yield Gap(node, problem)
        elif (wanted := as_declared(declared, value)) is None:
            yield Gap(node, problem)
        elif stored is None:
            # GE fills in defaults, which may be what the ports imply.
            is_fatal = declared.kind.read(value) != declared.default
            yield Gap(node, problem, _setting(node, {name: wanted}), is_fatal)
        elif wanted != stored:
            yield Gap(node, problem, _setting(node, {name: wanted}))


def _port_count(node: ge.Node, signature: Signature, name: str) -> int | None:
    """None unless the op has a single list of ports that the attribute could count."""
    ports: PortList = getattr(signature, _COUNTS[name])
    if sum(port.is_variadic for port in ports.ports) != 1:
        return None
    groups = ports.group(getattr(node, _COUNTS[name]))
    return len(groups[[port.is_variadic for port in ports.ports].index(True)])


def _derived(node: ge.Node, name: str) -> Any:
    try:
        return node.derive_attribute(name)
    except ge.OpError:
        return None


def as_declared(declared: AttributeDef, value: Any) -> Attribute | None:
    """The value in the declared kind, since GE's getters never convert."""
    kind = declared.kind
    if (read := kind.read(value)) is None:
        return None
    if read == () and kind.name in _EMPTY_LISTS:
        return _EMPTY_LISTS[kind.name]
    stored = kind.store(read)
    if declared.name == TYPE_AS_INTEGER:
        # The writers give this one attribute as an integer when it holds a type.
        if isinstance(stored, ge.DataType):
            return TypeCode(stored.code)
        if type(stored) is int:
            stored = ge.DataType.from_code(stored) or stored
    return ge.to_attribute(stored)
