"""A GraphDef from a file, and its nodes, attributes and tensors as Python values."""

import math
import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from typing import IO, Any, NamedTuple

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, quote
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.tensor_info import Dims, require
from xdsl_ge.dialects.limits import MAX_MODEL_BYTES, MAX_RANK, MAX_TENSOR_BYTES
from xdsl_ge.formats.files import refuse_other_formats
from xdsl_ge.formats.ge.proto_text import explained, parse_text, without_fields
from xdsl_ge.formats.streams import read_bytes, read_text
from xdsl_ge.formats.tensorflow import schema

_NOT_A_GRAPH = "this is not a TensorFlow GraphDef, or it is cut or damaged"
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_REFERENCE = re.compile(r"(?s)(.*?)(?::([A-Za-z_]\w*))?(?::([0-9]{1,9}))?")


def read_graph(stream: IO[bytes], name: str) -> Any:
    """Binary or text, whatever the file is called."""
    data = read_bytes(stream, MAX_MODEL_BYTES)
    try:
        graph = schema.GraphDef.FromString(data)
    except DecodeError:
        graph = schema.GraphDef()
    if graph.node and all(node.op for node in graph.node):
        return graph
    refuse_other_formats(data, "tensorflow")
    if _BINARY.search(data) and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise GeError(_NOT_A_GRAPH)
    text = without_fields(read_text(BytesIO(data), name, "tensorflow"), schema.UNREAD)
    try:
        graph = parse_text(text, schema.GraphDef)
    except text_format.ParseError as error:
        raise explained(error, text, name, "TensorFlow", "node") from error
    if not graph.node:
        raise GeError("the TensorFlow graph has no nodes")
    return graph


class Tensor(NamedTuple):
    """An output of a node. In a function, `index` counts within the named `port`."""

    node: str
    index: int = 0  # pyright: ignore[reportIncompatibleMethodOverride]
    port: str = ""


@dataclass
class Node:
    name: str
    op: str
    inputs: list[Tensor]
    after: list[str]
    attributes: dict[str, Any]
    """Each an AttrValue, which is decoded only if the node is needed."""

    @property
    def sources(self) -> list[str]:
        return [*(tensor.node for tensor in self.inputs), *self.after]


def tensor_named(text: str) -> Tensor:
    name, port, index = _REFERENCE.fullmatch(text).groups("")  # pyright: ignore
    return Tensor(name, int(index or 0), port)  # pyright: ignore


def read_nodes(protos: Iterable[Any], bound: Mapping[str, Any] = {}) -> dict[str, Node]:
    """`bound` are the attributes of a function's call, which its nodes may refer to."""
    nodes: dict[str, Node] = {}
    for proto in protos:
        if not proto.name or not proto.op:
            lacks = f"{quote(proto.name)} has no op" if proto.name else "has no name"
            raise GeError(f"a node {lacks}")
        if proto.name in nodes:
            raise GeError(f"two nodes have the name {quote(proto.name)}")
        nodes[proto.name] = Node(
            proto.name,
            proto.op,
            [tensor_named(text) for text in proto.input if text[:1] != "^"],
            [text[1:] for text in proto.input if text[:1] == "^"],
            {a.key: bound.get(a.value.placeholder, a.value) for a in proto.attr},
        )
    return nodes


def element_type(code: int) -> ge.DataType:
    require(code in schema.ELEMENT_TYPES, f"the element type {code} is not supported")
    return schema.ELEMENT_TYPES[code]


def shape_of(proto: Any) -> Dims:
    require(len(proto.dim) <= MAX_RANK, f"a rank is over the limit of {MAX_RANK}")
    return UNRANKED if proto.unknown_rank else tuple(max(d.size, -1) for d in proto.dim)


class Decoder:
    """It counts the bytes that short lists stand for, so a small file stays cheap."""

    def __init__(self) -> None:
        self._filled_bytes = 0

    def value(self, attribute: Any) -> Any:
        """A list is a tuple, and a function its name."""
        if (kind := attribute.WhichOneof("value")) == "list":
            fields = attribute.list.ListFields()
            return tuple(self._item(f.name, x) for f, items in fields for x in items)
        require(kind not in (None, "placeholder"), "an attribute has no value")
        return self._item(kind, getattr(attribute, kind))

    def _item(self, kind: str, value: Any) -> Any:
        if kind == "s":
            return value.decode(errors="backslashreplace")
        if kind == "func":
            return value.name
        readers = {"type": element_type, "shape": shape_of, "tensor": self._weights}
        return readers[kind](value) if kind in readers else value

    def _weights(self, tensor: Any) -> ge.Weights:
        dtype, shape = element_type(tensor.dtype), shape_of(tensor.tensor_shape)
        require(min(shape, default=0) >= 0, "a constant has no static shape")
        desc, count = ge.Descriptor.plain(dtype, shape), math.prod(shape)
        if dtype is ge.DataType.STRING:
            return self._strings(desc, list(tensor.string_val))
        require(dtype.numpy_name, f"a constant of type {dtype} is not supported")
        if content := tensor.tensor_content:
            found = counted(len(content), "byte")
            require(len(content) == desc.byte_count, f"{desc} cannot have {found}")
            return ge.Weights.from_bytes(desc, content)
        values = _listed_values(tensor, numpy_type(dtype))
        require(len(values) <= count, f"{desc} cannot have {len(values)} values")
        last = values[-1:].tobytes() or bytes(values.itemsize)
        if len(values) <= 1:
            return ge.Weights.splat(desc, last)
        # A short list repeats its last value.
        self._fill((missing := count - len(values)) * len(last))
        return ge.Weights.from_bytes(desc, values.tobytes() + last * missing)

    def _strings(self, desc: ge.Descriptor, texts: list[bytes]) -> ge.Weights:
        """GE stores an offset and a length for each, and then the strings."""
        missing, last = math.prod(desc.shape) - len(texts), texts[-1:] or [b""]
        require(missing >= 0, f"{desc} cannot have {len(texts)} values")
        self._fill(missing * (len(last[0]) + 256))
        texts += last * missing
        starts = accumulate((len(text) + 1 for text in texts), initial=16 * len(texts))
        heads = map(struct.Struct("<qq").pack, starts, map(len, texts))
        return ge.Weights.from_bytes(desc, b"".join(heads) + b"\0".join([*texts, b""]))

    def _fill(self, size: int) -> None:
        self._filled_bytes += size
        if self._filled_bytes > MAX_TENSOR_BYTES:
            raise GeError(
                "the repeated values of its constants fill more than the limit of "
                f"{MAX_TENSOR_BYTES} bytes"
            )


_VALUE_FIELDS = {
    **{name: f"{name}_val" for name in ("int64", "uint32", "uint64", "bool")},
    "float32": "float_val",
    "float64": "double_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "float16": "half_val",
    "bfloat16": "half_val",
}


def _listed_values(tensor: Any, dtype: np.dtype[Any]) -> Array:
    field = _VALUE_FIELDS.get(dtype.name, "int_val")
    values = list(getattr(tensor, field))
    if field == "half_val":
        return np.array(values, np.int32).astype(np.uint16).view(dtype)
    if dtype.kind == "c":
        require(len(values) % 2 == 0, "a complex number lacks its imaginary part")
        return np.array(values, f"f{dtype.itemsize // 2}").view(dtype)
    return np.array(values, np.int32 if field == "int_val" else dtype).astype(dtype)
