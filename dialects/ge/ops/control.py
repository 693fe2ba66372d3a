"""Control flow: with switches and merges, with streams, and with subgraphs."""

from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ge.declarations import IndexInput, Input, OtherInput, Output
from xdsl_ge.dialects.ge.graph import Graph
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.ops.boundary import NetOutput


class Control(Node, abstract=True):
    """An op that decides what runs, or when."""

    must_fit = True


class NoOp(Control): ...


class Send(Control): ...


class Recv(Control): ...


# TensorFlow 1 control flow


class Switch(Control):
    """Gives `data` on the output that `pred` picks. The other output is dead."""

    data: Input
    pred: OtherInput
    output_false: Output
    output_true: Output


class RefSwitch(Switch): ...


class SwitchN(Control):
    data: Input
    pred_value: OtherInput
    output: Output
    others: list[Output]


class AnyMerge(Control, abstract=True):
    """Gives its first live input, and that input's number."""

    x: list[Input]
    y: Output
    value_index: Output | None


class Merge(AnyMerge): ...


class RefMerge(Merge): ...


class LoopEdge(Control, abstract=True):
    """Passes a value on, and marks its part in a loop."""

    x: Input
    y: Output


class Enter(LoopEdge):
    frame_name: str
    is_constant: bool


class RefEnter(Enter): ...


class Exit(LoopEdge): ...


class RefExit(Exit): ...


class NextIteration(LoopEdge): ...


class RefNextIteration(NextIteration): ...


class LoopCond(LoopEdge): ...


# Control flow after GE has lowered it to streams


class StreamMerge(AnyMerge): ...


class StreamControl(Control, abstract=True):
    """Starts other streams."""

    x: list[OtherInput]
    y: list[Output]


class StreamSwitch(StreamControl): ...


class StreamSwitchN(StreamControl): ...


class StreamActive(StreamControl): ...


# Control flow with subgraphs


class Call(Control, abstract=True):
    """A node that runs subgraphs."""

    has_subgraphs = True

    input_: list[OtherInput]
    output: list[Output]


class PartitionedCall(Call):
    args: list[OtherInput]
    config: str = ""
    config_proto: str = ""
    executor_type: str = ""


class StatefulPartitionedCall(PartitionedCall): ...


class If(Call):
    """Runs subgraph 0 if `cond` holds, and else subgraph 1."""

    cond: OtherInput
    input_: list[OtherInput]

    def verify_node(self) -> None:
        if len(self.subgraphs) > 2:
            raise VerifyException(f"an If has 2 branches, not {len(self.subgraphs)}")


class StatelessIf(If): ...


class LoweredIf(If, op_type="_If"): ...


class Case(Call):
    """Runs the subgraph of that index, or the last if there is none."""

    branch_index: IndexInput
    input_: list[OtherInput]


class StatelessCase(Case): ...


class While(Call):
    """Subgraph 0 is the condition, and subgraph 1 the body."""

    parallel_iterations: int = 10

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
