"""Puts a built graph in the place of some nodes, by GE's rules."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from xdsl_ge.analysis.order import forward_predecessors, topological_order
from xdsl_ge.analysis.shapes.inference import ShapeInference
from xdsl_ge.analysis.shapes.infos import elements_of, info_of
from xdsl_ge.analysis.walks import reached, successors
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, listing, quote
from xdsl_ge.dialects.ge.edges import users
from xdsl_ge.dialects.ge.marks import STREAM_LABEL
from xdsl_ge.tools.cann.builder import ends_of
from xdsl_ge.tools.cann.context import PassContext, expect, require, running_pass
from xdsl_ge.tools.cann.graph import Graph, Node, output_port
from xdsl_ge.tools.cann.shapes import describe_new, following
from xdsl_ge.transforms.ops.descriptors import write_descriptors
from xdsl_ge.transforms.ops.infer_shapes import evaluate
from xdsl_ge.transforms.rewriting.nodes import duplicate
from xdsl_ge.transforms.rewriting.rewriter import current_rewriter, rename_subgraphs

_SUCCESS, _FAILED = 0, 0xFFFFFFFF
_APART = "the nodes are not in one graph"

_SCOPES = f"""
    {STREAM_LABEL} _super_kernel_scope _super_kernel_options _op_aicore_num
    _op_vectorcore_num _deterministic _deterministic_level
