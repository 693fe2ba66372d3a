"""
The custom syntax's one inference: the inputs of a subgraph's NetOutput are the parent's
outputs in order, unless they say otherwise or the node is `unbound`.
"""

from xdsl_ge.dialects.ge.attributes import to_attribute
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.ops import PARENT_INDEX, NetOutput, While


def gives_outputs(holder: type[Node], position: int) -> bool:
    """Whether a subgraph's results are its parent's, as all but a condition's are."""
    return not (issubclass(holder, While) and position == 0)


def is_unbound(output: NetOutput) -> bool:
    ports = output.ports("inputs").values()
    return not any(PARENT_INDEX in port.details.data for port in ports)


def is_bound_in_order(output: NetOutput) -> bool:
    return all(
        output.parent_index(port) == (None if value is None else port)
        for port, value in enumerate(output.inputs)
    )


def bind_in_order(output: NetOutput) -> None:
    output.set_input_descs(
        {
            port: output.input_desc(port).with_details(
                {PARENT_INDEX: to_attribute(port)}
            )
            for port, _ in output.connected_inputs()
        }
    )
