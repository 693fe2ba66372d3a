"""
Reads protobuf's text format quickly.

The library parses about 1.5 MB a second, and a dump repeats most of its attributes and
descriptors. So the text is cut into fields, the library encodes each distinct one once,
and the pieces are joined on the wire. Nothing here knows the grammar of a value. Text
that does not cut cleanly goes to the library whole, which then also words any error.
"""

from __future__ import annotations

import re
from typing import Any, TypeVar

from google.protobuf import message_factory, text_format
from google.protobuf.message import DecodeError, Message

from xdsl_ge.formats.ge.wire import header

_M = TypeVar("_M", bound=Message)

MAX_MESSAGE_DEPTH = 64

# A possessive repeat of a group that is not atomic misbehaves before Python 3.11.5.
_GAP = r"\s*+(?>#[^\n]*+\s*+)*+"
_STRING = r'"[^"\\\n]*+(?>\\.[^"\\\n]*+)*+"'


def _block(depth: int) -> str:
    inner = f"|{_block(depth - 1)}" if depth else ""
    return rf"""\{{(?>[^{{}}"'#<]++|{_STRING}{inner})*+\}}"""


_FIELD = re.compile(
    rf"{_GAP}(?:"
    # A graph or an op never repeats, so it is entered without looking for its end.
    r"(?P<enter>op|graph)\s*+:?+\s*+\{"
    rf"|(?P<whole>\w++\s*+(?::\s*+(?:{_STRING}|[\w.+-]++)|:?+\s*+{_block(8)}))"
    r"|(?P<other>\w++)\s*+:?+\s*+\{"
    r"|(?P<end>\}|\Z))"
)
_OPENING = re.compile(r"(\w++)\s*+:?+\s*+(\{)?")

STRING_OR_COMMENT = re.compile(
    r"""#[^\n]*+|"(?>[^"\\\n]++|\\.)*+"?|'(?>[^'\\\n]++|\\.)*+'?"""
)

_LONG = 4096
"""The library takes 100 bytes for each character of a string or of a run of blanks."""
_RUN_OF_CHARACTERS = re.compile(
    r"(?>[^\\]|\\(?:[0-7]{1,3}|[xuU][0-9a-fA-F]{1,8}|.)){1,1024}+"
)

_SMALL_BLOCK = 80
"""Up to this length, cutting a block further costs more than it saves."""


class _NotCuttable(Exception):
    pass


def parse_text(text: str, message_class: type[_M]) -> _M:
    """As `text_format.Parse`, with the same result, or an error at the same place."""
    cutter = _Cutter(message_class, {}, [])
    try:
        encoded, end = cutter.message(text, 0, 0, is_nested=False)
        if end == len(text):
            return message_class.FromString(encoded)
    except (_NotCuttable, text_format.ParseError, DecodeError):
        pass
    if cutter.sound_ops:
        # A cut dump of 100 MB would otherwise take a minute to be refused.
        _parse(_blanked(text, cutter.sound_ops), message_class())
    return _parse(text, message_class())


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with the spans emptied, and all else at its line and column."""
    pieces: list[str] = []
    position = 0
    for start, end in spans:
        last_line = max(text.rfind("\n", start, end) + 1, start)
        if end - last_line > _LONG:
            continue
        blank = "\n" * text.count("\n", start, end) + " " * (end - last_line)
        pieces += text[position:start], blank
        position = end
    return "".join([*pieces, text[position:]])


def _parse(text: str, message: _M) -> _M:
    if len(text) > _LONG:
        text = STRING_OR_COMMENT.sub(_in_short_literals, text)
    try:
        return text_format.Parse(text, message, max_recursion_depth=MAX_MESSAGE_DEPTH)
    except ValueError as error:
        # Such as for an enum's number that does not fit in 32 bits.
        raise text_format.ParseError(str(error)) from error


def _in_short_literals(match: re.Match[str]) -> str:
    """A long string as several in a row, which the format joins again."""
    text = match[0]
    if len(text) <= _LONG or text[0] == "#":
        return text
    # The closing quote is held back, so that it never starts a literal of its own.
    quote, runs = text[0], _RUN_OF_CHARACTERS.findall(text, 1)
    if runs[-1] == quote:
        runs[-2:] = [runs[-2] + quote]
    return quote + f"{quote} {quote}".join(runs)


class _Cutter:
    """Encodes the fields of one type of message."""

    def __init__(
        self,
        message_class: type[Message],
        cutters: dict[Any, _Cutter],
        sound_ops: list[tuple[int, int]],
    ) -> None:
        self.message_class = message_class
        self.sound_ops = sound_ops
        """Where the insides of the ops lie that were read without an error."""
        self.cutters = cutters
        self.cutters[message_class.DESCRIPTOR] = self
        self.fields: dict[str, Any] = dict(message_class.DESCRIPTOR.fields_by_name)
        # On the wire a second value would silently replace the first.
        self.only_once = {
            name: field.containing_oneof.name if field.containing_oneof else name
            for name, field in self.fields.items()
            if not field.is_repeated
        }
        self.known: dict[str, tuple[bytes, str | None]] = {}

    def message(
        self, text: str, position: int, depth: int, is_nested: bool = True
    ) -> tuple[bytes, int]:
        """Encodes up to the closing brace, and gives the position after it."""
        if depth >= MAX_MESSAGE_DEPTH:
            raise _NotCuttable
        pieces: list[bytes] = []
        seen: list[str] = []
        while match := _FIELD.match(text, position):
            position = match.end()
            if whole := match["whole"]:
                encoded, once = self.known.get(whole) or self._encode(whole, depth)
            elif name := match["enter"] or match["other"]:
                encoded, position = self._nested(name, text, position, depth)
                once = self.only_once.get(name)
                if name == "op" and depth < 2:
                    self.sound_ops.append((match.end(), position - 1))
            elif bool(match["end"]) == is_nested:
                return b"".join(pieces), position
            else:
                break
            if once:
                if once in seen:
                    break
                seen.append(once)
            pieces.append(encoded)
        raise _NotCuttable

    def _nested(
        self, name: str, text: str, position: int, depth: int
    ) -> tuple[bytes, int]:
        field = self.fields.get(name)
        if field is None or field.message_type is None:
            raise _NotCuttable
        cutter = self.cutters.get(field.message_type) or _Cutter(
            message_factory.GetMessageClass(field.message_type),
            self.cutters,
            self.sound_ops,
        )
        encoded, end = cutter.message(text, position, depth + 1)
        return header(field.number, len(encoded)) + encoded, end

    def _encode(self, field_text: str, depth: int) -> tuple[bytes, str | None]:
        opening = _OPENING.match(field_text)
        assert opening is not None
        if opening[2] and len(field_text) > _SMALL_BLOCK:
            encoded, _ = self._nested(opening[1], field_text, opening.end(), depth)
        else:
            encoded = _parse(field_text, self.message_class()).SerializeToString()
        found = self.known[field_text] = encoded, self.only_once.get(opening[1])
        return found
