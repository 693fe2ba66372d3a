"""The op that carries any type without a class, and the choice between the two."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, SSAValue

from xdsl_ge.dialects.ge.attributes import Value
from xdsl_ge.dialects.ge.declarations import OtherInput, Output
from xdsl_ge.dialects.ge.descriptor import Descriptor
from xdsl_ge.dialects.ge.graph import Graph
from xdsl_ge.dialects.ge.node import NODE_CLASSES, Node, has_fusion_marks
from xdsl_ge.dialects.ge.signature import ANY_PORTS, Signature
from xdsl_ge.dialects.ge.signature_table import registered_signature, registered_types


class Op(Node, abstract=True):
    """A node of a type that has no class here. It is assumed to have side effects."""

    name = "ge.Op"
    has_subgraphs = True

    x: list[OtherInput]
    y: list[Output]

    @property
    def signature(self) -> Signature:
        """The one that CANN registers for the type, if the node's ports fit it."""
        known = None if self.is_fused else registered_signature(self.op_type)
        return ANY_PORTS if known is None or self.misfit(known) else known

    @property
    def op_type(self) -> str:
        return cast(StringAttr, self.properties["type"]).data


def known_types() -> set[str]:
    """Those that have a class, or that CANN registers."""
    return {*NODE_CLASSES, *registered_types()}


def node_class(
    op_type: str,
    inputs: int,
    absent: Sequence[int],
    outputs: int,
    attributes: Mapping[str, Attribute],
) -> type[Node]:
    """
    The class for a node with these ports. A fused node keeps the type of its first op
    but not its meaning, so the open op carries it.
    """
    known = NODE_CLASSES.get(op_type, Op)
    if known is Op or known.must_fit:
        return known
    mismatch = known.declared_signature().port_mismatch(inputs, absent, outputs)
    return Op if mismatch or has_fusion_marks(attributes) else known


def build_node(
    op_type: str,
    name: str,
    inputs: Sequence[SSAValue | None] = (),
    outputs: Sequence[Descriptor | Attribute] = (),
    attributes: Mapping[str, Value] = {},
    *,
    after: Iterable[Node] = (),
    input_descs: Sequence[Descriptor] = (),
    subgraphs: Sequence[Graph] = (),
) -> Node:
    """A node of any type, known or not. The rest is as for `Node`."""
    node = NODE_CLASSES.get(op_type, Op)(
        name,
        inputs,
        outputs,
        attributes,
        after=after,
        input_descs=input_descs,
        subgraphs=subgraphs,
    )
    if type(node) is Op:
        node.properties["type"] = StringAttr(op_type)
    return node
