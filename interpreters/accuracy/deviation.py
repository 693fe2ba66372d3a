"""How far an array is from the one that it should be."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from xdsl_ge.dialects.ge.arrays import Array
from xdsl_ge.dialects.ge.dtypes import LARGEST_HALF, SMALLEST_NORMAL_HALF
from xdsl_ge.interpreters.accuracy.scales import extreme_of, scales_of, widened
from xdsl_ge.interpreters.runner.results import unequal

Metric = Literal["max", "mean"]


class Deviation(NamedTuple):
    error: float
    """Each difference over its scale. A wrong NaN or infinity makes it infinite."""
    finite_error: float
    """The same among the elements that are neither NaN nor an overflow."""
    peak: float
    """The largest finite magnitude that was expected."""
    size: int
    nans: int = 0
    overflows: int = 0
    """The elements that are wrongly infinite, or that stopped at float16's largest."""
    underflows: int = 0
    """The elements that are wrongly 0 in float16."""
    difference: float = 0
    """The largest absolute difference, among the same elements as `finite_error`."""
    cosine: float | None = None
    """The cosine similarity, for a model's outputs."""

    @property
    def is_out_of_range(self) -> bool:
        """Whether the expected numbers are too large for float16."""
        return self.peak > LARGEST_HALF


EQUAL = Deviation(0, 0, 0, 0)
INCOMPARABLE = Deviation(math.inf, math.inf, 0, 0)
"""Of a value that is dead, or has another shape."""

_MASKS_FROM = -1e9
"""No number that a network computes is this low. It stands for minus infinity."""


def measure(
    expected: Array | None,
    found: Array | None,
    metric: Metric = "max",
    scales: Array | None = None,
) -> Deviation:
    """For arrays whose element types may differ. None is a dead value."""
    if expected is None or found is None:
        return EQUAL if expected is found else INCOMPARABLE
    if expected.shape != found.shape:
        return INCOMPARABLE
    if not found.size:
        return EQUAL
    summarize = np.max if metric == "max" else np.mean
    right, got = widened(expected), widened(found)
    peak, size, is_half = abs(extreme_of(right)), found.size, found.dtype == np.float16
    if _is_discrete(expected):
        error = float(summarize(unequal(expected, found)))
        largest = float(np.abs(got.astype(float) - right).max())
        return Deviation(error, error, peak, size, difference=largest)

    scale = scales_of(expected, peak) if scales is None else scales
    with np.errstate(all="ignore"):
        gaps = np.abs(got - right)
        error = finite_error = float(summarize(gaps / scale))
        nans = overflows = underflows = 0
        if is_half:
            vanished = (got == 0) & (right != 0) & (gaps < SMALLEST_NORMAL_HALF)
            underflows = np.count_nonzero(vanished)
        if not math.isfinite(error) or (is_half and peak > LARGEST_HALF):
            differs = unequal(right, got)
            is_nan, is_over = differs & np.isnan(got), differs & np.isinf(got)
            if is_half:
                is_stopped = (abs(got) == LARGEST_HALF) & (abs(right) > LARGEST_HALF)
                is_over |= is_stopped | _is_mask(right, got)
            gaps = np.where(differs, np.where(np.isnan(gaps), np.inf, gaps), 0)
            error = float(summarize(gaps / scale))
            gaps = np.where(rest := ~(is_nan | is_over), gaps, 0)
            scale = np.minimum(scale, np.float64(abs(extreme_of(right[rest])) or 1))
            finite_error = float(summarize(gaps / scale))
            nans, overflows = np.count_nonzero(is_nan), np.count_nonzero(is_over)
    counts = int(nans), int(overflows), int(underflows)
    return Deviation(error, finite_error, peak, size, *counts, float(np.max(gaps)))


def measure_output(
    expected: Array | None, found: Array | None, metric: Metric, scales: Array | None
) -> Deviation:
    """With the cosine. A mask that float16 cannot hold still masks."""
    if expected is None or found is None or expected.shape != found.shape:
        return measure(expected, found, metric)
    is_real = expected.dtype.kind != "c"
    if is_real and (is_masked := _is_mask(widened(expected), widened(found))).any():
        expected, found = (np.where(is_masked, 0, x) for x in (expected, found))
    deviation = measure(expected, found, metric, scales)
    return deviation._replace(cosine=_cosine(expected, found))


def largest_error(outputs: Mapping[str, Deviation]) -> float:
    """A run that stopped has no outputs, and so an infinite error."""
    return max((output.error for output in outputs.values()), default=math.inf)


def _is_mask(expected: Array, found: Array) -> Array:
    """Where a mask is as low as float16 can be, give or take what was added to it."""
    return np.asarray((expected <= _MASKS_FROM) & (found < -LARGEST_HALF / 2))


def _cosine(expected: Array, found: Array) -> float | None:
    """None where it has no meaning: for zeros alone, NaN or infinity."""
    kind = complex if expected.dtype.kind == "c" else float
    right, got = expected.astype(kind).ravel(), found.astype(kind).ravel()
    with np.errstate(all="ignore"):
        cosine = np.vdot(right, got).real / np.linalg.norm(right) / np.linalg.norm(got)
    return float(cosine) if np.isfinite(cosine) else None


def _is_discrete(array: Array) -> bool:
    """An index or a class is right or wrong. Narrow integers are quantized numbers."""
    return array.dtype == bool or (array.dtype.kind in "iu" and array.itemsize >= 4)
