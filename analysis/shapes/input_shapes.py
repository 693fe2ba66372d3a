"""atc's `--input_shape`: `a:1,3,224,224;b:1,-1`."""

import re
from collections.abc import Mapping, Sequence

from xdsl_ge.analysis.interface import model_inputs
from xdsl_ge.analysis.shapes.declared import is_blank
from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, did_you_mean, quote
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, TensorInfo
from xdsl_ge.dialects.limits import MAX_DIMENSION, MAX_RANK

Ranges = tuple[tuple[int, int], ...]
"""The least and the greatest size of each dimension. -1 is no upper bound."""

_ANY_SIZE = 0, DYNAMIC


def parse_input_shapes(text: str) -> dict[str, Dims]:
    return {
        name: tuple(low if low == high else DYNAMIC for low, high in ranges)
        for name, ranges in parse_input_ranges(text).items()
    }


def parse_input_ranges(text: str) -> dict[str, Ranges]:
    """A name may hold colons, and `a:` is a scalar. Raises ValueError."""
    shapes: dict[str, Ranges] = {}
    for entry in filter(None, map(str.strip, text.split(";"))):
        name, _, sizes = entry.rpartition(":")
        if not (name := name.strip()):
            raise ValueError(f"expected NAME:SIZES, as in x:1,3, not {quote(entry)}")
        if name in shapes:
            raise ValueError(f"{quote(name)} is given twice")
        words = sizes.split(",") if sizes.strip() else []
        shapes[name] = tuple(_range(word.strip(), name) for word in words)
    return shapes


def has_bounds(ranges: Ranges) -> bool:
    """Whether they say more than a shape can."""
    return any(low != high and (low, high) != _ANY_SIZE for low, high in ranges)


def _range(word: str, name: str) -> tuple[int, int]:
    if word == "-1":
        return _ANY_SIZE
    subject = f"a dimension of {quote(name)} is {quote(word)}"
    match = re.fullmatch("([0-9]{1,19})(?: *~ *([0-9]{1,19}|-1))?", word)
    if not match or max(map(int, match.groups("0"))) > MAX_DIMENSION:
        raise ValueError(
            f"{subject}; expected a size, or -1 for a dynamic one, or a range as in 1~8"
        )
    low, high = int(match[1]), int(match[2] or match[1])
    if DYNAMIC < high < low:
        raise ValueError(f"{subject}, but a range starts with its least size")
    return low, high


def given_inputs(
    roots: Sequence[ge.Graph], shapes: Mapping[str, Sequence[int]]
) -> dict[ge.Node, TensorInfo]:
    """Each input of the model that has a new shape, with what is then known of it."""
    inputs = [node for root in roots for node in model_inputs(root)]
    names = dict.fromkeys(node.node_name for node in inputs)
    for name in shapes:
        if name not in names:
            listed = ", ".join(map(quote, names)) or "none"
            hint = did_you_mean(name, names) or f"; its inputs are {listed}"
            raise GeError(f"the model has no input {quote(name)}{hint}")
    return {
        node: _given(node, tuple(shapes[node.node_name]))
        for node in inputs
        if node.node_name in shapes
    }


def _given(node: ge.Node, shape: Dims) -> TensorInfo:
    desc = node.output_desc(0)
    info = info_of(desc)
    if len(shape) > MAX_RANK:
        raise GeError(f"rank {len(shape)} is over the limit of {MAX_RANK}", node)
    has_rank = info.shape is not None and not (
        is_blank(desc) and desc.lacks_origin_shape
    )
    if has_rank and info.rank != len(shape):
        raise GeError(
            f"it is {desc}, so its shape needs {counted(info.rank, 'dimension')}, "
            f"not {len(shape)}",
            node,
        )
    return info._replace(shape=shape)
