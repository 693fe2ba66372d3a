"""What a TransData or a Cast does to a tensor, and when that can be undone exactly."""

from operator import le
from typing import NamedTuple

from xdsl_ge.dialects import ge


class Side(NamedTuple):
    """One end of a TransData: all that decides where an element lies."""

    format: ge.Format
    shape: tuple[int, ...]
    origin_format: ge.Format
    origin_shape: tuple[int, ...]
    named_format: ge.Value | None
    named_sub_format: ge.Value | None


class Transfer(NamedTuple):
    """What a TransData does. Two with equal transfers do the same."""

    source: Side
    target: Side
    groups: ge.Value | None


def transfer_of(node: ge.TransData) -> Transfer:
    def side(desc: ge.Descriptor, prefix: str) -> Side:
        return Side(
            desc.format,
            desc.shape,
            desc.origin_format,
            desc.origin_shape,
            node.get(f"{prefix}_format"),
            node.get(f"{prefix}_subformat") or desc.format.sub,
        )

    source, target = side(node.input_desc(0), "src"), side(node.output_desc(0), "dst")
    return Transfer(source, target, node.get("groups", 1))


def _is_described_alike(side: Side) -> bool:
    """Whether attribute and descriptor agree. Early in a compile they may not."""
    named = side.named_format
    return isinstance(named, str) and named.partition(":")[0] == side.format.name


def _lie_alike(a: Side, b: Side) -> bool:
    stored = {(side.format, side.shape, side.named_sub_format) for side in (a, b)}
    if len(stored) > 1 or not (_is_described_alike(a) and _is_described_alike(b)):
        return False
    # In a padded format, the origin tells the elements from the padding.
    origins = (a.origin_format, a.origin_shape), (b.origin_format, b.origin_shape)
    return a.format.is_plain or origins[0] == origins[1]


def changes_nothing(node: ge.Conversion) -> bool:
    source, target = node.input_desc(0), node.output_desc(0)
    if source.stored != target.stored:
        return False
    if isinstance(node, ge.Cast):
        return node.dst_type is source.dtype
    assert isinstance(node, ge.TransData)
    transfer = transfer_of(node)
    # With groups, even FRACTAL_Z to FRACTAL_Z moves elements.
    has_groups = transfer.groups != 1 and not source.format.is_plain
    return not has_groups and _lie_alike(transfer.source, transfer.target)


def leads_back(first: ge.Conversion, second: ge.Conversion) -> bool:
    """Whether two conversions in a row look like a way there and back."""
    source, result = first.input_desc(0), second.output_desc(0)
    is_back = (source.dtype, source.format.name) == (result.dtype, result.format.name)
    return is_back and type(first) is type(second)


def why_no_inverse(first: ge.Conversion, second: ge.Conversion) -> str | None:
    """Why a pair that `leads_back` may not give back its input exactly, if so."""
    source, between = first.input_desc(0), first.output_desc(0)
    read_as, result = second.input_desc(0), second.output_desc(0)
    if between.stored != read_as.stored:
        return f"the edge between them turns {between} into {read_as}"
    if source.stored != result.stored:
        return f"they turn {source} into {result}"
    if isinstance(first, ge.Cast) and isinstance(second, ge.Cast):
        if (first.dst_type, second.dst_type) != (between.dtype, result.dtype):
            return "dst_type disagrees with an output's type"
        if not holds_every_value(between.dtype, of=source.dtype):
            return f"{between.dtype} cannot hold every {source.dtype}"
        return None
    assert isinstance(first, ge.TransData)
    assert isinstance(second, ge.TransData)
    there, back = transfer_of(first), transfer_of(second)
    if there.groups != back.groups:
        return "their groups differ"
    ends = (there.source, back.target), (there.target, back.source)
    if not all(_lie_alike(*pair) for pair in ends):
        return "their sub-formats, origins or format attributes differ"
    return _why_lossy(source, between)


def _why_lossy(source: ge.Descriptor, target: ge.Descriptor) -> str | None:
    for desc in (source, target):
        if not desc.format.is_plain and not desc.format.is_padded:
            return f"it is not known that {desc.format} keeps every element"
    if source.dtype is not target.dtype:
        return "the first also changes the element type"
    before, after = source.element_count, target.element_count
    if source.format.is_plain and target.format.is_plain:
        is_permuted = sorted(source.shape) == sorted(target.shape)
        return None if is_permuted else "the first changes the shape"
    if before is None or after is None:
        return "with unknown shapes, the padding is unknown"
    if source.format.is_plain:
        return None if after >= before else "the first crops"
    if target.format.is_plain and after == before:
        return None
    # What lies in the padding may be anything, and the pair would turn it into zeros.
    unpadded = ge.Descriptor.plain(source.dtype, source.origin_shape).element_count
    if source.origin_format.is_plain and unpadded == before <= after:
        return None
    return "the first crops what the second pads"


_T = ge.DataType
_BITS = {
    _T.BOOL: (0, 1, 0),
    **{_T[f"INT{bits}"]: (1, bits - 1, 0) for bits in (8, 16, 32, 64)},
    **{_T[f"UINT{bits}"]: (0, bits, 0) for bits in (8, 16, 32, 64)},
    _T.FLOAT16: (1, 11, 5),
    _T.BF16: (1, 8, 8),
    _T.FLOAT: (1, 24, 8),
    _T.DOUBLE: (1, 53, 11),
}
"""How many a type has for the sign, the digits and the exponent."""


def holds_every_value(wide: ge.DataType, *, of: ge.DataType) -> bool:
    return {wide, of} <= _BITS.keys() and all(map(le, _BITS[of], _BITS[wide]))
