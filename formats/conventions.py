"""Where the parts of GE's messages go in the dialect. Reading and writing share this."""

from typing import NamedTuple

from xdsl_ge.formats import ge_ir_pb2 as pb

MODEL_FIELDS = ("name", "version", "custom_version", "attr_groups")
GRAPH_FIELDS = ("input", "output", "attr_groups")
OP_FIELDS = (
    "stream_id",
    "input_i",
    "output_i",
    "workspace",
    "workspace_bytes",
    "attr_groups",
)
"""An op's other fields are its edges and descriptors, or what GE derives from those."""

DESCRIPTOR_FIELDS = (
    "name",
    "size",
    "weight_size",
    "reuse_input",
    "output_tensor",
    "input_tensor",
    "real_dim_cnt",
    "reuse_input_index",
    "data_offset",
    "cmps_size",
    "cmps_tab",
    "cmps_tab_offset",
    "attr_groups",
)

RESERVED_DETAILS = frozenset(
    (
        *DESCRIPTOR_FIELDS,
        *("device_type", "dtype", "dims", "layout", "encoding", "unset"),
        *("format_for_int", "origin_format", "origin_format_for_int", "origin_shape"),
    )
)
ESCAPE = "attr."
"""Precedes a descriptor attribute whose key is reserved, or starts like this itself."""

DEFAULT_DEVICE = "NPU"
DTYPE_OVERRIDE = "__tensor_desc_data_type__"

TYPE_AS_INTEGER = "dst_type"
"""The attribute in which GE keeps an element type as `i`. Elsewhere a type is a `dt`."""

# A node's fields for files that list fewer inputs, or descriptors, than it has ports.
LISTED_INPUTS = "listed_inputs"
DESCRIBED_INPUTS = "described_inputs"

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
