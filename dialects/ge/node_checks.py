"""What must hold for every node, whatever its op. Each raises `VerifyException`."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, cast

from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.descriptor import Descriptor
from xdsl_ge.dialects.ge.edges import is_control
from xdsl_ge.dialects.ge.ports import PLAIN_PORT, UNTYPED_DETAILS, Ports

if TYPE_CHECKING:
    from xdsl_ge.dialects.ge.node import Node


def verify_frame(node: Node) -> None:
    properties = node.properties
    if "name" not in properties or not node.node_name:
        raise VerifyException("a node needs a name")
    if ("type" in properties) != (node.name == "ge.Op"):
        raise VerifyException("ge.Op, and no other op, has the property `type`")
    if "type" in properties and not node.op_type:
        raise VerifyException("a node needs a type")
    if node.parent is None or getattr(node.graph, "name", None) != "ge.graph":
        raise VerifyException("a node must stand in a ge.graph")
    if node.successor_uses:
        raise VerifyException("a node has no successor blocks")


def verify_ports(node: Node) -> None:
    data, outputs, absent = node.data_operands, node.outputs, node.absent_ports
    for value in data:
        if is_control(value):
            raise VerifyException("control inputs must follow all data inputs")
    input_count = len(data) + len(absent)
    if absent or "inputs" in node.properties or "outputs" in node.properties:
        _verify_recorded_ports(node, input_count, len(outputs))
    signature = node.declared_signature()
    if problem := signature.port_mismatch(input_count, absent, len(outputs)):
        raise VerifyException(f"{node.op_type} {problem}")
    for output in outputs:
        Descriptor.of(output.type)


def _verify_recorded_ports(node: Node, input_count: int, output_count: int) -> None:
    inputs = cast("Ports | None", node.properties.get("inputs"))
    outputs = cast("Ports | None", node.properties.get("outputs"))
    _verify_range(absent := node.absent_ports, input_count, "input")
    if inputs is not None:
        _verify_range(inputs.data, input_count, "input")
        for port in absent:
            recorded = inputs.data.get(port, PLAIN_PORT)
            if recorded.type is None and recorded.details.data:
                raise VerifyException(UNTYPED_DETAILS)
        for port in inputs.with_encoding:
            node.input_desc(port)
    if outputs is not None:
        _verify_range(outputs.data, output_count, "output")
        if any(port.type for port in outputs.data.values()):
            raise VerifyException("only an input can be read `as` another type")
        for port in outputs.with_encoding:
            node.output_desc(port)


def verify_regions(node: Node) -> None:
    if not node.has_subgraphs:
        raise VerifyException(f"{node.op_type} cannot hold subgraphs")
    region, *others = node.regions
    if others or len(region.blocks) != 1 or region.block.args:
        raise VerifyException("subgraphs stand together in one region of one block")
    if any(op.name != "ge.graph" for op in region.block.ops):
        raise VerifyException("only ge.graph can stand in a node's region")


def _verify_range(ports: Collection[int], count: int, side: str) -> None:
    if ports and not 0 <= min(ports) <= max(ports) < count:
        raise VerifyException(
            f"a port is out of range: the node has {counted(count, side)}"
        )
