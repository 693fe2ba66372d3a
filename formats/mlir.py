"""MLIR text, through xDSL's parser and printer."""

from __future__ import annotations

import re
from dataclasses import dataclass
from io import StringIO
from typing import IO, Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import (
    FileLineColLoc,
    IntAttr,
    ModuleOp,
    StringAttr,
    UnknownLoc,
)
from xdsl.frontend.mlir import MLIRFrontend
from xdsl.ir import Operation, TypeAttribute
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Location, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge import root_graphs
from xdsl_ge.dialects.ge.syntax.parser import GraphParser
from xdsl_ge.dialects.ge.syntax.printer import StyledPrinter
from xdsl_ge.dialects.ge.syntax.values import ValueParser, ValuePrinter
from xdsl_ge.dialects.limits import MAX_ALIAS_GROWTH, MAX_RANK
from xdsl_ge.formats.streams import read_text

_BRIEF_NOTICE = "// A --brief view. It is lossy, and cannot be read back.\n"
_STRING = re.compile(r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"')
_GE_PROTO = re.compile(r"^(?:graph|op) ?\{$", re.MULTILINE)


_ALIAS = re.compile(r"[#!][\w$.-]+")
_RANK_TOO_HIGH = re.compile(rf"(?:(?:\d++|\?)x){{{MAX_RANK + 1}}}")
_INTEGER_TOO_WIDE = re.compile(r"[su]?i\d{6}")


class _Lexer(MLIRLexer):
    # xDSL's keeps a way back for each comment, which takes 300 bytes a line.
    _whitespace_regex = re.compile(r"(?:\s++|//[^\n]*+)*+", re.ASCII)

    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        """
        xDSL's takes exponential time over a string with no end, and calls any escaped
        string outside ASCII bytes, which a dictionary's key cannot be.
        """
        if (match := _STRING.match(self.input.content, start_pos)) is None:
            raise ParseError(
                Span(start_pos, self.pos, self.input),
                "the string does not end on its line, or has an unknown escape",
            )
        self.pos = match.end()
        literal = StringLiteral(start_pos, self.pos, self.input)
        if "\\" in match[0]:
            try:
                literal.bytes_contents.decode()
            except UnicodeDecodeError:
                return Token(MLIRTokenKind.BYTES_LIT, literal)
        return Token(MLIRTokenKind.STRING_LIT, literal)


class _ModuleParser(Parser):
    def __init__(self, ctx: Context, text: str, name: str) -> None:
        super().__init__(ctx, "", name)
        self._parser_state = ParserState(_Lexer(Input(text, name)))
        self._text = text
        self._unread_aliases: dict[str, int] = {}
        self._alias_lengths: dict[str, int] = {}

    def parse_dimension_list(self) -> list[int]:
        # xDSL reads the rest of the list again for each dimension.
        if _RANK_TOO_HIGH.match(self._text, self.pos):
            self.raise_error(f"the rank is over the limit of {MAX_RANK}")
        return super().parse_dimension_list()

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        # xDSL works out the type's range, which could fill any memory.
        if _INTEGER_TOO_WIDE.match(self._text, self.pos):
            self.raise_error("the integer type is too wide")
        return super()._parse_optional_integer_or_float_type()

    def _parse_alias_def(self) -> None:
        """
        Reads an attribute as a graph would. xDSL's reading may lose bits or write out
        a huge splat, so it waits until an op of another dialect uses the alias.
        """
        start, name = self.pos, self._current_token.text
        if name in self._unread_aliases:
            self.raise_error(f"re-declaration of alias '{name}'")
        if name.startswith("#") and name not in self.attribute_aliases:
            self.parse_characters(name)
            self.parse_characters("=", " after an alias's name")
            if ValueParser.of(self).define_alias(name):
                self._unread_aliases[name] = start
                return
            self._resume_from(start)
        super()._parse_alias_def()
        # Aliases of aliases could double in length with each line.
        used = _ALIAS.findall(self._text, start, self.pos)
        growth = sum(self._alias_lengths.get(alias, 0) for alias in used)
        if growth > MAX_ALIAS_GROWTH:
            limit = f"the limit of {MAX_ALIAS_GROWTH} characters"
            self.raise_error(
                f"the aliases in this one come to more than {limit}", start
            )
        self._alias_lengths[name] = self.pos - start + growth

    def _parse_extended_type_or_attribute(
        self, attr_or_dialect_name: str, is_type: bool
    ) -> Any:
        name = f"#{attr_or_dialect_name}"
        if not is_type and name in self._unread_aliases:
            here = self.pos
            self._resume_from(self._unread_aliases.pop(name))
            super()._parse_alias_def()
            self._resume_from(here)
        return super()._parse_extended_type_or_attribute(attr_or_dialect_name, is_type)

    def parse_operation(self) -> Operation:
        """Reads graphs in the generic form too with the dialect's own parser."""
        if (graph := GraphParser(self).parse_optional_graph()) is not None:
            return graph
        file, line, column = ValueParser.of(self).locate(self.pos)
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            op.location = FileLineColLoc(
                StringAttr(file), IntAttr(line), IntAttr(column)
            )
        return op


def parse_mlir(
    ctx: Context, text: str, name: str, *, implicit_module: bool = True
) -> ModuleOp:
    parser = None
    try:
        parser = _ModuleParser(ctx, text, name)
        if parser.pos >= len(text):
            raise GeError("the file is empty, but for comments and blank space")
        module = parser.parse_module(implicit_module)
        if parser.pos < len(text):
            parser.raise_error("expected the file to end with its module")
        return module
    except ParseError as error:
        problem = error.msg
        if error.span.start >= len(text) and "expected" in problem.lower():
            problem = f"the file ends too soon: {problem}"
        elif _GE_PROTO.search(text):
            problem = "this is ge_proto text, not MLIR; read it with -f ge-proto"
        raise GeError(problem, source=error.span.get_location()) from error
    except (GeError, MemoryError):
        raise
    except Exception as error:
        # xDSL's parser lets exceptions of many kinds through on malformed input.
        position = parser.pos if parser else 0
        source = Span(position, position, Input(text, name)).get_location()
        problem = str(error) or "this is malformed"
        if isinstance(error, RecursionError):
            problem = "the text nests too deeply"
        raise GeError(problem, source=source) from error


@dataclass(frozen=True)
class MlirFrontend(MLIRFrontend):
    def parse(
        self, ctx: Context, input: IO[bytes], input_name: str = "input"
    ) -> ModuleOp:
        text = read_text(input, input_name)
        return parse_mlir(
            ctx, text, input_name, implicit_module=not self.no_implicit_module
        )


def source_of(op: Operation) -> Location | None:
    """Where an op of another dialect stands in the text."""
    if not isinstance(place := op.location, FileLineColLoc):
        return None
    return Location(place.filename.data, place.line.data, place.column.data)


class Style(NamedTuple):
    """How a module is printed."""

    generic: bool = False
    aliases: bool = False
    """Aliases for long types, and long nodes on several lines."""
    brief: bool = False
    debuginfo: bool = False
    properties_as_attributes: bool = False
    highlight: bool = False


def print_mlir(module: ModuleOp, style: Style, ctx: Context | None = None) -> str:
    stream = StringIO()
    if style.brief:
        stream.write(_BRIEF_NOTICE)
    aliases = {}
    if style.aliases and not style.generic:
        from xdsl_ge.dialects.ge.syntax.aliases import choose_aliases

        nodes = (node for graph in root_graphs(module) for node in graph.all_nodes())
        aliases = choose_aliases(nodes, with_details=not style.brief)
        values = ValuePrinter()
        for attribute, alias in aliases.items():
            stream.write(f"{alias} = {values.spelt_out(attribute)}\n")
    printer = StyledPrinter(
        stream,
        print_generic_format=style.generic,
        print_properties_as_attributes=style.properties_as_attributes,
        print_debuginfo=style.debuginfo,
        aliases=aliases,
        wrap=style.aliases,
        brief=style.brief,
    )
    try:
        printer.print_op(module)
    except ValueError as error:
        if not style.properties_as_attributes:
            raise
        raise GeError(f"--print-no-properties: {error}") from error
    if ctx is not None:
        printer.print_metadata(ctx.loaded_dialects)
    stream.write("\n")
    return _highlighted(stream.getvalue()) if style.highlight else stream.getvalue()


def _highlighted(text: str) -> str:
    """Colours SSA names as xDSL's highlighter does, which sees none inside a graph."""
    return re.sub(
        rf"{_STRING.pattern}|(%[\w$.-]+)",
        lambda match: f"\x1b[95m{match[1]}\x1b[0m" if match[1] else match[0],
        text,
    )
