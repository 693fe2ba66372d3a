"""Where values enter and leave a graph."""

from typing import cast

from xdsl.irdl import traits_def
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import counted
from xdsl_ge.dialects.ge.attributes import to_python
from xdsl_ge.dialects.ge.declarations import Input, Ints, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.edges import InputPort
from xdsl_ge.dialects.ge.effects import Effects, OwnEffects
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.ports import PLAIN_PORT
from xdsl_ge.dialects.ge.traits import PureWhenFree
from xdsl_ge.dialects.ge.weights import Weights

PARENT_INDEX = "_parent_node_index"


class Data(Node, OwnEffects):
    """An input of the model or, in a subgraph, of the parent node."""

    must_fit = True

    y: Output
    index: int = 0

    @property
    def parent_index(self) -> int | None:
        index = self.get(PARENT_INDEX)
        return index if type(index) is int else None

    @property
    def geared_dims(self) -> Ints | None:
        """If a gear decides its shape: that, with -1 for each size that varies."""
        dims = self.get("_mbatch_origin_input_dims")
        if not isinstance(dims, tuple) or any(type(size) is not int for size in dims):
            return None
        return cast(Ints, dims) if -1 in dims else None

    @property
    def parent_input(self) -> InputPort | None:
        """The input of the parent node that it reads, or None for the model's input."""
        holder, index = self.graph.holder, self.parent_index
        if holder is None or index is None or not holder.has_input(index):
            return None
        return InputPort(holder, index)

    def verify_node(self) -> None:
        if (holder := self.graph.holder) is None or not self.must_fit:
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


class RefData(Data):
    """
    An input that the model may write, such as a cache that the caller keeps.

    After a write, GE adds a second node that reads the writer and names the first, as
    it does for a Variable. Such a node is no input of the model.
    """

    must_fit = False

    x: Input | None


class AippData(Data):
    """The input that holds the settings of the device's image preprocessing."""

    must_fit = False


class NetOutput(Node, OwnEffects):
    """The outputs of the model or, in a subgraph, of the parent node."""

    must_fit = True

    x: list[OtherInput]
    y: list[Output]

    def memory_effects(self) -> Effects:
        # A subgraph's results are not read: their producers write the parent's outputs.
        return Effects(range(len(self.inputs)) if self.graph.holder is None else ())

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


class AnyConst(Node, OwnEffects, abstract=True):
    """A tensor in read-only memory, wherever its weights are kept."""

    traits = traits_def(PureWhenFree())

    y: Output


class Const(AnyConst):
    """A tensor whose weights are in the attribute `value`."""

    must_fit = True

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


class Constant(Const):
    """A Const that GE stores with the variables, and not with the model's weights."""


class FileConstant(AnyConst):
    """A constant that the device loads from a file of its own."""

    file_path: str = ""
    file_id: str = ""
    shape: Ints
    dtype: DataType


class ConstPlaceHolder(AnyConst):
    """A constant that the caller has already put at the address `addr`."""

    origin_shape: Ints
    origin_format: int
    storage_shape: Ints
    storage_format: int
    expand_dim_rules: str
    dtype: DataType
    addr: int
    size: int
    placement: int = 1
