"""What may stand in `fields`, `model` and a port's details, and of what kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute

from xdsl_ge.dialects.diagnostics import did_you_mean, quote
from xdsl_ge.dialects.ge.attributes import Value, to_python
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.layout import LayoutAttr


@dataclass(frozen=True)
class Kind:
    description: str
    holds: Callable[[Value], bool]


def _of_type(description: str, cls: type) -> Kind:
    return Kind(description, lambda value: type(value) is cls)


def _in_range(description: str, low: int, high: int) -> Kind:
    return Kind(description, lambda value: type(value) is int and low <= value < high)


def _list_of(description: str, holds: Callable[[Value], bool]) -> Kind:
    return Kind(description, lambda v: isinstance(v, tuple) and all(map(holds, v)))


_FLAG = _of_type("true or false", bool)
_TEXT = _of_type("a string", str)
_BYTES = _of_type("#ge.bytes<...>", bytes)
_INTEGER = _in_range("an integer", -(2**63), 2**63)
_COUNT = _in_range("a count", 0, 2**32)
_INTEGERS = _list_of("a list of integers", _INTEGER.holds)
_TEXTS = _list_of("a list of strings", _TEXT.holds)

MODEL_FIELDS = {
    "name": _TEXT,
    "version": _COUNT,
    "custom_version": _TEXT,
    "attr_groups": _BYTES,
    "attributes": _of_type("a dictionary", DictionaryAttr),
}

GRAPH_FIELDS = {"input": _TEXTS, "output": _TEXTS, "attr_groups": _BYTES, "bare": _FLAG}

# A node's fields for files that list fewer inputs, or descriptors, than it has ports.
LISTED_INPUTS = "listed_inputs"
DESCRIBED_INPUTS = "described_inputs"

TYPE_AS_INTEGER = "dst_type"
"""The attribute in which GE keeps an element type as `i`, and not as `dt`."""

NODE_FIELDS = {
    "stream_id": _INTEGER,
    "input_i": _INTEGERS,
    "output_i": _INTEGERS,
    "workspace": _INTEGERS,
    "workspace_bytes": _INTEGERS,
    "attr_groups": _BYTES,
    LISTED_INPUTS: _COUNT,
    DESCRIBED_INPUTS: _COUNT,
}

DESCRIPTOR_FIELDS = {
    "name": _TEXT,
    "size": _INTEGER,
    "weight_size": _INTEGER,
    "reuse_input": _FLAG,
    "output_tensor": _FLAG,
    "input_tensor": _FLAG,
    "real_dim_cnt": _INTEGER,
    "reuse_input_index": _INTEGER,
    "data_offset": _INTEGER,
    "cmps_size": _INTEGER,
    "cmps_tab": _TEXT,
    "cmps_tab_offset": _INTEGER,
    "attr_groups": _BYTES,
}

_IN_THE_TYPE = Kind("written in the type's #ge.layout<...>", lambda _: False)

RESERVED_DETAILS = {
    **DESCRIPTOR_FIELDS,
    "device_type": _TEXT,
    "dtype": _of_type("an element type", DataType),
    "dims": _INTEGERS,
    "layout": _TEXT,
    "encoding": _of_type("#ge.layout<...>", LayoutAttr),
    "unset": _list_of(
        'a list of some of "layout", "origin_format" and "origin_shape"',
        lambda value: value in ("layout", "origin_format", "origin_shape"),
    ),
    "format_for_int": _FLAG,
    "origin_format_for_int": _FLAG,
    "origin_format": _IN_THE_TYPE,
    "origin_shape": _IN_THE_TYPE,
}
"""Any other detail is one of the descriptor's attributes."""


def field_error(
    fields: Mapping[str, Attribute], kinds: Mapping[str, Kind]
) -> str | None:
    """What is wrong with these fields, if anything."""
    for key, value in fields.items():
        if (kind := kinds.get(key)) is None:
            hint = did_you_mean(key, kinds) or f"; choose from {', '.join(kinds)}"
            return f"unknown field {quote(key)}{hint}"
        if not kind.holds(to_python(value)):
            return f"{key} must be {kind.description}"
    return None


def detail_error(details: Mapping[str, Attribute]) -> str | None:
    reserved = {key: v for key, v in details.items() if key in RESERVED_DETAILS}
    return field_error(reserved, RESERVED_DETAILS)