""".split()
"""Nodes that differ in one of these attributes cannot become one."""


class Region(NamedTuple):
    inputs: Sequence[SSAValue]
    nodes: Sequence[ge.Node]
    outputs: Sequence[SSAValue]

    @staticmethod
    def of(node: ge.Node) -> "Region":
        return Region([*dict.fromkeys(node.data_operands)], [node], node.outputs)

    def why_open(self) -> str | None:
        inside, ends = set(self.nodes), set(map(ge.producer, self.outputs))
        for node in (node for node in self.nodes if node not in ends):
            for user in (user for y in node.outputs for user in users(y)):
                if user not in inside and len(inside) > 1:
                    return f"{quote(user.node_name)} reads {quote(node.node_name)} too"
        return None


class Located:
    """A match or a boundary."""

    def region(self) -> Region:
        raise NotImplementedError


class SubgraphInput:
    def __init__(self, node_inputs: Iterable[tuple[Node, int]] = ()) -> None:
        self.ports = [(expect(node, Node), port) for node, port in node_inputs]

    def add_input(self, node: Node, out_index: int) -> int:
        self.ports.append((expect(node, Node), out_index))
        return _SUCCESS


class SubgraphOutput:
    def __init__(self, node: Node | None = None, out_index: int = 0) -> None:
        self.ir = None if node is None else expect(node, Node).result(out_index)

    def set_output(self, node: Node, out_index: int) -> int:
        if self.ir is not None:
            return _FAILED
        self.ir = expect(node, Node).result(out_index)
        return _SUCCESS


class SubgraphBoundary(Located):
    def __init__(self) -> None:
        self._inputs: dict[int, SubgraphInput] = {}
        self._outputs: dict[int, SubgraphOutput] = {}

    def add_input(self, index: int, input: SubgraphInput) -> int:
        return _fill(self._inputs, index, expect(input, SubgraphInput))

    def add_output(self, index: int, output: SubgraphOutput) -> int:
        return _fill(self._outputs, index, expect(output, SubgraphOutput))

    def region(self) -> Region:
        inputs: list[SSAValue] = []
        for index in range(len(self._inputs)):
            ports = self._inputs.get(index, SubgraphInput()).ports
            values = {node.source(port) for node, port in ports}
            require(len(values) == 1, f"boundary input {index} must be one tensor")
            inputs += values
        slots = map(self._outputs.get, range(len(self._outputs)))
        outputs = [slot.ir for slot in slots if slot and slot.ir]
        is_whole = outputs and len(outputs) == len(self._outputs)
        require(is_whole, "the boundary needs outputs that are numbered from 0")
        outside = set(map(ge.producer, inputs))
        found = reached(
            map(ge.producer, outputs),
            lambda node: set(map(ge.producer, node.data_operands)) - outside,
        )
        nodes = sorted(found, key=lambda node: node.node_name)
        return Region(inputs, nodes, outputs)


def _fill(slots: dict[int, Any], index: int, content: object) -> int:
    is_taken = expect(index, int) in slots
    slots.setdefault(index, content)
    return _FAILED if is_taken else _SUCCESS


class SubgraphRewriter:
    @staticmethod
    def replace(
        boundary: SubgraphBoundary, replacement: Graph, context: object = None
    ) -> int | None:
        """With the context a failure is raised, and without it a status is given."""
        try:
            region = expect(boundary, SubgraphBoundary).region()
            if context is not None:
                require(*can_fuse(map(Node, region.nodes)))
            replace(region, replacement)
        except RuntimeError as error:
            if context is not None:
                expect(context, PassContext).set_error_message(str(error))
                raise
            running_pass.get().report.warning(None, f"nothing replaced: {error}")
            return _FAILED
        return _SUCCESS if context is None else None


class FuseCheckResult(NamedTuple):
    ok: bool
    reason: str = ""


def can_fuse(nodes: Iterable[Node]) -> FuseCheckResult:
    found = [expect(node, Node).ir for node in nodes]
    reason = _why_apart(found) or why_cycle(found)
    return FuseCheckResult(not reason, reason or "")


def report_fuse(
    nodes_before: Iterable[Node], nodes_after: Iterable[Node], context: PassContext
) -> None:
    before = [expect(node, Node) for node in nodes_before]
    graphs = {expect(node, Node).ir.graph for node in (*before, *nodes_after)}
    require(before and len(graphs) == 1 and all(graphs), _APART)
    names = listing([quote(node.name) for node in before])
    expect(context, PassContext).report.remark(before[-1].ir, f"fused {names}")


def _why_apart(nodes: Sequence[ge.Node]) -> str | None:
    if len({node.graph for node in nodes}) != 1 or nodes[0].parent is None:
        return _APART
    for key in _SCOPES:
        if len({node.attributes[key] for node in nodes if key in node.attributes}) > 1:
            return f"the nodes differ in {key}"
    return None


def why_cycle(nodes: Collection[ge.Node]) -> str | None:
    inside = set(nodes)
    ends = [n for n in inside if not inside.issuperset(successors(n) or [None])]
    # If all ways out lead through one node, none leads back. That spares the walk.
    if len(ends) > 1:
        sources = {s for node in inside for s in forward_predecessors(node)} - inside
        if not inside.isdisjoint(reached(sources, forward_predecessors)):
            return "a path leaves the nodes and comes back, which would make a cycle"
    return None


def _check_count(noun: str, built: Sequence[object], old: Sequence[object]) -> None:
    problem = f"the replacement has {counted(len(built), noun)}"
    require(len(built) == len(old), f"{problem}, but what it replaces has {len(old)}")


def infer_shape(graph: Graph, source: Node | Located) -> None:
    is_node = isinstance(source, Node)
    region = Region.of(source.ir) if is_node else expect(source, Located).region()
    inputs, outputs = ends_of(root := expect(graph, Graph).ir)
    _check_count("input", inputs, region.inputs)
    given: dict[ge.Node, ge.TensorInfo] = {}
    for data, value in zip(map(ge.producer, inputs), region.inputs, strict=True):
        data.set_output_desc(0, desc := ge.Descriptor.of(value.type))
        if isinstance(const := ge.producer(value), ge.Const) and const.weights:
            given[data] = info_of(desc)._replace(elements=elements_of(const.weights))
    old = map(ge.descriptor_of, region.outputs)
    nodes = [node for each in root.all_graphs() for node in topological_order(each)]
    describe_new(nodes, dict(zip(outputs, old, strict=False)), trusts_shapes=False)
    found = ShapeInference(evaluate, given=given).run(root)
    for node, problem in found.problems.items():
        require(not problem.is_certain, f"the new {node.op_type}: {problem.message}")
    write_descriptors(nodes, found)


def replace(region: Region, replacement: Graph) -> list[ge.Node]:
    """Gives the new nodes. If it raises `RuntimeError`, nothing has changed."""
    inputs, outputs = ends_of(expect(replacement, Graph).ir)
    _check_count("input", inputs, region.inputs)
    _check_count("output", outputs, region.outputs)
    reason = _why_apart(region.nodes) or region.why_open()
    require(not reason, f"the nodes cannot be replaced: {reason}")
    context, old = running_pass.get(), set(region.nodes)
    readers = [
        [e for e in ge.consumers(y) if e.node not in old] for y in region.outputs
    ]
    at = ge.producer(region.outputs[0]) if region.outputs else region.nodes[0]
    values = dict(zip(inputs, region.inputs, strict=True))
    new = _copy_in(replacement.ir, values, at)
    results = [values[y] for y in outputs]
    for key in _SCOPES:
        for holder in [node for node in region.nodes if key in node.attributes][:1]:
            for node in new:
                node.attributes.setdefault(key, holder.attributes[key])

    held = [n for node in new for graph in node.subgraphs for n in graph.all_nodes()]
    stands_for = dict(zip(results, map(ge.descriptor_of, region.outputs), strict=True))
    is_late = not context.is_before_inference
    shapeless = describe_new(new + held, stands_for, trusts_shapes=is_late)
    if is_late:
        problem = "has no shape, and at this stage GE infers none: call infer_shape"
        for node in shapeless:
            context.report.warning(None, f"a new {node.op_type} {problem}")
    waits = _carry_control_edges(region.nodes, new)
    for edges, before, value in zip(readers, region.outputs, results, strict=True):
        # An output that is just an input has no new node to wait in its readers' place.
        _redirect(edges, before, value, [] if ge.producer(value) in new else waits)
    made = listing([node.op_type for node in new]) or "its input"
    gone = listing([quote(node.node_name) for node in region.nodes])
    context.report.remark(at, f"replaced {gone} by {made}")
    _remove_unread(region.nodes)
    return new


def _copy_in(
    built: ge.Graph, values: dict[SSAValue, SSAValue], at: ge.Node
) -> list[ge.Node]:
    """`values` maps the built graph's inputs, and gains its other values."""
    rewriter, twins = current_rewriter(), dict[ge.Node, ge.Node]()
    for node in topological_order(built):
        if isinstance(node, ge.Data | ge.NetOutput):
            continue
        twin = twins[node] = duplicate(node)
        name = f"{at.node_name}_{node.op_type}"
        twin.node_name = rewriter.names.fresh(at.graph, name)
        descs = [node.input_desc(port) for port in range(len(node.inputs))]
        twin.reconnect([x and values[x] for x in node.inputs], descs)
        rename_subgraphs(rewriter.insert(twin, at))
        for source in node.control_inputs:
            earlier = twins.get(source) or ge.producer(values[source.results[0]])
            rewriter.wait(twin, [earlier])
        values.update(zip(node.outputs, twin.outputs, strict=True))
    return list(twins.values())


