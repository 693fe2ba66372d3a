"""
Attribute values and descriptors in the custom syntax: MLIR's, except that a bare
number has GE's type (i64 or f32) and that `dense<...>` is read bit for bit.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    f32,
    i64,
)
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.lexer import Location

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge.attributes import TRUE, Weights, to_attribute
from xdsl_ge.dialects.ge.descriptor import NO_DETAILS, Descriptor
from xdsl_ge.dialects.ge.dtypes import DataType, OtherElementType
from xdsl_ge.dialects.ge.syntax import literals
from xdsl_ge.dialects.ge.syntax.dense import parse_dense_literal
from xdsl_ge.dialects.limits import MAX_ATTRIBUTE_DEPTH

_T = TypeVar("_T")

# Guesses at where a construct ends, for `remembered`. A wrong one costs only time.
_DICTIONARY = r"\{[^{}\n]{0,4000}+(?:\{[^{}\n]{0,1000}+\}[^{}\n]{0,1000}+){0,8}+\}"
_ENTRY = r'[\w"][^,{}\[\n]{0,200}+(?:\[[^\]\n]{0,200}+\])?+[,}]'
_TENSOR_TYPE = r"tensor<[^<>\n]{0,200}+(?:<[^<>\n]{0,200}+>[^<>\n]{0,40}+){0,2}+>"

_compiled = cache(re.compile)


class ValueParser:
    """Parses values, each distinct text once: graphs repeat themselves a lot."""

    def __init__(self, parser: AttrParser) -> None:
        self.parser = parser
        self.text = parser.lexer.input.content
        self._depth = 0
        self._parsed: dict[tuple[str, str], Any] = {}
        self._located, self._line, self._line_start = 0, 1, 0

    @staticmethod
    def of(parser: AttrParser) -> ValueParser:
        """The one that goes with `parser`, which attributes' `parse` hooks are given."""
        if "ge_values" not in vars(parser):
            vars(parser)["ge_values"] = ValueParser(parser)
        return vars(parser)["ge_values"]

    def next_is(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.parser.pos)

    def locate(self, position: int) -> Location:
        """The line and column. Positions must not fall, so each line is counted once."""
        if lines := self.text.count("\n", self._located, position):
            self._line += lines
            self._line_start = self.text.rfind("\n", 0, position) + 1
        self._located = position
        column = position - self._line_start + 1
        return Location(self.parser.lexer.input.name, self._line, column)

    def remembered(self, extent: str, parse: Callable[[], _T]) -> _T:
        """
        Calls `parse`, unless it has read the same text before. `extent` is a pattern
        for that text, and a result is kept only if `parse` ended just where it does.
        """
        parser = self.parser
        start = parser.pos
        if (match := _compiled(extent).match(self.text, start)) is None:
            return parse()
        key, end = (extent, match[0]), match.end()
        if key in self._parsed:
            first_token = self.text[start : parser.lexer.pos]
            parser.lexer.pos = end
            parser.parse_characters(first_token)
            return self._parsed[key]
        result = parse()
        if parser.pos >= end and not self.text[end : parser.pos].strip():
            self._parsed[key] = result
        return result

    def parse_dictionary(self) -> DictionaryAttr:
        """An optional `{key = value, ...}`, or an alias of one."""
        parser, start = self.parser, self.parser.pos
        if self.next_is("#"):
            if not isinstance(aliased := parser.parse_attribute(), DictionaryAttr):
                parser.raise_error("expected an attribute dictionary", start)
            return aliased
        if not self.next_is("{"):
            return NO_DETAILS
        return self.remembered(_DICTIONARY, self._parse_entries)

    def _parse_entries(self) -> DictionaryAttr:
        parser = self.parser
        entries: dict[str, Attribute] = {}
        parser.parse_characters("{")
        is_last = parser.parse_optional_characters("}") is not None
        while not is_last:
            start = parser.pos
            key, value, is_last = self.remembered(_ENTRY, self._parse_entry)
            if key in entries:
                parser.raise_error(f"attribute {quote(key)} is given twice", start)
            entries[key] = value
        return DictionaryAttr(entries)

    def _parse_entry(self) -> tuple[str, Attribute, bool]:
        """An entry with the comma or brace after it, and whether that was the brace."""
        parser = self.parser
        key = parser.parse_optional_identifier() or literals.parse_text(
            parser, "an attribute's name"
        )
        value = self.parse_value() if parser.parse_optional_characters("=") else TRUE
        if parser.parse_optional_characters(","):
            return key, value, False
        parser.parse_characters("}", " or ',' after an attribute")
        return key, value, True

    def parse_value(self) -> Attribute:
        parser, start = self.parser, self.parser.pos
        if self._depth >= MAX_ATTRIBUTE_DEPTH:
            parser.raise_error(
                f"attributes nest deeper than the limit of {MAX_ATTRIBUTE_DEPTH}"
            )
        self._depth += 1
        try:
            if self.next_is("["):
                square = parser.Delimiter.SQUARE
                return ArrayAttr(parser.parse_list(square, self.parse_value))
            if self.next_is("{"):
                return self.parse_dictionary()
            if parser.parse_optional_keyword("dense"):
                return self._parse_dense(with_details=False)
            value = parser.parse_attribute()
            spelling = self.text[start : parser.pos]
            if isinstance(value, IntegerAttr) and _is_wrapped(value, spelling):
                parser.raise_error("the number is too large for its type", start)
            return to_attribute(cast(Attribute, value))
        except VerifyException as error:
            parser.raise_error(str(error), start)
        finally:
            self._depth -= 1

    def parse_tensor(self) -> Weights:
        """What stands inside `#ge.tensor<...>`."""
        parser = self.parser
        if parser.parse_optional_keyword("dense"):
            return self._parse_dense(with_details=True)
        if (data := literals.parse_optional_hex(parser)) is not None:
            parser.parse_characters(":")
        return Weights.from_bytes(self.parse_descriptor(), data or b"")

    def _parse_dense(self, with_details: bool) -> Weights:
        literal = parse_dense_literal(self.parser)
        self.parser.parse_characters(":", " and a type after the dense literal")
        if with_details:
            desc = self.parse_descriptor()
        else:
            desc = Descriptor.of(self.parse_tensor_type())
        data = literal.to_bytes(self.parser, desc)
        if len(data) == desc.byte_count:
            return Weights.from_bytes(desc, data)
        return Weights.splat(desc, data)

    def parse_descriptor(self) -> Descriptor:
        start, type = self.parser.pos, self.parse_tensor_type()
        return self.checked(type, self.parse_dictionary(), start)

    def parse_tensor_type(self) -> Attribute:
        def parse() -> Attribute:
            start = self.parser.pos
            return self.checked(self.parser.parse_type(), NO_DETAILS, start).type

        return self.remembered(_TENSOR_TYPE, parse)

    def checked(self, type: Attribute, details: DictionaryAttr, at: int) -> Descriptor:
        try:
            return Descriptor.of(type, details)
        except VerifyException as error:
            self.parser.raise_error(str(error), at)


