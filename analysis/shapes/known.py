"""What inference knows of a value, and how that merges where paths meet."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl_ge.analysis.shapes.infos import (
    agree,
    describe,
    join,
    shapes_agree,
)
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.tensor_info import TensorInfo


class Known(NamedTuple):
    """What inference has found out about a value."""

    info: TensorInfo
    is_stale: bool = False
    """Whether the descriptors downstream are out of date."""
    is_unreachable: bool = False
    """Whether it follows a node that fails, so that no run ever has it."""
    guards: int = 0
    """How many Switches decide whether the value is computed."""


def either(choices: Iterable[Known]) -> Known:
    """A value that is one of several. One that no run ever has does not count."""
    choices = list(choices)
    first, *others = [x for x in choices if not x.is_unreachable] or choices
    for other in others:
        first = first._replace(
            info=join(first.info, other.info), is_stale=first.is_stale or other.is_stale
        )
    return first


def next_iteration(current: Known, result: Known, what: str) -> Known:
    """What a loop variable can be in any iteration."""
    before, after = current.info, result.info
    if result.is_unreachable or current.is_unreachable:
        return current
    ranks = {len(x.shape) for x in (before, after) if x.shape is not None}
    if len(ranks) > 1 or not agree(TensorInfo(before.dtype), TensorInfo(after.dtype)):
        raise ge.OpError(
            f"its shapes never settle: {what} is {describe(before)} in one iteration "
            f"and {describe(after)} in the next, but must keep its type and rank"
        )
    joined = either([current, result])
    # The body's descriptors may hold for the first iteration alone.
    if not shapes_agree(before.shape, after.shape):
        return joined._replace(is_stale=True)
    return joined
