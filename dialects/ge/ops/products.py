"""Matrix products."""

from typing import Any, ClassVar

from xdsl_ge.dialects.ge.declarations import (
    Input,
    OtherInput,
    Output,
)
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.blocked import blocked, takes
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer
from xdsl_ge.dialects.ge.tensor_info import (
    Dims,
    TensorInfo,
    broadcast,
    fits,
    require,
    same_size,
    show,
)


class MatrixProduct(Compute, abstract=True):
    """`x1 @ x2 + bias`, where each factor may be stored transposed."""

    is_batched: ClassVar[bool] = False
    needs_blocks = True

    @property
    def transposed(self) -> tuple[bool, bool]:
        """Whether the last two axes of `x1`, and of `x2`, are swapped first."""
        name = "adj" if self.is_batched else "transpose"
        return self.attribute(f"{name}_x1"), self.attribute(f"{name}_x2")

    def infer_dtype(self, *inputs: Any) -> DataType:
        # On the device a bias may be wider than the factors.
        dtype = self.data_type(inputs[:2])
        return DataType.INT32 if dtype is DataType.INT8 else dtype

    def infer_shape(
        self, x1: TensorInfo, x2: TensorInfo, bias: TensorInfo | None = None, *_: Any
    ) -> Dims:
        if self.is_batched:
            left, right = x1.dims, x2.dims
            require(min(x1.rank, x2.rank) >= 2, "x1 and x2 need at least 2 dimensions")
        else:
            left, right = x1.dims_of_rank(2, "x1"), x2.dims_of_rank(2, "x2")
        swaps_left, swaps_right = self.transposed
        rows, inner = left[:-3:-1] if swaps_left else left[-2:]
        depth, columns = right[:-3:-1] if swaps_right else right[-2:]
        require(
            fits([inner], [depth]),
            f"matrices of {show([rows, inner])} and {show([depth, columns])} "
            "cannot be multiplied",
        )
        if bias is not None:
            (length,) = bias.dims_of_rank(1, "bias")
            columns = same_size(columns, length, "the columns of x2 and of the bias")
        return (*broadcast(left[:-2], right[:-2]), rows, columns)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        if offer.origin is not None or not takes(self.output_desc(0), offer):
            return None
        return blocked(self, offer, [0, 1])


class MatMul(MatrixProduct):
    """The product of two matrices, plus a bias for each column."""

    x1: Input
    x2: Input
    bias: Input | None
    y: Output
    transpose_x1: bool = False
    transpose_x2: bool = False


class MatMulV2(MatrixProduct):
    """MatMul, with offsets for quantized factors."""

    x1: Input
    x2: Input
    bias: Input | None
    offset_w: OtherInput | None
    y: Output
    transpose_x1: bool = False
    transpose_x2: bool = False
    offset_x: int = 0


class BatchMatMul(MatrixProduct):
    """Multiplies the matrices in the last two axes. The other axes broadcast."""

    x1: Input
    x2: Input
    y: Output
    adj_x1: bool = False
    adj_x2: bool = False

    is_batched = True


class BatchMatMulV2(MatrixProduct):
    """BatchMatMul, with a bias, and with offsets for quantized factors."""

    x1: Input
    x2: Input
    bias: Input | None
    offset_w: OtherInput | None
    y: Output
    adj_x1: bool = False
    adj_x2: bool = False
    offset_x: int = 0

    is_batched = True
