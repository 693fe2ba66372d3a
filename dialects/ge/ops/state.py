"""Variables, the ops that write them, and copies."""

from xdsl.irdl import traits_def
from xdsl.traits import MemoryAllocEffect
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo


class Variable(Node):
    """A tensor that keeps its place and its contents from run to run."""

    must_fit = True

    x: Input | None
    y: Output


class VariableV2(Variable): ...


class VarHandleOp(Variable): ...


class Assignment(Node, abstract=True):
    """Writes `ref`, and gives it."""

    ref: Input
    value: Input
    ref_: Output | None
    use_locking: bool = False

    def infer_shape(self, ref: TensorInfo, value: TensorInfo) -> Dims:
        return ref.dims


class Assign(Assignment):
    validate_shape: bool = True


class AssignAdd(Assignment): ...


class AssignSub(Assignment): ...


class Copy(Node, abstract=True):
    """Gives a value a buffer of its own. That is its effect, so nothing merges it."""

    must_fit = True
    traits = traits_def(MemoryAllocEffect())

    x: OtherInput
    more: list[OtherInput]
    y: Output
    others: list[Output]

    def verify_node(self) -> None:
        inputs, outputs = len(self.inputs), len(self.outputs)
        if inputs != outputs:
            raise VerifyException(
                f"a copy has an output for each input, but this has "
                f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
            )


class Identity(Copy): ...


class MemcpyAsync(Copy): ...


class MemcpyAddrAsync(Copy):
    """A copy that looks its addresses up on each run."""

    x: OtherInput
    y: Output
