"""Where the parts of GE's messages go in the dialect, for reading and writing."""

from typing import NamedTuple

from xdsl_ge.dialects.ge import DataType
from xdsl_ge.dialects.limits import MAX_ATTRIBUTE_DEPTH
from xdsl_ge.formats.ge import ge_ir_pb2 as pb

ESCAPE = "attr."
"""Precedes a descriptor attribute whose key is reserved, or starts like this itself."""

ATTRIBUTES_TOO_DEEP = f"attributes nest deeper than the limit of {MAX_ATTRIBUTE_DEPTH}"

DEFAULT_DEVICE = "NPU"

DTYPE_OVERRIDE = "__tensor_desc_data_type__"
"""A descriptor attribute that GE believes over the `dtype` field."""
OVERRIDING_DTYPES = {
    13: DataType.DUAL,
    33: DataType.COMPLEX32,
    **{dtype.code: dtype for dtype in DataType if 14 <= dtype.code <= 22},
}

CONSUMER_RANKS = "_src_out_peer_index_for_ge_txt_load"
"""For each input of a node in a dump, its rank among the producer's consumers."""

BARE = "bare"
"""A graph's field that says it came as a GraphDef with no ModelDef around it."""


class ListKind(NamedTuple):
    field: str
    val_type: pb.ListValueType
    word: str
    """Its name in `#ge.empty<...>`."""


LIST_KINDS = (
    ListKind("s", pb.VT_LIST_STRING, "string"),
    ListKind("i", pb.VT_LIST_INT, "int"),
    ListKind("f", pb.VT_LIST_FLOAT, "float"),
    ListKind("b", pb.VT_LIST_BOOL, "bool"),
    ListKind("bt", pb.VT_LIST_BYTES, "bytes"),
    ListKind("td", pb.VT_LIST_TENSOR_DESC, "desc"),
    ListKind("t", pb.VT_LIST_TENSOR, "tensor"),
    ListKind("g", pb.VT_LIST_GRAPH, "graph"),
    ListKind("na", pb.VT_LIST_NAMED_ATTRS, "func"),
    ListKind("dt", pb.VT_LIST_DATA_TYPE, "dtype"),
    ListKind("", pb.VT_LIST_NONE, "list"),
)


def may_mix(fields: list[str]) -> bool:
    """
    Whether one list can hold runs of these kinds, in this order. TorchAir writes
    strings and then numbers into a list without a `val_type`, which GE skips.
    """
    in_order = [kind.field for kind in LIST_KINDS if kind.field in fields]
    return fields == in_order and fields[0] == "s"
