"""When a pair of conversions gives back its input to the bit."""

from itertools import product

import ml_dtypes
import numpy as np
import pytest

from xdsl_ge.analysis.conversions import (
    changes_nothing,
    holds_every_value,
    leads_back,
    why_no_inverse,
)
from xdsl_ge.dialects import ge
from xdsl_ge.tools import api

T = ge.DataType
INTEGERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
NUMPY_TYPES = {
    T.BOOL: np.bool_,
    T.FLOAT16: np.float16,
    T.BF16: ml_dtypes.bfloat16,
    T.FLOAT: np.float32,
    T.DOUBLE: np.float64,
    **{T[name.upper()]: np.dtype(name).type for name in INTEGERS},
}


def extremes(kind):
    """The values that another type is the first to lose."""
    if kind is np.bool_:
        return np.array([False, True])
    if np.issubdtype(kind, np.integer):
        return np.array([np.iinfo(kind).min, np.iinfo(kind).max], kind)
    info = ml_dtypes.finfo(kind)
    return np.array([info.max, info.smallest_subnormal, 1 + float(info.eps)], kind)


def test_a_type_holds_another_if_numpy_keeps_its_extremes():
    for (narrow, kind), (wide, other) in product(NUMPY_TYPES.items(), repeat=2):
        values = extremes(kind)
        with np.errstate(all="ignore"):
            is_kept = values.astype(other).tolist() == values.tolist()
        assert holds_every_value(wide, of=narrow) == is_kept, (wide, narrow)


def test_nothing_is_known_of_other_types():
    assert not holds_every_value(T.DOUBLE, of=T.COMPLEX64)
    assert not holds_every_value(T.STRING, of=T.INT8)


def tensor(shape, layout, dtype="f16"):
    return f"tensor<{shape}x{dtype}, #ge.layout<{layout}>>"


def transdata(source, target, result, more=""):
    attributes = f'src_format = "{source}", dst_format = "{target}"{more}'
    return f"ge.TransData(%) {{{attributes}}} -> {result}"


def chain(start, *conversions):
    lines = [f"%v0 = ge.Data() -> {start}"]
    for number, text in enumerate(conversions):
        lines.append(f"%v{number + 1} = {text.replace('%', f'%v{number}')}")
    module = api.parse('ge.graph "main" {\n' + "\n".join(lines) + "\n}")
    return next(ge.root_graphs(module)).nodes[1:]


def there_and_back(start, between, formats, there="", back=""):
    outer, inner = formats.split()
    first = transdata(outer, inner, between, there)
    return chain(start, first, transdata(inner, outer, start, back))


PLAIN = tensor("1x20x4x4", "NCHW")
BLOCKED = tensor("1x2x4x4x16", "NC1HWC0 from NCHW [1, 20, 4, 4]")
FRACTAL = tensor("32x1x16x16", "FRACTAL_Z from NCHW [1, 20, 4, 4]")
FULL_BLOCKS = tensor("16x1x4x4x16", "NC1HWC0 from NCHW [16, 16, 4, 4]")
FULL_FRACTALS = tensor("16x1x16x16", "FRACTAL_Z from NCHW [16, 16, 4, 4]")

