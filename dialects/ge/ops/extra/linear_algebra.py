"""Sums of products over any axes, and determinants."""

import re
from collections import Counter

from xdsl_ge.dialects.ge.declarations import Input, Output
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.tensor_info import (
    Dims,
    TensorInfo,
    broadcast,
    require,
    same_size,
    show,
)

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
                sizes[letter] = broadcast(sizes.get(letter, ()), rest[:count])
                rest = rest[count:]
        return tuple(size for letter in result for size in sizes.get(letter, ()))


class MatrixDeterminant(Compute):
    """The determinant of each square matrix in the last two axes."""

    x: Input
    y: Output

    def infer_shape(self, x: TensorInfo) -> Dims:
        require(x.rank >= 2, "x needs at least 2 dimensions")
        same_size(x.dims[-2], x.dims[-1], "the numbers of rows and columns")
        return x.dims[:-2]
