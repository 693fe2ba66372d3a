"""Matrix products."""

from copy import deepcopy
from dataclasses import replace

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.formats.onnx.converter import OnnxOp, Results, Value, converts, same_op

same_op("Det", "MatrixDeterminant")


@converts("MatMul")
def mat_mul(op: OnnxOp, a: Value, b: Value) -> Value:
    """A vector counts as a row on the left, and as a column on the right."""
    if a.shape is None or b.shape is None:
        return _product_of_any_rank(op, a, b)
    added: list[int] = []
    if a.rank == 1:
        a, added = a.unsqueeze(0), [-2]
    if b.rank == 1:
        b, added = b.unsqueeze(1), [*added, -1]
    y = op.emit("BatchMatMulV2", a, b)
    return op.emit("Squeeze", y, axis=added) if added else y


def _product_of_any_rank(op: OnnxOp, a: Value, b: Value) -> Value:
    """Only a run shows which factor is a vector, so the shapes are computed there."""

    def added(x: Value) -> Value:
        """[1] for a vector, and [] otherwise."""
        rank = op.emit("Size", x.sizes(), dtype=DataType.INT64)
        return op.emit("StridedSliceV2", [1], (rank - 1).unsqueeze(0), [1])

    left, right = a, b
    if len(a.shape or ()) < 2:
        left = a.reshape(op.concat(added(a), a.sizes()))
    if len(b.shape or ()) < 2:
        right = b.reshape(op.concat(b.sizes(), added(b)))
    y = op.emit("BatchMatMulV2", left, right)
    rows = a.sizes(start=-2, end=-1)
    columns = op.onnx("Slice", b.sizes(start=1), [-1], [MAX_RANK])
    return y.reshape(op.concat(y.sizes(end=-2), rows, columns))


def _transposed(op: OnnxOp, x: Value) -> Value:
    return op.emit("Transpose", x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def _scaled(op: OnnxOp, x: Value, factor: float) -> Value:
    return x if factor == 1 else op.emit("Muls", x, value=factor)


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
    is_matrix = op.opset < 29 or len(a.shape or ()) == 2

    def product(*bias: Value) -> Value:
        if not is_matrix:
            left = _transposed(op, a) if transA and a.rank > 1 else a
            return mat_mul(op, left, _transposed(op, b) if transB else b)
        flags = {"transpose_x1": bool(transA), "transpose_x2": bool(transB)}
        return op.emit("MatMulV2", a, b, *bias, **flags)

    if c is None or beta == 0:
        return _scaled(op, product(), alpha)
    columns = b.dims[0 if transB else -1] if b.shape else -1
    if is_matrix and alpha == 1 and columns > 0 and c.shape == (columns,):
        return product(_scaled(op, c, beta))
    return _scaled(op, product(), alpha) + _scaled(op, c, beta)


@converts("Einsum")
def einsum(op: OnnxOp, *inputs: Value, equation: str) -> Value:
    return op.emit("Einsum", *inputs, equation=equation.replace(" ", ""), N=len(inputs))


@converts("com.microsoft::FusedMatMul")
def scaled_product(
    op: OnnxOp,
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    def as_read(x: Value, is_transposed: int, has_batch_second: int) -> Value:
        if has_batch_second:
            x = op.emit("Transpose", x, [*range(1, x.rank - 1), 0, x.rank - 1])
        return _transposed(op, x) if is_transposed and x.rank > 1 else x

    y = mat_mul(op, as_read(a, transA, transBatchA), as_read(b, transB, transBatchB))
    return _scaled(op, y, alpha)


@converts("Attention", "RotaryEmbedding")
def with_heads(op: OnnxOp, x: Value, *others: Value | None, **given: object) -> Results:
    """
    Only an input of rank 3 needs its heads counted. ONNX's function body for Attention
    goes by the count and not by the rank, and that for RotaryEmbedding needs the rank.
    """
    if x.shape is None:
        is_counted = given.get("num_heads") or given.get("q_num_heads")
        x = x.with_rank(3 if is_counted else 4)
    if x.rank == 4:
        op = replace(op, proto=deepcopy(op.proto))
        for attribute in list(op.proto.attribute):
            if attribute.name.endswith("num_heads"):
                op.proto.attribute.remove(attribute)
    return op.expand(x, *others)
