"""The sizes that dynamic dimensions are given, from sample to sample."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import TypeAlias

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.interpreters.runner.samples import guess_shape

Sizes: TypeAlias = tuple[tuple[int, ...], ...]
"""For each input, its unknown dimensions in order. The last of each list repeats."""

_APART: tuple[Sizes, ...] = (
    # Inputs that differ, so that one broadcasts or they share only some dimensions.
    *(((3, 5), (1,)), ((1,), (3, 5)), ((3, 5), (4, 7), (6, 2))),
    *(((3, 5), (5, 4)), ((3, 5), (3, 4)), ((3, 5), (4, 5))),
)
_ROOMY = (
    *((1, 32), (2, 64), (1, 3, 32), (2, 3, 64)),
    *((1, 64, 576), (1, 576, 64), (1, 256), (1, 576)),
)
"""
A network that halves its image again and again needs room for that. One long side at a
time shows as much as a large square, which only some networks must have.
"""


def shape_for(desc: ge.Descriptor, sizes: Sizes, place: int = 0) -> tuple[int, ...]:
    """For the input at this place in the model's list."""
    own = sizes[min(place, len(sizes) - 1)]
    wanted = chain(own, repeat(own[-1]))
    if desc.shape == UNRANKED:
        return next(wanted), next(wanted)
    return guess_shape(desc, [next(wanted) if n < 0 else n for n in desc.shape])


def sizes_to_try(descs: Sequence[ge.Descriptor], bounds: Sequence[int]) -> list[Sizes]:
    """
    `bounds` are the sorted numbers that the graph names, such as the end of a slice.
    The most telling sizes come first, since a network has time for only four.
    """
    candidates: list[Sizes] = [((2,),), ((3, 5, 4, 7),)]
    near = list(_beyond(descs, bounds, 2**8, 2**14))
    candidates += *near[:1], ((1,),), *near[1:], *_APART, ((3, 1),), ((3,),)
    candidates += *((own,) for own in _ROOMY), *_beyond(descs, bounds, 2**17, 2**20)
    distinct: dict[object, Sizes] = {}
    for sizes in candidates:
        distinct.setdefault(_shapes(descs, sizes), sizes)
    return list(distinct.values())


def _shapes(descs: Sequence[ge.Descriptor], sizes: Sizes) -> tuple[Sequence[int], ...]:
    return tuple(shape_for(desc, sizes, place) for place, desc in enumerate(descs))


def _beyond(
    descs: Sequence[ge.Descriptor], bounds: Sequence[int], growth: int, elements: int
) -> Iterator[Sizes]:
    """Each dimension in turn, past the largest bound that the two limits allow."""

    def count(sizes: Sizes) -> int:
        return sum(map(math.prod, _shapes(descs, sizes)))

    limit = min(growth * count(((1,),)), elements)
    most = max(
        (2 if d.shape == UNRANKED else d.shape.count(-1) for d in descs), default=0
    )
    for axis in reversed(range(most)):
        options = (((*[2] * axis, bound + 3, 2),) for bound in reversed(bounds))
        if found := next((sizes for sizes in options if count(sizes) <= limit), None):
            yield found