PAIRS = {
    "nothing is padded": (
        (tensor("16x16x4x4", "NCHW"), FULL_BLOCKS, "NCHW NC1HWC0"),
        None,
    ),
    "full blocks of another kind": (
        (FULL_BLOCKS, FULL_FRACTALS, "NC1HWC0 FRACTAL_Z"),
        None,
    ),
    "the padding of blocks is lost in larger ones": (
        (BLOCKED, FRACTAL, "NC1HWC0 FRACTAL_Z"),
        "crops what the second pads",
    ),
    "and in as many": (
        (
            tensor("16x1x4x4x16", "NC1HWC0 from NCHW [16, 3, 4, 4]"),
            tensor("16x1x16x16", "FRACTAL_Z from NCHW [16, 3, 4, 4]"),
            "NC1HWC0 FRACTAL_Z",
        ),
        "crops what the second pads",
    ),
    "a blocked origin does not tell the padding": (
        (tensor("16x1x4x4x16", "NC1HWC0"), FULL_FRACTALS, "NC1HWC0 FRACTAL_Z"),
        "crops what the second pads",
    ),
    "another sub-format on the way in": (
        (PLAIN, FRACTAL, "NCHW FRACTAL_Z", ", dst_subformat = 2"),
        "sub-formats",
    ),
    "another sub-format on the way out": (
        (FULL_FRACTALS, FULL_BLOCKS, "FRACTAL_Z NC1HWC0", "", ", dst_subformat = 2"),
        "sub-formats",
    ),
    "another element type": (
        (PLAIN, tensor("1x4x4x20", "NHWC", "i8"), "NCHW NHWC"),
        "changes the element type",
    ),
    "a plain shape that is no permutation": (
        (PLAIN, tensor("1x4x4x16", "NHWC"), "NCHW NHWC"),
        "changes the shape",
    ),
    "a permutation of unknown sizes": (
        (tensor("?x20x4x4", "NCHW"), tensor("?x4x4x20", "NHWC"), "NCHW NHWC"),
        None,
    ),
    "an unknown size before": (
        (tensor("?x20x4x4", "NCHW"), BLOCKED, "NCHW NC1HWC0"),
        "unknown shapes",
    ),
    "an unknown size between": (
        (PLAIN, tensor("?x2x4x4x16", "NC1HWC0"), "NCHW NC1HWC0"),
        "unknown shapes",
    ),
}


@pytest.mark.parametrize(("pair", "reason"), PAIRS.values(), ids=PAIRS)
def test_a_pair_of_transdata(pair, reason):
    found = why_no_inverse(*there_and_back(*pair))
    assert found is None if reason is None else reason in found


def test_a_cast_must_give_the_type_that_it_names():
    wide = "ge.Cast(%) {dst_type = i8} -> tensor<2xf32>"
    pair = chain("tensor<2xf16>", wide, "ge.Cast(%) -> tensor<2xf16>")
    assert "dst_type disagrees" in why_no_inverse(*pair)


def test_a_way_back_is_of_the_same_kind_and_ends_where_it_began():
    pack, cast = transdata("NCHW", "NC1HWC0", BLOCKED), f"ge.Cast(%) -> {PLAIN}"
    assert leads_back(*there_and_back(PLAIN, BLOCKED, "NCHW NC1HWC0"))
    assert not leads_back(*chain(PLAIN, pack, cast))
    assert not leads_back(
        *chain(PLAIN, pack, transdata("NC1HWC0", "FRACTAL_Z", FRACTAL))
    )


OTHER_ORIGIN = " from NCHW [1, 17, 4, 4]>>"
SINGLES = {
    "blocks": (FRACTAL, transdata("FRACTAL_Z", "FRACTAL_Z", FRACTAL), True),
    "blocks in groups": (
        FRACTAL,
        transdata("FRACTAL_Z", "FRACTAL_Z", FRACTAL, ", groups = 2"),
        False,
    ),
    "plain in groups": (PLAIN, transdata("NCHW", "NCHW", PLAIN, ", groups = 2"), True),
    "blocks of another origin": (
        BLOCKED,
        transdata("NC1HWC0", "NC1HWC0", BLOCKED.split(" from")[0] + OTHER_ORIGIN),
        False,
    ),
    "plain of another origin": (
        PLAIN,
        transdata("NCHW", "NCHW", PLAIN.removesuffix(">>") + OTHER_ORIGIN),
        True,
    ),
    "another source is named": (PLAIN, transdata("NHWC", "NCHW", PLAIN), False),
    "a cast that reshapes": ("tensor<4xf16>", "ge.Cast(%) -> tensor<2x2xf16>", False),
}


@pytest.mark.parametrize(("start", "text", "is_idle"), SINGLES.values(), ids=SINGLES)
def test_a_conversion_to_what_the_tensor_seems_to_be(start, text, is_idle):
    assert changes_nothing(*chain(start, text)) == is_idle
