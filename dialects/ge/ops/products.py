"""Matrix products."""

import re
from collections import Counter
from typing import Any, ClassVar

from xdsl_ge.dialects.ge import tensor_info as ti
from xdsl_ge.dialects.ge.declarations import Input, OtherInput, Output
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.blocked import blocked, takes
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.support import BlockedPorts, Offer, PortId
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo, require, show


def _product_shape(left: Dims, right: Dims, transposed: tuple[bool, bool]) -> Dims:
    """That of the product of the matrices in the last two axes."""
    rows, inner = left[:-3:-1] if transposed[0] else left[-2:]
    depth, columns = right[:-3:-1] if transposed[1] else right[-2:]
    require(
        ti.may_be_equal([inner], [depth]),
        f"matrices of {show([rows, inner])} and {show([depth, columns])} "
        "cannot be multiplied",
    )
    return rows, columns


class MatrixProduct(Compute, abstract=True):
    """`x1 @ x2 + bias`, where each factor may be stored transposed."""

    is_batched: ClassVar[bool] = False
    needs_blocks = True

    def transpose_flag(self, port: int) -> str:
        """The name of the attribute that transposes this factor."""
        return f"{'adj' if self.is_batched else 'transpose'}_x{port + 1}"

    @property
    def transposed(self) -> tuple[bool, bool]:
        """Whether the last two axes of `x1`, and of `x2`, are swapped first."""
        first, second = (self.attribute(self.transpose_flag(port)) for port in (0, 1))
        return first, second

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
        rows, columns = _product_shape(left, right, self.transposed)
        if bias is not None:
            (length,) = bias.dims_of_rank(1, "bias")
            columns = ti.same_size(columns, length, "the columns of x2 and of the bias")
        return (*ti.broadcast(left[:-2], right[:-2]), rows, columns)

    def blocked_ports(self, offer: Offer) -> BlockedPorts | None:
        if offer.origin is not None or not takes(self.output_desc(0), offer):
            return None
        first_factor, result = PortId(True, 0), PortId(False, 0)
        return blocked(self, offer, [0, 1])._replace(optional=(first_factor, result))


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


class GEMM(Compute):
    """`alpha * a @ b + beta * c`, in the element type of `c`."""

    a: Input
    b: Input
    c: OtherInput
    alpha: OtherInput
    beta: OtherInput
    y: Output
    transpose_a: bool = False
    transpose_b: bool = False

    narrowed_inputs = ("c", "alpha", "beta")

    def infer_dtype(self, *inputs: Any) -> DataType:
        self.data_type(inputs)
        return inputs[2].dtype

    def infer_shape(
        self, a: TensorInfo, b: TensorInfo, c: TensorInfo, *factors: TensorInfo
    ) -> Dims:
        left, right = a.dims_of_rank(2, "a"), b.dims_of_rank(2, "b")
        shape = _product_shape(left, right, (self.transpose_a, self.transpose_b))
        are_scalars = all(factor.size in (1, ti.DYNAMIC) for factor in factors)
        require(are_scalars, "alpha and beta must have one element each")
        fits = ti.may_be_equal(ti.broadcast(shape, c.dims), shape)
        require(fits, f"c is {show(c.dims)}, but the product is {show(shape)}")
        return shape


_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"


class Einsum(Compute):
    """Multiplies the inputs, and sums over the letters that the result lacks."""

    x: list[Input]
    y: Output
    equation: str
    N: int

    def terms(self) -> tuple[list[str], str]:
        """Each input's letters and the result's, with `.` for an ellipsis."""
        equation = self.equation.replace(" ", "")
        is_valid = re.fullmatch(f"{_TERM}(?:,{_TERM})*(?:->{_TERM})?", equation)
        require(is_valid, f"cannot read the equation {equation!r}")
        left, arrow, result = equation.replace("...", ".").partition("->")
        if not arrow:
            counts = Counter(left.replace(",", ""))
            result = "".join(sorted(c for c in counts if counts[c] == 1 or c == "."))
        require(len(set(result)) == len(result), "the result repeats a letter")
        require(set(result) <= {*left, "."}, "the result has a letter of its own")
        return left.split(","), result

    def infer_shape(self, x: list[TensorInfo]) -> Dims:
        terms, result = self.terms()
        require(len(terms) == len(x), f"the equation is for {len(terms)} inputs")
        sizes: dict[str, Dims] = {}
        for term, info in zip(terms, x, strict=True):
            skipped = info.rank - len(term.replace(".", ""))
            is_fit = skipped >= 0 if "." in term else skipped == 0
            require(is_fit, f"{term!r} does not fit the shape {show(info.dims)}")
            rest = info.dims
            for letter in term:
                count = skipped if letter == "." else 1
                sizes[letter] = ti.broadcast(sizes.get(letter, ()), rest[:count])
                rest = rest[count:]
        return tuple(size for letter in result for size in sizes.get(letter, ()))


class MatrixDeterminant(Compute):
    """The determinant of each square matrix in the last two axes."""

    x: Input
    y: Output

    def infer_shape(self, x: TensorInfo) -> Dims:
        require(x.rank >= 2, "x needs at least 2 dimensions")
        ti.same_size(x.dims[-2], x.dims[-1], "the numbers of rows and columns")
        return x.dims[:-2]
