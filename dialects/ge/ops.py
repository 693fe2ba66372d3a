"""
The op types that shape a graph: its boundary, state, copies and control flow.

A type that GE treats like another is its subclass, so `isinstance(node, While)` also
holds for `StatelessWhile`. None of these but the constants is pure.
"""

from __future__ import annotations

from xdsl.irdl import traits_def
from xdsl.traits import MemoryAllocEffect
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.attributes import Weights, to_python
from xdsl_ge.dialects.ge.graph import Graph
from xdsl_ge.dialects.ge.node import NODE_CLASSES, Node
from xdsl_ge.dialects.ge.ports import PLAIN_PORT
from xdsl_ge.dialects.ge.traits import PureWhenFree

PARENT_INDEX = "_parent_node_index"


class Data(Node, inputs="", outputs="y"):
    """An input of the model or, in a subgraph, of the parent node."""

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


class Const(Node, inputs="", outputs="y"):
    traits = traits_def(PureWhenFree())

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


class Variable(Node, inputs="?x", outputs="y"): ...


class VariableV2(Variable): ...


class VarHandleOp(Variable): ...


class Assignment(Node, abstract=True, inputs="ref value", outputs="?ref"):
    may_be_fused = True


class Assign(Assignment): ...


class AssignAdd(Assignment): ...


class AssignSub(Assignment): ...


class Copy(Node, abstract=True, inputs="x", outputs="y"):
    """Gives a value a buffer of its own. That is its effect, so nothing merges it."""

    traits = traits_def(MemoryAllocEffect())

    def verify_node(self) -> None:
        inputs, outputs = len(self.inputs), len(self.outputs)
        if inputs != outputs:
            raise VerifyException(
                f"a copy has an output for each input, but this has "
                f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
            )


class Identity(Copy, inputs="x *more", outputs="y *more"): ...


class MemcpyAsync(Copy, inputs="x *more", outputs="y *more"): ...


class MemcpyAddrAsync(Copy):
    """A copy that looks its addresses up on each run."""


class NoOp(Node, inputs="", outputs=""): ...


class Send(Node, inputs="", outputs=""): ...


class Recv(Node, inputs="", outputs=""): ...


class FrameworkOp(Node):
    """A framework's op that GE has not mapped, with its type in `original_type`."""

    has_subgraphs = True

    @property
    def original_type(self) -> str | None:
        original = self.get("original_type")
        return original if isinstance(original, str) else None

    def acts_as(self, *classes: type[Node]) -> bool:
        wrapped = NODE_CLASSES.get(self.original_type or "", FrameworkOp)
        return issubclass(wrapped, classes) or isinstance(self, classes)


# TensorFlow 1 control flow


class Switch(Node, inputs="data pred", outputs="output_false output_true"): ...


class RefSwitch(Switch): ...


class SwitchN(Node, inputs="data index", outputs="y *more"): ...


class Merge(Node, inputs="*x", outputs="y ?value_index"): ...


class RefMerge(Merge): ...


class Enter(Node, inputs="x", outputs="y"): ...


class RefEnter(Enter): ...


class Exit(Node, inputs="x", outputs="y"): ...


class RefExit(Exit): ...


class NextIteration(Node, inputs="x", outputs="y"): ...


class RefNextIteration(NextIteration): ...


class LoopCond(Node, inputs="x", outputs="y"): ...


# Control flow after GE has lowered it to streams


class StreamMerge(Node, inputs="*x", outputs="y ?value_index"): ...


class StreamSwitch(Node): ...


class StreamSwitchN(Node): ...


class StreamActive(Node): ...


# Control flow with subgraphs


class Call(Node, abstract=True):
    """A node that runs subgraphs."""

    has_subgraphs = True


class PartitionedCall(Call): ...


class StatefulPartitionedCall(PartitionedCall): ...


class If(Call, inputs="cond *input"):
    def verify_node(self) -> None:
        if len(self.subgraphs) > 2:
            raise VerifyException(f"an If has 2 branches, not {len(self.subgraphs)}")


class StatelessIf(If): ...


class LoweredIf(If, op_type="_If"): ...


class Case(Call, inputs="branch_index *input"): ...


class StatelessCase(Case): ...


class While(Call):
    """Subgraph 0 is the condition, and subgraph 1 the body."""

    @property
    def body(self) -> Graph:
        return self.subgraphs[1]

    def verify_node(self) -> None:
        subgraphs = self.subgraphs
        if len(subgraphs) < 2 or not subgraphs[1].graph_name:
            raise VerifyException("the While has no body, which is its second subgraph")
        if len(subgraphs) > 2:
            raise VerifyException(f"a While has 2 subgraphs, not {len(subgraphs)}")
        count = sum(isinstance(node, NetOutput) for node in self.body.nodes)
        if count != 1:
            raise VerifyException(
                f"the body of a While needs exactly one NetOutput, but has {count}"
            )


class StatelessWhile(While): ...


class LoweredWhile(While, op_type="_While"): ...
