"""
Finds out how far rounding can move each element of a result.

No fixed tolerance would do: a sum that cancels keeps the error of its terms, a float16
error outlives a Cast to float32, and an ArgMax turns the least error into any other. So
the graph is run again with noise of a few units in the last place, and the spread of
each element is its tolerance. This is known as Monte Carlo arithmetic. Noise goes only
into the nodes whose values a pass has changed, so the others stay exact.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from xdsl_ge.analysis.pass_traits import PassTraits
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.interpreters.kernels.definition import KERNELS
from xdsl_ge.interpreters.runner.evaluator import Evaluator

_NOISE = {
    # Kernels sum 16-bit floats in float32, so they lose less than a unit. A wider sum
    # loses a little with each term.
    "bfloat16": 2 * 2.0**-7,
    "float16": 2 * 2.0**-10,
    "float32": 32 * 2.0**-23,
    "complex64": 32 * 2.0**-23,
    "float64": 32 * 2.0**-52,
    "complex128": 32 * 2.0**-52,
}
"""The largest relative noise, by numpy's name for a type."""

_NEVER_ZERO = ge.Exp, ge.Sigmoid, ge.SoftmaxV2
"""A zero from one of these is an underflow."""

_SMALLEST_HALF = 2.0**-24
_PATTERN_SIZE = 65521
"""A prime, so that the noise does not repeat along a tensor's rows."""


def _coarsest_noise(nodes: Iterable[ge.Node]) -> float:
    """That of the narrowest float that these nodes compute."""
    descs = (d for n in nodes if not n.acts_as(ge.Cast) for d in n.output_descs)
    return max((_NOISE.get(d.dtype.numpy_name or "", 0) for d in descs), default=0)


@cache
def _noise_of(dtype: np.dtype[Any]) -> float:
    return _NOISE.get(dtype.name, 0)


@cache
def _factors(size: float, is_double: bool) -> Array:
    """Around 1. The pattern comes twice, so that it can be read from any place."""
    pattern = np.tile(np.random.default_rng(0).uniform(-1, 1, _PATTERN_SIZE), 2)
    return (1 + pattern * size).astype(np.float64 if is_double else np.float32)


