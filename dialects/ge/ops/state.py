"""Variables, the ops that write them, and copies."""

from xdsl.irdl import traits_def
from xdsl.traits import MemoryAllocEffect
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.effects import Effects, OwnEffects, variable_outputs
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.ops.blocked import element_by_element
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo


class Variable(Node, OwnEffects):
    """A tensor that keeps its place and its contents from run to run."""

    must_fit = True

    x: Input | None
    y: Output


class VariableV2(Variable):
    """TensorFlow's later name for a Variable."""


class VarHandleOp(Variable):
    """A handle to a variable, for AssignVariableOp and its like."""


class Assignment(Node, OwnEffects, abstract=True):
    """Writes its first input, which is usually a variable, and gives it."""

    ref: Input
    value: Input
    ref_: Output | None
    use_locking: bool = False

    def memory_effects(self) -> Effects:
        if not self.output_count:
            return Effects((0, 1), clobbers=(0,))
        return Effects((0, 1), in_place=[(0, 0)], variables=variable_outputs(self))

    def infer_shape(self, ref: TensorInfo, value: TensorInfo) -> Dims:
        return ref.dims


class Assign(Assignment):
    """Replaces the contents of `ref` by `value`."""

    validate_shape: bool = True


class AssignAdd(Assignment):
    """Adds `value` to `ref`."""


class AssignSub(Assignment):
    """Subtracts `value` from `var`."""

    var: Input
    value: Input
    var_: Output | None


class AssignVariableOp(Assign):
    """An Assign to the variable behind a handle."""

    resource: OtherInput
    value: Input
    dtype: DataType


class AssignAddVariableOp(AssignAdd):
    """An AssignAdd to the variable behind a handle."""

    resource: OtherInput
    value: Input
    dtype: DataType


class AssignSubVariableOp(AssignSub):
    """An AssignSub to the variable behind a handle."""

    resource: OtherInput
    value: Input
    dtype: DataType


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
        if inputs != outputs and self.must_fit:
            raise VerifyException(
                f"a copy has an output for each input, but this has "
                f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
            )

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        return element_by_element(self, offer)


class Identity(Copy):
    """A copy. GE deletes it unless it has `no_need_constant_folding`."""


class MemcpyAsync(Copy):
    """A copy between addresses that are fixed when the model is loaded."""


class MemcpyAddrAsync(Copy):
    """A copy that looks its addresses up on each run."""

    x: OtherInput
    y: Output


class IdentityN(Identity):
    """TensorFlow's Identity of several values."""

    must_fit = False


class TensorMove(Copy):
    """A copy that runs as a kernel. TorchAir puts one before an in-place op."""

    must_fit = False

    x: OtherInput
    y: Output
