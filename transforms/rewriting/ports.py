"""The edits of `GraphRewriter` that change which ports a node has."""

from bisect import bisect

from xdsl.ir import SSAValue

from xdsl_ge.analysis.subgraphs import arguments_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.dialects.ge.descriptor import ABSENT_INPUT
from xdsl_ge.dialects.ge.ops.boundary import PARENT_INDEX
from xdsl_ge.transforms.rewriting.editor import GraphEditor, check_value, graph_of

_Inputs = list[tuple[SSAValue | None, ge.Descriptor]]


def add_input(
    editor: GraphEditor,
    node: ge.Node,
    value: SSAValue,
    port: int | None = None,
    desc: ge.Descriptor | None = None,
) -> int:
    """Connects an absent input, or by default one after the last. Gives its port."""
    check_value(value, graph_of(node))
    inputs = _inputs_of(node)
    port = len(inputs) if port is None else port
    if port < 0 or node.input(port) is not None:
        raise GeError(f"input {port} is not free", node)
    inputs += [(None, ABSENT_INPUT)] * (port + 1 - len(inputs))
    inputs[port] = value, desc or ge.Descriptor.of(value.type)
    _check_ports(node, inputs, node.output_count)
    _set_inputs(editor, node, inputs)
    return port


def remove_input(editor: GraphEditor, node: ge.Node, *ports: int) -> None:
    """
    An optional input becomes absent. After any other, the later ones move up, and the
    subgraphs' Data follow. A While loses the outputs of those numbers too.
    """
    graph_of(node)
    inputs, removed = _inputs_of(node), set(ports)
    declared, order = node.signature.inputs.ports, sorted(removed)
    for port in reversed(order):
        if not 0 <= port < len(inputs):
            raise GeError(f"it has no input {port}", node)
        is_fixed = not any(p.is_variadic for p in declared[: port + 1])
        if is_fixed and port < len(inputs) - 1:
            inputs[port] = None, ABSENT_INPUT
        else:
            del inputs[port]
    is_loop = node.acts_as(ge.While)
    _check_ports(node, inputs, node.output_count - is_loop * len(removed))
    arguments = [data for graph in node.subgraphs for data in arguments_of(graph)]
    gone = [data for data in arguments if data.parent_index in removed]
    for data in gone:
        for user, at in ge.consumers(data.results[0]):
            returned = user.parent_index(at) if isinstance(user, ge.NetOutput) else None
            if not (is_loop and returned in removed):
                port, reader = data.parent_index, quote(user.node_name)
                raise GeError(f"input {port} is still read by {reader}", node)
    if is_loop:
        _remove_outputs(editor, node, removed)
    for data in gone:
        editor.move_control_successors(data, data.control_inputs)
        editor.erase(data)
    for data in arguments:
        if (index := data.parent_index) is not None and (gap := bisect(order, index)):
            data.set(PARENT_INDEX, index - gap)
            if data.index:
                data.set("index", max(data.index - gap, 0))
    _set_inputs(editor, node, inputs)


def remove_output(editor: GraphEditor, node: ge.Node, *ports: int) -> None:
    """Removes outputs that nothing reads, also from the subgraphs' results."""
    graph_of(node)
    if node.acts_as(ge.While):
        raise GeError("a While loses an output together with its input", node)
    _check_ports(node, _inputs_of(node), node.output_count - len(set(ports)))
    _remove_outputs(editor, node, set(ports))


def _remove_outputs(editor: GraphEditor, node: ge.Node, ports: set[int]) -> None:
    order = sorted(ports)
    for port in order:
        if not 0 <= port < node.output_count:
            raise GeError(f"it has no output {port}", node)
        if node.results[port].uses:
            raise GeError(f"output {port} cannot be removed while it is read", node)
    for output in (graph.net_output for graph in node.subgraphs):
        if not isinstance(output, ge.NetOutput):
            continue
        kept: _Inputs = []
        for at, (value, desc) in enumerate(_inputs_of(output)):
            if (index := output.parent_index(at)) in ports:
                continue
            if index is not None and (gap := bisect(order, index)):
                desc = desc.with_details({PARENT_INDEX: ge.to_attribute(index - gap)})
            kept.append((value, desc))
        _set_inputs(editor, output, kept)
    node.drop_output(*ports)
    _forget_port_names(node, "output")
    editor.modified(node)


def _inputs_of(node: ge.Node) -> _Inputs:
    return [(value, node.input_desc(port)) for port, value in enumerate(node.inputs)]


def _check_ports(node: ge.Node, inputs: _Inputs, outputs: int) -> None:
    absent = [port for port, (value, _) in enumerate(inputs) if value is None]
    if problem := node.declared_signature().port_mismatch(len(inputs), absent, outputs):
        raise GeError(f"after this edit, {node.op_type} {problem}", node)


def _set_inputs(editor: GraphEditor, node: ge.Node, inputs: _Inputs) -> None:
    is_resized = len(inputs) != len(node.inputs)
    node.reconnect([value for value, _ in inputs], [desc for _, desc in inputs])
    if node.regions or node.acts_as(ge.AnyMerge, ge.NetOutput):
        editor.forget_analyses()  # They know by port where these pass a buffer on.
    if is_resized:
        _forget_port_names(node, "input")
        if "N" in node.attributes and (count := node.derive_attribute("N")):
            node.set("N", count)
    editor.modified(node)


def _forget_port_names(node: ge.Node, side: str) -> None:
    """GE's record of them no longer fits, and the op's signature has them too."""
    for spelling in ("name_key", "name_value", "name_idx_key", "name_idx_value"):
        node.unset(f"_{side}_{spelling}")
