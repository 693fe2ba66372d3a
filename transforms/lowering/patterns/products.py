"""Matrix products."""

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.MatMul, ge.MatMulV2, ge.BatchMatMul, ge.BatchMatMulV2)
def matrix_product(
    x1: Tensor, x2: Tensor, bias: Tensor | None = None, *, node: ge.MatrixProduct
) -> Tensor:
    y = tn.matmul(x1, x2, node.transposed)
    return y + tn.converted(bias, y.dtype) if bias else y


@lowers(ge.GEMM)
def gemm(
    a: Tensor, b: Tensor, c: Tensor, alpha: Tensor, beta: Tensor, *, node: ge.GEMM
) -> Tensor:
    a, b, alpha, beta = (tn.converted(x, c.dtype) for x in (a, b, alpha, beta))
    return alpha * tn.matmul(a, b, (node.transpose_a, node.transpose_b)) + beta * c


@lowers(ge.Einsum)
def einsum(x: list[Tensor], *, node: ge.Einsum, result_shape: Dims) -> Tensor:
    """One loop nest, with a loop for each letter and each axis under the ellipsis."""

    def labels(term: str, rank: int) -> list[str | int]:
        before, _, after = term.partition(".")
        return [*before, *range(len(before + after) - rank, 0), *after]

    given, wanted = node.terms()
    terms = list(map(labels, given, [y.rank for y in x]))
    output = labels(wanted, len(result_shape))
    sizes = dict(zip(output, result_shape, strict=True))
    for term, y in zip(terms, x, strict=True):
        for label, size in zip(term, y.shape, strict=True):
            sizes[label] = size if sizes.get(label, 1) == 1 else sizes[label]
    loops = dict(zip(sizes, tn.loop_indices(len(sizes)), strict=True))
    factors: list[tn.Access] = []
    for term, y in zip(terms, x, strict=True):
        own, whole = [loops[c] for c in term], tuple(sizes[c] for c in term)
        factors.append((y, tn.broadcast_subscripts(y.shape, own, whole)))
    start = tn.full(result_shape, 0, x[0].dtype), [loops[label] for label in output]
    return tn.sum_of_products(start, *factors)
