"""The wrapper in which GE carries an op of a framework."""

from xdsl_ge.dialects.ge.declarations import OtherInput, Output
from xdsl_ge.dialects.ge.node import NODE_CLASSES, Node
from xdsl_ge.dialects.ge.ops.boundary import Const, Data, NetOutput
from xdsl_ge.dialects.ge.ops.state import Variable
from xdsl_ge.dialects.ge.signature import ANY_PORTS, Signature
from xdsl_ge.dialects.ge.signature_table import registered_signature


class FrameworkOp(Node):
    """A framework's op that GE has not mapped, with its type in `original_type`."""

    must_fit = True
    has_subgraphs = True

    x: list[OtherInput]
    y: list[Output]

    @property
    def original_type(self) -> str | None:
        original = self.get("original_type")
        return original if isinstance(original, str) else None

    @property
    def real_type(self) -> str:
        return self.original_type or self.op_type

    @property
    def definition(self) -> type[Node]:
        wrapped = NODE_CLASSES.get(self.original_type or "", FrameworkOp)
        # A graph's inputs, outputs and variables are nodes that GE itself must know.
        if issubclass(wrapped, Data | NetOutput | Const | Variable):
            return FrameworkOp
        # No verifier has seen to the ports of a wrapped op.
        return FrameworkOp if self.misfit(wrapped.declared_signature()) else wrapped

    @property
    def signature(self) -> Signature:
        if (wrapped := self.definition) is not FrameworkOp:
            return wrapped.declared_signature()
        return registered_signature(self.real_type) or ANY_PORTS

    @property
    def unwrapped(self) -> Node:
        if (wrapped := self.definition) is FrameworkOp:
            return self
        view = object.__new__(wrapped)
        vars(view).update(vars(self))
        return view