def _carry_control_edges(old: Sequence[ge.Node], new: list[ge.Node]) -> list[ge.Node]:
    """Gives what the old nodes waited for."""
    rewriter, inside = current_rewriter(), set(old)
    waits = [source for n in old for source in n.control_inputs if source not in inside]
    for node in new:
        rewriter.wait(node, waits)
    for successor in [s for n in old for s in n.control_successors if s not in inside]:
        rewriter.wait(successor, new or waits)
    return waits


def _redirect(
    edges: Sequence[ge.InputPort], old: SSAValue, new: SSAValue, waits: list[ge.Node]
) -> None:
    rewriter = current_rewriter()
    for node, _ in edges:
        if rewriter.can_wait([node], waits):
            rewriter.wait(node, waits)
    plain = [edge for edge in edges if not edge.node.reshapes_input(edge.port)]
    rewriter.redirect(edges, new)
    for node, port in plain:
        node.set_input_desc(port, following(node.input_desc(port), new))
    # Until GE adds the NetOutput, a graph lists its results by name.
    if (source := ge.producer(old)).node_name in source.graph.listed_names:
        before, after = ((n.name, str(i)) for n, i in map(output_port, (old, new)))
        entries = [after if e == before else e for e in source.graph.listed("output")]
        source.graph.set_listed("output", entries)


def _remove_unread(nodes: Sequence[ge.Node]) -> None:
    """Whatever their types, and whatever waits for them."""
    inside, pending = set(nodes), list(nodes)
    while pending:
        node = pending.pop()
        if node.parent is not None and not any(y.uses for y in node.outputs):
            pending += (s for s in map(ge.producer, node.data_operands) if s in inside)
            node.drop_control_successors()
            current_rewriter().erase(node)
