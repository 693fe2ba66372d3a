"""Where values enter and leave a graph."""

from xdsl.irdl import traits_def
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.attributes import Weights, to_python
from xdsl_ge.dialects.ge.declarations import OtherInput, Output
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.ports import PLAIN_PORT
from xdsl_ge.dialects.ge.traits import PureWhenFree

PARENT_INDEX = "_parent_node_index"


class Data(Node):
    """An input of the model or, in a subgraph, of the parent node."""

    must_fit = True

    y: Output
    index: int = 0

    @property
    def parent_index(self) -> int | None:
        index = self.get(PARENT_INDEX)
        return index if type(index) is int else None

    def verify_node(self) -> None:
        if (holder := self.graph.holder) is None:
            return
        if (index := self.parent_index) is None:
            raise VerifyException(
                f"a subgraph's Data needs the integer {PARENT_INDEX}, "
                "which says what input of the parent it reads"
            )
        if not holder.has_input(index):
            raise VerifyException(
                f"{PARENT_INDEX} {index} is out of range: {holder.describe()} has "
                + counted(len(holder.inputs), "input")
            )


class NetOutput(Node):
    """The outputs of the model or, in a subgraph, of the parent node."""

    must_fit = True

    x: list[OtherInput]
    y: list[Output]

    def parent_index(self, port: int) -> int | None:
        """The parent's output that an input stands for, if any."""
        details = self.ports("inputs").get(port, PLAIN_PORT).details.data
        index = to_python(details[PARENT_INDEX]) if PARENT_INDEX in details else None
        return index if type(index) is int else None

    def verify_node(self) -> None:
        if (holder := self.graph.holder) is None:
            return
        count = holder.output_count
        for port, recorded in self.ports("inputs").items():
            index = self.parent_index(port)
            if index is None and PARENT_INDEX in recorded.details.data:
                raise VerifyException(f"{PARENT_INDEX} of input {port} is no integer")
            if index is not None and not 0 <= index < count:
                raise VerifyException(
                    f"{PARENT_INDEX} {index} of input {port} is out of range: "
                    f"{holder.describe()} has {counted(count, 'output')}"
                )


class Const(Node):
    """A tensor whose weights are in the attribute `value`."""

    must_fit = True
    traits = traits_def(PureWhenFree())

    y: Output
    value: Weights | None = None

    @property
    def weights(self) -> Weights | None:
        """The value, or None if the file left it out, as most dumps do."""
        value = self.attributes.get("value")
        return value if isinstance(value, Weights) and not value.is_stripped else None

    def verify_node(self) -> None:
        value = self.attributes.get("value")
        if value is not None and not isinstance(value, Weights):
            raise VerifyException("its value must be a tensor, such as dense<...>")
        if (weights := self.weights) is None:
            return
        needed = weights.desc.byte_count
        if needed is not None and weights.byte_count != needed:
            raise VerifyException(
                f"the weights have {counted(weights.byte_count, 'byte')}, "
                f"but {weights.desc} needs {needed}"
            )


class Constant(Const): ...