class Noisy(Evaluator):
    """Computes as `exact` does, but for noise in some nodes."""

    def __init__(
        self,
        exact: Evaluator,
        nodes: Collection[ge.Node],
        originals: Collection[ge.Node],
        leeway: PassTraits,
        seed: int,
    ) -> None:
        """
        `originals` are the changed nodes of the graph before the pass. If `nodes` are
        those, a value that leaves its type's range is noise too.
        """
        super().__init__(exact.max_bytes)
        self._exact, self._nodes, self._is_original = exact, nodes, nodes is originals
        self._rng = np.random.default_rng(seed)
        # Otherwise a Cast is taken to be meant, and so to be exact.
        self._casts_round = leeway.changes_rounding or leeway.changes_types
        # A pass may not excuse itself by computing in a narrower type than before.
        self._limit = 1 if self._casts_round else _coarsest_noise(originals)

    def read(self, node: ge.Node, port: int, array: Array) -> Array:
        return self._exact.read(node, port, array)

    @np.errstate(all="ignore")
    def apply(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> Sequence[Array]:
        results = self._rounded(node, arguments)
        if not self._is_original or node.definition not in KERNELS:
            return results
        return [self._in_range(node, arguments, y) for y in results]

    def _in_range(
        self, node: ge.Node, arguments: Sequence[Array | None], result: Array
    ) -> Array:
        """
        Puts a number from the end of the range for each element that fell off it. What
        depends on such an element then has a large spread, and nothing else has.
        """
        if not _noise_of(result.dtype) or result.dtype.kind == "c":
            return result
        info = np.finfo(result.dtype if result.dtype.kind == "f" else np.float32)
        if node.acts_as(*_NEVER_ZERO):
            units = info.smallest_subnormal * self._rng.integers(1, 4, result.shape)
            result = np.asarray(result + units.astype(result.dtype))
        if not (overflowed := np.isinf(result)).any():
            return result
        for x in (x for x in arguments if x is not None and _noise_of(x.dtype)):
            if KERNELS[node.definition].is_elementwise:
                # The infinity of Log(0) or of 1 / 0 is exact.
                overflowed = overflowed & np.isfinite(x) & (x != 0)
            elif np.isinf(x).any():
                return result
        shares = self._rng.uniform(0.1, 0.9, result.shape)
        large = np.sign(result) * info.max * shares
        return np.where(overflowed, large, result).astype(result.dtype)

    def _rounded(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> Sequence[Array]:
        if node not in self._nodes or not self._rounds(node):
            return self._exact.apply(node, arguments)
        is_elementwise = KERNELS[node.definition].is_elementwise
        # The terms of a sum within the kernel may cancel. A function of one element has
        # none, and noise before it would only blur the step of a Floor or a Round.
        noisy = arguments
        if not is_elementwise:
            noisy = [None if x is None else self._noisy(x) for x in arguments]
        elif len(arguments) > 1:
            noisy = [None if x is None else self._noisy_fractions(x) for x in arguments]
        results = list(map(self._noisy, self._exact.apply(node, noisy)))
        if is_elementwise and (short := _all_short(arguments)).any():
            # Where short numbers give a short one, as in 2 + 0.5, nothing was rounded.
            exact = self._exact.apply(node, arguments)[0]
            results[0] = np.where(short & _all_short([exact]), exact, results[0])
        return results

    def _rounds(self, node: ge.Node) -> bool:
        op = node.definition
        if op not in KERNELS or issubclass(op, ge.TransData):
            return False
        if op.moves_elements and not (self._casts_round and _reads_other_type(node)):
            return False
        is_float = node.output_count and node.output_desc(0).dtype.numpy_name in _NOISE
        return bool(is_float) and (self._casts_round or not issubclass(op, ge.Cast))

    def _noisy_fractions(self, array: Array) -> Array:
        """Whole numbers stay: a negative number to the power 2.00001 is NaN."""
        if (noisy := self._noisy(array)) is not array:
            np.copyto(noisy, array, where=np.rint(array) == array)
        return noisy

    def _noisy(self, array: Array) -> Array:
        if not (size := min(_noise_of(array.dtype), self._limit)):
            return array
        start = int(self._rng.integers(_PATTERN_SIZE))
        factors = _factors(size, _noise_of(array.dtype) < _NOISE["float32"])
        factors = factors[start : start + min(array.size, _PATTERN_SIZE)]
        if factors.size < array.size:
            factors = np.tile(factors, -(-array.size // factors.size))[: array.size]
        factors = factors.reshape(array.shape)
        noisy = array * factors
        if array.dtype == np.float16 and size == _NOISE["float16"]:
            # One to three units, since equal steps in two nodes would often cancel.
            units = np.sign(factors - 1) + (factors - 1) * (2 / size)
            noisy += units * _SMALLEST_HALF
        return np.asarray(noisy, array.dtype)


def _reads_other_type(node: ge.Node) -> bool:
    """Until conversions are inserted, such an edge stands for a Cast."""
    return any(
        node.input_desc(port).dtype is not ge.descriptor_of(value).dtype
        for port, value in node.connected_inputs()
    )


def _all_short(arrays: Sequence[Array | None]) -> Array:
    """Marks where each array has a float32 of no more than eight significant bits."""
    floats = [x for x in arrays if x is not None and x.dtype == np.float32]
    if len(floats) < len(arrays):
        return np.asarray(False)
    low_bits = (x.view(np.uint32).astype(np.uint16) for x in floats)
    return np.asarray(reduce(np.bitwise_or, low_bits) == 0)


def distance(first: Array, second: Array) -> Array:
    """For each element. It is 0 between two NaN, and infinite from NaN to a number."""
    wide: np.dtype[Any] = np.dtype(complex if first.dtype.kind == "c" else float)
    with np.errstate(all="ignore"):
        a, b = first.astype(wide), second.astype(wide)
        is_same = (first == second) | ((a != a) & (b != b))
        # Two large integers may be one float.
        gap = np.maximum(np.abs(a - b), first.dtype.kind in "iu")
        return np.where(is_same, 0, np.where(gap == gap, gap, np.inf))
