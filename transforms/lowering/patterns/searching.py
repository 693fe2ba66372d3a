"""Ops that search along an axis."""

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import numpy_type
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.transforms.lowering import tensors as tn
from xdsl_ge.transforms.lowering.patterns.definition import lowers
from xdsl_ge.transforms.lowering.tensors import Tensor


@lowers(ge.ArgMaxV2, ge.ArgMaxD, ge.ArgMin)
def position_of_extreme(
    x: Tensor, dimension: int, *, node: ge.Node, result_shape: Dims
) -> Tensor:
    keys, is_min = tn.widened(x), isinstance(node, ge.ArgMin)
    if keys.is_float:
        # A NaN ties with the worst finite number, as in the kernel.
        worst = float(np.finfo(numpy_type(keys.dtype)).max) * (1 if is_min else -1)
        keys = tn.where(keys < worst if is_min else keys > worst, keys, worst)
    best = (tn.smallest if is_min else tn.largest)(keys, [dimension])
    return tn.reshape(tn.first_where(keys.equals(best), dimension), result_shape)


@lowers(ge.TopKV2)
def top_k(x: Tensor, *, dim: int, largest: bool, result_shape: Dims) -> list[Tensor]:
    """An element's rank is the number of those that go before it. That is quadratic."""
    rows, k = tn.move_axis(x, dim, -1), result_shape[dim]
    *outer, count = rows.shape
    own = tn.reshape(rows, (*outer, count, 1))
    other = tn.reshape(rows, (*outer, 1, count))
    i, j = tn.positions((count, count))
    is_better = other > own if largest else other < own
    is_before = is_better | (other.equals(own) & (j < i))
    ranks = tn.total(tn.converted(is_before, i.dtype), [-1])
    ranks = tn.reshape(ranks, (*outer, 1, count))
    found = tn.first_where(ranks.equals(tn.positions((k, 1))[0]), -1)
    indices = tn.minimum(tn.reshape(found, (*outer, k)), count - 1).computed()
    values = tn.elements_at(rows, [*tn.positions(indices.shape)[:-1], indices])
    return [tn.move_axis(y, -1, dim) for y in (values, indices)]