def _is_wrapped(value: Attribute, spelling: str) -> bool:
    """Whether xDSL took a decimal that is too large for a negative number."""
    number = cast(IntegerAttr, value)
    is_decimal = spelling[0].isdigit() and not spelling.startswith("0x")
    return is_decimal and number.value.data < 0 and number.type.bitwidth > 1  # pyright: ignore


class ValuePrinter:
    """Gives the text of values, and works out that of each distinct one once."""

    def __init__(self) -> None:
        self.aliases: dict[Attribute, str] = {}
        # By identity, which is quicker than an attribute's hash. Holding the attribute
        # keeps its identity from being reused.
        self._texts: dict[int, tuple[Attribute, str]] = {}

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        texts = [f"{_key(key)} = {self.value(value)}" for key, value in entries.items()]
        return "{" + ", ".join(texts) + "}"

    def details(self, details: DictionaryAttr) -> str:
        """What follows a port's type: nothing, or a space and a dictionary."""
        return f" {self.value(details)}" if details.data else ""

    def descriptor(self, desc: Descriptor) -> str:
        return self.value(desc.type) + self.details(desc.port_details)

    def value(self, attribute: Attribute) -> str:
        if isinstance(attribute, Weights):
            return self._weights(attribute)
        if (known := self._texts.get(id(attribute))) is None:
            text = self.aliases.get(attribute) or self.spelt_out(attribute)
            known = self._texts[id(attribute)] = attribute, text
        return known[1]

    def spelt_out(self, attribute: Attribute) -> str:
        match attribute:
            case StringAttr():
                return literals.format_string(attribute.data)
            case BytesAttr():
                return literals.format_bytes(attribute.data)
            case IntegerAttr() if attribute.get_type() == i64:
                return str(attribute.value.data)
            case FloatAttr() if attribute.get_type() == f32 and math.isfinite(
                attribute.value.data
            ):
                return literals.format_finite_float(attribute.value.data, f32)
            case ArrayAttr():
                items = cast(ArrayAttr, attribute).data
                return f"[{', '.join(map(self.value, items))}]"
            case DictionaryAttr():
                return self.dictionary(attribute.data)
            case _:
                return str(cast(Attribute, attribute))

    def _weights(self, weights: Weights) -> str:
        desc, described = weights.desc, self.descriptor(weights.desc)
        if (literal := weights.format_literal()) is None:
            data = weights.to_bytes()
            prefix = f"{literals.format_hex(data)} : " if data else ""
            return f"#ge.tensor<{prefix}{described}>"
        # MLIR packs booleans into bits when it reads hex, and xDSL does not.
        is_boolean_hex = desc.dtype is DataType.BOOL and literal.endswith('">')
        is_builtin = not isinstance(desc.dtype.element_type, OtherElementType)
        if is_builtin and not is_boolean_hex and not desc.port_details.data:
            return f"{literal} : {described}"
        return f"#ge.tensor<{literal} : {described}>"


_key = cache(literals.format_key)
