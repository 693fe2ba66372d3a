"""Writes the chosen formats into the nodes' descriptors."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Attribute, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.edges import users
from xdsl_ge.dialects.ge.operands import retype
from xdsl_ge.dialects.ge.ports import Ports
from xdsl_ge.dialects.ge.storage import stored_as
from xdsl_ge.dialects.ge.support import BlockedPorts, Blocks
from xdsl_ge.transforms.ascend.format_options import NodeKind
from xdsl_ge.transforms.ascend.insert_conversions import Inserter
from xdsl_ge.transforms.ascend.routes import origins_differ


class _Stored(NamedTuple):
    """The descriptors of a node's blocked ports."""

    inputs: dict[int, ge.Descriptor]
    outputs: dict[int, ge.Descriptor]
    recorded: Ports | None
    """The node's `outputs` property."""


def set_formats(
    chosen: Mapping[ge.Node, BlockedPorts], kinds: Mapping[ge.Node, NodeKind]
) -> None:
    """
    Describes these ports as blocked. All others keep their descriptors.

    An input is recorded by how it differs from its value. So all values get their types
    first, where `set_output_descs` would write each reader again for each of them.
    """
    known: dict[Hashable, _Stored] = {}
    stored: dict[ge.Node, _Stored] = {}
    for node, ports in chosen.items():
        if (key := (kinds[node], id(ports))) not in known:
            try:
                known[key] = _store(node, kinds[node], ports)
            except ge.OpError as error:
                raise GeError(f"it cannot take its format: {error}", node) from error
        stored[node] = known[key]
    retyped: dict[SSAValue, ge.Descriptor] = {}
    for node, (_, outputs, recorded) in stored.items():
        for port, desc in outputs.items():
            retype(value := node.results[port], desc.type)
            retyped[value] = desc
        _record(node, "outputs", recorded)
    _set_inputs(stored, retyped, kinds)
    _convert_where_origins_differ(stored, retyped)


def _store(node: ge.Node, kind: NodeKind, ports: BlockedPorts) -> _Stored:
    inputs = {i: _in_blocks(node.input_desc(i), to) for i, to in ports.inputs.items()}
    outputs = {i: _in_blocks(kind.outputs[i], to) for i, to in ports.outputs.items()}
    descs = (kind.outputs | outputs).values()
    recorded = Ports.for_descriptors(descs, [desc.type for desc in descs])
    return _Stored(inputs, outputs, recorded)


@lru_cache(maxsize=4096)
def _in_blocks(desc: ge.Descriptor, blocks: Blocks) -> ge.Descriptor:
    whole = desc.with_origin(format=blocks.origin, shape=desc.shape)
    return stored_as(whole, blocks.format)


def _set_inputs(
    stored: Mapping[ge.Node, _Stored],
    retyped: Mapping[SSAValue, ge.Descriptor],
    kinds: Mapping[ge.Node, NodeKind],
) -> None:
    """Nodes of one kind that change in the same way share the result."""
    known: dict[Hashable, Attribute | None] = {}
    for node in {*stored, *(node for value in retyped for node in users(value))}:
        kind, blocked = kinds[node], stored.get(node)
        key = kind, id(blocked), *map(id, map(retyped.get, node.operand_values))
        if key in known:
            _record(node, "inputs", known[key])
        else:
            kept = {i: d for i, d in kind.inputs.items() if node.input(i) in retyped}
            node.set_input_descs(kept | blocked.inputs if blocked else kept)
            known[key] = node.properties.get("inputs")


def _record(node: ge.Node, side: str, ports: Attribute | None) -> None:
    if ports is None:
        node.properties.pop(side, None)
    else:
        node.properties[side] = ports


def _convert_where_origins_differ(
    stored: Mapping[ge.Node, _Stored], retyped: Mapping[SSAValue, ge.Descriptor]
) -> None:
    """
    Where an edge reshapes between two ends in one blocked format, the conversions
    cannot wait: the edge would then say that it hands the blocks on as they are.
    """
    values = {
        value: None
        for node, blocked in stored.items()
        for port, read in blocked.inputs.items()
        if (value := node.input(port)) is not None
        and origins_differ(retyped.get(value) or ge.descriptor_of(value), read)
    }
    inserter = Inserter(by_origin=True)
    for value in values:
        for node, port in ge.consumers(value):
            inserter.convert(node, [port])
