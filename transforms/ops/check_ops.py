"""
Holds each node to its op's definition. Loading checks far less, on purpose: a dump that
is wrong is just the one that somebody needs to open.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_ge.analysis.memory_plan import is_finished
from xdsl_ge.analysis.shapes.declared import is_blank
from xdsl_ge.analysis.shapes.inference import ShapeInference, taken_branch
from xdsl_ge.analysis.shapes.infos import agree, describe, info_of, shapes_agree
from xdsl_ge.analysis.shapes.stage import needs_shapes
from xdsl_ge.analysis.subgraphs import results_of
from xdsl_ge.analysis.walks import held_nodes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted, printable, quote
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping
from xdsl_ge.dialects.ge.signature_table import registered_signature
from xdsl_ge.dialects.ge.storage import (
    BLOCKED_FORMATS,
    lacks_groups,
    stored_shape,
    with_groups,
)
from xdsl_ge.dialects.ge.tensor_info import may_be_equal, show
from xdsl_ge.transforms.ops.infer_shapes import evaluate

report = Reporter("check-ops")

_NEAR_MISS = 0.8


def _port_errors(node: ge.Node) -> Iterator[str]:
    """Loading gives the open op any node whose ports do not fit."""
    if not node.acts_as(ge.Op, ge.FrameworkOp) or node.is_fused:
        return
    # Where GE cuts a graph in parts, it ends each edge with a node of half its ports.
    if "peerIndex" in node.attributes:
        return
    known = ge.NODE_CLASSES.get(node.real_type)
    signature = known.declared_signature() if known else None
    signature = signature or registered_signature(node.real_type)
    if signature and (problem := node.misfit(signature)):
        yield f"{printable(node.real_type)} {problem}"


def _attribute_errors(node: ge.Node) -> Iterator[str]:
    op = node.unwrapped
    for name, declared in node.signature.attributes.items():
        if name not in node.attributes and not declared.is_required:
            continue
        try:
            value = op.attribute(name)
            implied = op.derive_attribute(name) if type(value) is int else None
            if implied not in (None, value):
                yield f"the attribute {name} is {value}, but must be {implied}"
        except ge.OpError as error:
            yield str(error)


def _warn_of_near_misses(node: ge.Node) -> None:
    declared, attributes = node.signature.attributes, node.attributes
    if not declared:
        return
    for key in attributes.keys() - declared.keys():
        meant = _nearest(key, tuple(declared))
        if meant is not None and meant not in attributes:
            report.warning(
                node,
                f"{printable(node.real_type)} has no attribute {quote(key)}, so it is "
                f"ignored; did you mean {quote(meant)}?",
            )


@lru_cache(maxsize=4096)
def _nearest(key: str, declared: tuple[str, ...]) -> str | None:
    if is_bookkeeping(key):
        return None
    return next(iter(get_close_matches(key, declared, 1, _NEAR_MISS)), None)


def _layout_errors(node: ge.Node) -> Iterator[str]:
    for port in range(node.output_count):
        if problem := _layout_error(node, node.output_desc(port)):
            yield f"output {port} {problem}"
    for port, recorded in node.ports("inputs").items():
        if recorded.type is None or (value := node.input(port)) is None:
            continue
        read, given = node.input_desc(port), ge.descriptor_of(value)
        if problem := _layout_error(node, read) or _edge_error(given, read):
            yield f"input {port} {problem}"


def _filter_handlers(start: ge.Node) -> Iterator[ge.Node]:
    """The node, and those that filters without a number of groups join it to."""
    waiting, seen = [start], {start}
    for node in waiting:
        yield node
        others = held_nodes(node)
        if node.acts_as(ge.Data, ge.NetOutput) and (holder := node.graph.holder):
            others.append(holder)
        for value in (*node.inputs, *node.outputs):
            if value and lacks_groups(ge.descriptor_of(value)):
                others += ge.producer(value), *(use.node for use in ge.consumers(value))
        waiting += (other for other in dict.fromkeys(others) if other not in seen)
        seen.update(others)


def _layout_error(node: ge.Node, desc: ge.Descriptor) -> str | None:
    if not desc.is_reformatted:
        return None
    if not desc.format.is_plain and desc.format.name not in BLOCKED_FORMATS:
        return None
    origin = f"{desc.origin_format} {show(desc.origin_shape)}"
    try:
        shape = stored_shape(desc)
    except ge.Unimplemented:
        return None
    except ge.OpError as error:
        return f"cannot store {origin} as {desc.format}: {error}"
    if may_be_equal(shape, desc.shape):
        return None
    if with_groups(desc, _filter_handlers(node)) is not desc:
        return None
    return f"is {desc}, but {origin} is stored as {show(shape)}"


def _edge_error(given: ge.Descriptor, read: ge.Descriptor) -> str | None:
    """An edge may reshape, and until GE inserts conversions its ends may differ."""
    sizes = given.byte_count, read.byte_count
    if shapes_agree(info_of(given).shape, info_of(read).shape):
        return None
    if any(desc.lacks_origin_shape and is_blank(desc) for desc in (given, read)):
        return None
    if None in sizes or sizes[0] == sizes[1]:
        return None
    if info_of(given).size == info_of(read).size or given.shape == read.shape:
        return None
    return f"is {given}, which cannot be read as {read}"


def _region_errors(node: ge.Node, found: ShapeInference) -> Iterator[str]:
    graphs = node.subgraphs
    wanted = registered_signature(node.real_type)
    if wanted and not wanted.subgraphs.takes(len(graphs)):
        described = wanted.subgraphs.describe("subgraph")
        yield f"{node.real_type} takes {described}, but has {len(graphs)}"
    elif not graphs:
        yield "it has no subgraph to run"
    elif node.acts_as(ge.While):
        yield from _loop_errors(node)
        yield from _result_errors(node, graphs[1], found)
    else:
        selector = next(iter(found.inputs[node]), None)
        taken = taken_branch(node, selector and selector.info)
        for number, graph in enumerate(graphs):
            if taken in (None, number):
                yield from _result_errors(node, graph, found)


def _loop_errors(node: ge.Node) -> Iterator[str]:
    if len(node.inputs) != node.output_count:
        yield (
            f"a While has an output for each input, but this has "
            f"{counted(len(node.inputs), 'input')} and "
            f"{counted(node.output_count, 'output')}"
        )
    output = node.subgraphs[0].net_output
    if (count := len(output.data_operands) if output else 0) != 1:
        yield f"its condition must give 1 result, not {count}"


def _result_errors(
    node: ge.Node, graph: ge.Graph, found: ShapeInference
) -> Iterator[str]:
    results = results_of(graph)
    for port in range(node.output_count):
        if port not in results:
            yield f"{graph.describe()} gives no result for output {port}"
            continue
        result = found.inputs[results[port].node][results[port].port]
        output = found.info(node.results[port])
        if result is None or result.follows_fault:
            continue
        given = result.info
        if node.as_op(ge.Call).has_gears and 0 <= given.size <= output.size:
            given = given._replace(shape=output.shape)
        if not agree(given, output):
            yield (
                f"output {port} is {describe(output)}, "
                f"but {graph.describe()} gives {describe(result.info)}"
            )


def _errors(node: ge.Node, found: ShapeInference, is_compiled: bool) -> list[str]:
    errors = [*_port_errors(node), *_attribute_errors(node)]
    if not found.ignores_blanks:
        errors += _layout_errors(node)
    if node.acts_as(ge.Call):
        errors += _region_errors(node, found)
    # Whatever else is wrong is likely to be the cause of this, too.
    if not errors and (problem := found.problems.get(node)):
        if is_compiled:
            # Its kernel was built for these descriptors, whatever its type says.
            report.warning(node, f"GE compiled it, although {problem.message}")
        elif problem.is_certain:
            return [problem.message]
        else:
            report.warning(node, f"it fails if it runs: {problem.message}")
    return errors


def _inference(root: ge.Graph) -> ShapeInference:
    return ShapeInference(
        evaluate, ignore_blanks=needs_shapes(root), keep_declared=True, only_shapes=True
    ).run(root)


def find_faults(root: ge.Graph) -> dict[ge.Node, str | None]:
    """The first error of each node, or None for one that fails only if it runs."""
    found, is_compiled = _inference(root), is_finished(root)
    faults: dict[ge.Node, str | None] = dict.fromkeys(found.problems)
    for node in root.all_nodes():
        if errors := _errors(node, found, is_compiled):
            faults[node] = errors[0]
    return faults


@dataclass(frozen=True)
class CheckOpsPass(ModulePass):
    """Fail on ports, attributes, types, shapes or regions that do not fit an op."""

    name = "check-ops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        wrong = 0
        for root in ge.root_graphs(op):
            if needs_shapes(root):
                report.warning(root, "it has no shapes yet; checking inferred ones")
            found, is_compiled = _inference(root), is_finished(root)
            for node in root.all_nodes():
                _warn_of_near_misses(node)
                errors = _errors(node, found, is_compiled)
                for error in errors:
                    report.error(node, error)
                wrong += bool(errors)
        if wrong:
            raise GeError(f"found faults in {counted(wrong, 'node')}")
