"""Ops that choose among the boxes that a detector proposes."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.dialects.ge.tensor_info import Dims, implemented, require
from xdsl_ge.interpreters.kernels.checks import in_range, reserve, scalar
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import FLOATS, REAL
from xdsl_ge.interpreters.kernels.parameters import Anything, Indices, Ints


def _survivors(low: Array, high: Array, order: Array, limit: Array) -> Iterator[int]:
    """`low` and `high` are the corners, and `order` the candidates, best first."""
    while order.size:
        best, order = order[0], order[1:]
        yield int(best)
        sides = np.minimum(high[order], high[best]) - np.maximum(low[order], low[best])
        shared = np.maximum(sides, 0).prod(-1)
        areas = (high[order] - low[order]).prod(-1) + (high[best] - low[best]).prod()
        order = order[~(shared / (areas - shared) > limit)]


@kernel(ge.NonMaxSuppressionV6, FLOATS, widens=True)
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: int | None,
    iou_threshold: Anything | None,
    score_threshold: Anything | None,
    *,
    center_point_box: int,
) -> Array:
    require(center_point_box in (0, 1), "center_point_box must be 0 or 1")
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    low, high = np.minimum(first, second), np.maximum(first, second)
    limit = np.zeros(()) if iou_threshold is None else scalar(iou_threshold, "iou")
    rows: list[tuple[int, int, int]] = []
    for image, kind in np.ndindex(scores.shape[:2]):
        own = scores[image, kind]
        order = np.argsort(-own, kind="stable")
        if score_threshold is not None:
            order = order[own[order] > scalar(score_threshold, "score_threshold")]
        picked = _survivors(low[image], high[image], order, limit)
        rows += ((image, kind, i) for i in islice(picked, max(max_output_size or 0, 0)))
    return np.array(rows, np.int32).reshape(-1, 3)


@kernel((ge.NonMaxSuppressionV2, ge.NonMaxSuppressionV3), FLOATS, widens=True)
@kernel((ge.NonMaxSuppressionV4, ge.NonMaxSuppressionV5), FLOATS, widens=True)
def suppress_in_one_class(
    boxes: Array,
    scores: Array,
    most: int,
    iou: Anything,
    least: Anything | None = None,
    sigma: Anything | None = None,
    *,
    node: ge.Node,
    pad_to_max_output_size: bool = False,
    T: ge.DataType | None = None,
) -> list[Array]:
    implemented(sigma is None or not sigma.any(), "soft suppression")
    one = boxes[None], scores[None, None]
    picked = non_max_suppression(*one, most, iou, least, center_point_box=0)[:, 2]
    lists = [picked] if T is None else [picked, scores[picked].astype(numpy_type(T))]
    if pad_to_max_output_size:
        reserve([most], picked.dtype)
        lists = [np.pad(each, (0, most - len(picked))) for each in lists]
    return [*lists, np.array(len(picked), np.int32)][: node.output_count]


def _sample_points(start: Array, end: Array, count: int, size: int) -> Array:
    """In pixels, for each box. The rounding is TensorFlow's, since an edge cuts off."""
    if count == 1:
        return ((start + end) * 0.5 * (size - 1))[:, None]
    step = (end - start) * (size - 1) / (count - 1)
    steps = np.arange(count, dtype=np.float32)
    return (start * (size - 1))[:, None] + steps * step[:, None]


@kernel(ge.CropAndResize, REAL, widens=True)
def crop_and_resize(
    x: Array,
    boxes: Anything,
    box_index: Indices,
    crop_size: Ints,
    *,
    extrapolation_value: float,
    method: str,
    result_shape: Dims,
) -> Array:
    implemented(method in ("bilinear", "nearest"), f"method {method!r}")
    in_range(box_index, len(x))
    result, inside = np.zeros(result_shape, np.float32), np.ones((1, 1, 1), bool)
    taps: list[list[tuple[Array, Array]]] = []
    for axis, others in ((0, 2), (1, 1)):
        last = int(x.shape[axis + 1]) - 1
        ends = boxes[:, axis], boxes[:, axis + 2]
        at = np.expand_dims(_sample_points(*ends, crop_size[axis], last + 1), others)
        inside = inside & (is_inside := (at >= 0) & (at <= last))
        at = np.where(is_inside, np.floor(at + 0.5) if method == "nearest" else at, 0)
        part = at - np.floor(at)
        taps.append([(at.astype(int), 1 - part), (np.ceil(at).astype(int), part)])
    for (rows, down), (columns, across) in product(*taps):
        pixels = x[box_index[:, None, None], rows, columns]
        result += (down * across)[..., None] * pixels
    return np.where(inside[..., None], result, np.float32(extrapolation_value))
