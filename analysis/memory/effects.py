"""What one node does to memory: which inputs it reads, passes on or overwrites."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.attributes import TRUE


class Role(Enum):
    """How the memory model treats an op type."""

    COMPUTE = auto()
    """Reads its inputs and writes its outputs, as copies and unknown ops do too."""
    DATA = auto()
    CONSTANT = auto()
    VARIABLE = auto()
    OUTPUT = auto()
    ASSIGNMENT = auto()
    RESHAPE = auto()
    SWITCH = auto()
    ENTER = auto()
    EXIT = auto()
    NEXT_ITERATION = auto()
    MERGE = auto()
    WHILE = auto()
    CALL = auto()
    """Any other node that holds subgraphs."""


PASSING = (Role.RESHAPE, Role.SWITCH, Role.ENTER, Role.EXIT, Role.NEXT_ITERATION)
"""The roles whose outputs are all the buffer of input 0."""

_ROLES = (
    (ge.Data, Role.DATA),
    (ge.Const, Role.CONSTANT),
    (ge.Variable, Role.VARIABLE),
    (ge.NetOutput, Role.OUTPUT),
    (ge.Assignment, Role.ASSIGNMENT),
    (ge.Reshape | ge.Squeeze | ge.Unsqueeze | ge.ExpandDims, Role.RESHAPE),
    (ge.Switch, Role.SWITCH),
    (ge.Enter, Role.ENTER),
    (ge.Exit, Role.EXIT),
    (ge.NextIteration, Role.NEXT_ITERATION),
    (ge.Merge | ge.StreamMerge, Role.MERGE),
    (ge.While, Role.WHILE),
)
_WRAPPABLE = (*PASSING, Role.MERGE, Role.ASSIGNMENT)


@cache
def _role_of_class(cls: type[ge.Node]) -> Role:
    return next((role for c, role in _ROLES if issubclass(cls, c)), Role.COMPUTE)


def role_of(node: ge.Node) -> Role:
    role = _role_of_class(type(node))
    if role is not Role.COMPUTE:
        return role
    if node.regions and any(graph.graph_name for graph in node.subgraphs):
        return Role.CALL
    if isinstance(node, ge.FrameworkOp) and node.output_count:
        # No verifier has seen to the ports of a wrapped op.
        wrapped = _role_of_class(ge.NODE_CLASSES.get(node.original_type or "", ge.Op))
        if wrapped in _WRAPPABLE and node.input(0) is not None:
            return wrapped
    return role


def is_continuous(node: ge.Node, side: str) -> bool:
    """Whether the node's inputs or outputs must lie next to each other in memory."""
    marks = f"continuous_{side}", f"_no_padding_continuous_{side}"
    return any(map(node.is_marked, marks))


class Effects(NamedTuple):
    """
    A node's own reads and writes. A call reads no more than its predicate: the rest is
    done by the nodes of its subgraphs.
    """

    role: Role
    reads: Sequence[int] = ()
    """The input ports that it reads. Some may be absent."""
    fresh: Sequence[int] = ()
    """The outputs that it writes without regard to what their buffers held."""
    in_place: Sequence[tuple[int, int]] = ()
    """Each input port that it overwrites by declaration, with the output put there."""
    clobbers: Sequence[int] = ()
    """The other input ports that it overwrites by declaration, to no stated value."""

    @property
    def declared_ports(self) -> list[int]:
        return [*(port for port, _ in self.in_place), *self.clobbers]


def effects_of(node: ge.Node) -> Effects:
    role = role_of(node)
    if role in (Role.DATA, Role.CONSTANT, Role.VARIABLE, Role.WHILE):
        return Effects(role)
    inputs = range(len(node.inputs))
    if role in PASSING:
        return Effects(role, inputs[1:])
    match role:
        case Role.OUTPUT:
            return Effects(role, inputs if node.graph.holder is None else ())
        case Role.CALL:
            return Effects(role, (0,) if node.acts_as(ge.If, ge.Case) else ())
        case Role.MERGE:
            return Effects(role, (), range(1, node.output_count))
        case Role.ASSIGNMENT if node.output_count:
            return Effects(role, inputs, range(1, node.output_count), [(0, 0)])
        case Role.ASSIGNMENT:
            return Effects(role, inputs, (), (), (0,))
        case _:
            return _compute_effects(node, inputs)


def _compute_effects(node: ge.Node, inputs: range) -> Effects:
    outputs = range(node.output_count)
    reused = _reused_inputs(node)
    is_mutable = node.is_marked("_input_mutable")
    if not reused and not is_mutable:
        return Effects(Role.COMPUTE, inputs, outputs)
    taken = set(reused.values())
    mutable = node.connected_inputs() if is_mutable else ()
    return Effects(
        Role.COMPUTE,
        inputs,
        [output for output in outputs if output not in reused],
        [(port, output) for output, port in reused.items()],
        [port for port, _ in mutable if port not in taken],
    )


def _reused_inputs(node: ge.Node) -> dict[int, int]:
    """For each output that is written over an input, that input's port."""
    reused: dict[int, int] = {}
    if node.is_marked("reference"):
        inputs = _port_names(node, "input", node.signature.inputs.names)
        outputs = _port_names(node, "output", node.signature.outputs.names)
        reused = {i: inputs[name] for name, i in outputs.items() if name in inputs}
    for output, port in node.ports("outputs").items():
        details = port.details.data
        if details.get("reuse_input") == TRUE:
            index = details.get("reuse_input_index")
            number = 0 if index is None else ge.to_python(index)
            if type(number) is int:
                reused[output] = number
    return {
        output: port
        for output, port in reused.items()
        if 0 <= output < node.output_count and node.input(port) is not None
    }


def _port_names(node: ge.Node, side: str, known: Sequence[str]) -> dict[str, int]:
    """GE's record of the names, in its newer or older spelling, or else the op's."""
    for prefix in (f"_{side}_name", f"_{side}_name_idx"):
        names, ports = node.get(f"{prefix}_key"), node.get(f"{prefix}_value")
        if isinstance(names, tuple) and isinstance(ports, tuple):
            pairs = zip(names, ports, strict=False)
            return {n: p for n, p in pairs if isinstance(n, str) and type(p) is int}
    return {name: port for port, name in enumerate(known)}
