"""Matrix products."""

from xdsl_ge.formats.onnx.converter import OnnxOp, Value, converts, same_op
from xdsl_ge.formats.onnx.converters.steps import unsqueeze

same_op(Det="MatrixDeterminant")


@converts("MatMul")
def mat_mul(op: OnnxOp, a: Value, b: Value) -> Value:
    """A vector counts as a row on the left, and as a column on the right."""
    added: list[int] = []
    if a.shape is not None and a.rank == 1:
        a, added = unsqueeze(op, a, 0), [-2]
    if b.shape is not None and b.rank == 1:
        b, added = unsqueeze(op, b, 1), [*added, -1]
    y = op.emit("BatchMatMulV2", a, b)
    return op.emit("Squeeze", y, axis=added) if added else y


def _transposed(op: OnnxOp, x: Value) -> Value:
    return op.emit("Transpose", x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


@converts("Gemm")
def gemm(
    op: OnnxOp,
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    """From opset 29, A may have any rank."""
    is_matrix = op.opset < 29 or a.shape is None or a.rank == 2

    def product(*bias: Value) -> Value:
        if not is_matrix:
            left = _transposed(op, a) if transA and a.rank > 1 else a
            return mat_mul(op, left, _transposed(op, b) if transB else b)
        return op.emit(
            "MatMulV2",
            a,
            b,
            *bias,
            transpose_x1=bool(transA),
            transpose_x2=bool(transB),
        )

    def scaled(x: Value, factor: float) -> Value:
        return x if factor == 1 else op.emit("Muls", x, value=factor)

    if c is None or beta == 0:
        return scaled(product(), alpha)
    columns = b.dims[0 if transB else -1] if b.shape else -1
    if is_matrix and alpha == 1 and columns > 0 and c.shape == (columns,):
        return product(scaled(c, beta))
    return scaled(product(), alpha) + scaled(c, beta)


@converts("Einsum")
def einsum(op: OnnxOp, *inputs: Value, equation: str) -> Value:
    return op.emit("Einsum", *inputs, equation=equation.replace(" ", ""), N=len(inputs))
