"""GE's element types, their two numberings, and the MLIR types that stand for them."""

from __future__ import annotations

from enum import Enum
from functools import cached_property

from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IntegerType, Signedness
from xdsl.ir import Attribute, Data, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from xdsl_ge.dialects.diagnostics import did_you_mean, quote

LARGEST_HALF = 65504.0
SMALLEST_NORMAL_HALF = 2.0**-14
"""Below it a float16 has fewer digits, down to none at 2**-24."""


@irdl_attr_definition
class OtherElementType(Data[str], TypeAttribute):
    """An element type that MLIR lacks, such as `!ge.dtype<string>`."""

    name = "ge.dtype"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            start, word = parser.pos, parser.parse_identifier()
            known = [t.data for t in _BY_ELEMENT_TYPE if isinstance(t, cls)]
            if word not in known:
                hint = did_you_mean(word, known)
                parser.raise_error(f"unknown element type {quote(word)}{hint}", start)
            return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


def _unsigned(width: int) -> IntegerType:
    return IntegerType(width, Signedness.UNSIGNED)


class DataType(Enum):
    """An element type, under GE's name for it without `DT_`."""

    # Number in descriptors, number in attributes, bits, MLIR type, numpy type.
    UNDEFINED = 0, 28
    FLOAT = 1, 0, 32, builtin.f32, "float32"
    FLOAT16 = 2, 1, 16, builtin.f16, "float16"
    INT8 = 3, 2, 8, builtin.i8, "int8"
    UINT8 = 4, 4, 8, _unsigned(8), "uint8"
    INT16 = 5, 6, 16, builtin.i16, "int16"
    UINT16 = 6, 7, 16, _unsigned(16), "uint16"
    INT32 = 7, 3, 32, builtin.i32, "int32"
    INT64 = 8, 9, 64, builtin.i64, "int64"
    UINT32 = 9, 8, 32, _unsigned(32), "uint32"
    UINT64 = 10, 10, 64, _unsigned(64), "uint64"
    BOOL = 11, 12, 8, builtin.i1, "bool"
    DOUBLE = 12, 11, 64, builtin.f64, "float64"
    STRING = 13, 13
    DUAL_SUB_INT8 = 14, 14, 8
    DUAL_SUB_UINT8 = 15, 15, 8
    COMPLEX64 = 16, 16, 64, ComplexType(builtin.f32), "complex64"
    COMPLEX128 = 17, 17, 128, ComplexType(builtin.f64), "complex128"
    QINT8 = 18, 18, 8
    QINT16 = 19, 19, 16
    QINT32 = 20, 20, 32
    QUINT8 = 21, 21, 8
    QUINT16 = 22, 22, 16
    RESOURCE = 23, 23
    STRING_REF = 24, 24
    DUAL = 25, 25
    VARIANT = 26, 26
    BF16 = 27, 27, 16, builtin.bf16, "bfloat16"
    INT4 = 28, 29, 4, IntegerType(4), "int4"
    UINT1 = 29, 30, 1, _unsigned(1)
    INT2 = 30, 31, 2, IntegerType(2), "int2"
    UINT2 = 31, 32, 2, _unsigned(2), "uint2"
    COMPLEX32 = 32, 33, 32, ComplexType(builtin.f16)
    HIFLOAT8 = 33, 34, 8
    FLOAT8_E5M2 = 34, 35, 8, builtin.f8E5M2, "float8_e5m2"
    FLOAT8_E4M3FN = 35, 36, 8, builtin.f8E4M3FN, "float8_e4m3fn"
    # xDSL has builtin types for the next four, but mlir-opt 19 cannot read them.
    FLOAT8_E8M0 = 36, 37, 8, None, "float8_e8m0fnu"
    FLOAT6_E3M2 = 37, 38, 6, None, "float6_e3m2fn"
    FLOAT6_E2M3 = 38, 39, 6, None, "float6_e2m3fn"
    FLOAT4_E2M1 = 39, 40, 4, None, "float4_e2m1fn"
    FLOAT4_E1M2 = 40, 41, 4
    HIFLOAT4 = 41, 42, 4

    def __init__(
        self,
        proto_number: int,
        code: int,
        bits: int | None = None,
        element_type: Attribute | None = None,
        numpy_name: str | None = None,
    ) -> None:
        self.proto_number = proto_number
        self.code = code
        """The number that attributes such as `dst_type` use."""
        self.bits = bits
        """The size of an element as stored, or None where it has no fixed size."""
        self.element_type = element_type or OtherElementType(self.name.lower())
        self.numpy_name = numpy_name
        """The type's name in numpy or ml_dtypes, if either has it."""

    # Kernels look types up in sets all the time, and Enum's own hash is slow.
    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return str(self.element_type)

    @cached_property
    def is_integer(self) -> bool:
        return self.name.startswith(("INT", "UINT"))

    @cached_property
    def is_float(self) -> bool:
        """Whether it is a real float that numpy can compute with."""
        return "float" in (self.numpy_name or "")

    def byte_count(self, elements: int) -> int | None:
        """The bytes that so many elements take. Types under a byte are packed."""
        return None if self.bits is None else (elements * self.bits + 7) // 8

    @staticmethod
    def from_code(code: int) -> DataType | None:
        return _BY_CODE.get(code)

    @staticmethod
    def from_proto_number(number: int) -> DataType | None:
        return _BY_PROTO_NUMBER.get(number)

    @staticmethod
    def from_element_type(element_type: Attribute) -> DataType | None:
        return _BY_ELEMENT_TYPE.get(element_type)


_BY_CODE = {dtype.code: dtype for dtype in DataType}
_BY_PROTO_NUMBER = {dtype.proto_number: dtype for dtype in DataType}
_BY_ELEMENT_TYPE = {dtype.element_type: dtype for dtype in DataType}
