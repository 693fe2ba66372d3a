"""Errors, warnings and remarks: one line each, with the place and the node."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import takewhile
from operator import eq
from typing import Literal, NamedTuple, Protocol, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    NameLoc,
)
from xdsl.ir import Attribute
from xdsl.utils.exceptions import DiagnosticException
from xdsl.utils.lexer import Location

Severity = Literal["error", "warning", "note", "remark"]

_MAX_QUOTED_LENGTH = 1000
_MAX_LISTED = 4
_MAX_COMPARED = 200


class Subject(Protocol):
    """What a diagnostic can be about: a node or a graph."""

    source: Location | None

    def describe(self) -> str: ...


def printable(text: str) -> str:
    """Escapes what a terminal would obey rather than show, line breaks included."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quote(name: str) -> str:
    """A name from a user's file, as it stands in a message."""
    if len(name) > _MAX_QUOTED_LENGTH:
        name = name[:_MAX_QUOTED_LENGTH] + "..."
    return '"' + printable(name.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(items: Sequence[str]) -> str:
    """The first few of what may be thousands."""
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt word: the nearest choices, if any."""
    from difflib import get_close_matches
    from heapq import nlargest

    def shared_ends(choice: str) -> int:
        ends = map(eq, word, choice), map(eq, word[::-1], choice[::-1])
        return sum(sum(takewhile(bool, end)) for end in ends)

    # Matching is slow, and quadratic in a word's length, but a graph has many names.
    if len(word) > _MAX_QUOTED_LENGTH // 2:
        return ""
    likely = nlargest(_MAX_COMPARED, choices, key=shared_ends)
    nearest = get_close_matches(word, likely)
    return f"; did you mean {' or '.join(map(quote, nearest))}?" if nearest else ""


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    source: Location | str | None = None
    """The line that it is about, or just the file."""
    pass_name: str | None = None
    origin: str | None = None
    """The place that the node's `loc(...)` names, which is shown instead."""

    @property
    def text(self) -> str:
        return f"{self.pass_name}: {self.message}" if self.pass_name else self.message

    def render(self, file: str | None = None) -> str:
        """`file:line:col: severity: what`. `file` stands in for an unknown line."""
        place = self.origin or self.source or file
        prefix = f"{place}: " if place else ""
        return printable(f"{prefix}{self.severity}: {self.text}")


def _about(
    severity: Severity, subject: Subject | None, message: str, pass_name: str | None
) -> Diagnostic:
    if subject is None:
        return Diagnostic(severity, message, None, pass_name)
    message = f"{subject.describe()}: {message}"
    origin = _place_in(getattr(subject, "location", None))
    return Diagnostic(severity, message, subject.source, pass_name, origin)


def _place_in(location: Attribute | None) -> str | None:
    """The first `file:line:col` in a location, as MLIR's tools show it."""
    match location:
        case FileLineColLoc(filename=file, line=line, column=column):
            return f"{file.data}:{line.data}:{column.data}"
        case NameLoc(location=inner) | CallSiteLoc(callee=inner):
            return _place_in(inner)
        case FusedLoc():
            parts = cast("ArrayAttr[Attribute]", location.locations)
            return next(filter(None, map(_place_in, parts)), None)
        case _:
            return None


class GeError(DiagnosticException):
    """Bad input or a failed check. The commands print it as one line and exit 1."""

    def __init__(
        self,
        message: str,
        subject: Subject | None = None,
        *,
        source: Location | str | None = None,
    ) -> None:
        found = _about("error", subject, message, None)
        self.diagnostic = found._replace(source=source or found.source, origin=None)
        place = self.diagnostic.source
        super().__init__(f"{place}: {found.message}" if place else found.message)


class ShapeError(GeError):
    """A node does not fit the shapes or types of its inputs."""


Handler = Callable[[Diagnostic], None]


def _print(diagnostic: Diagnostic) -> None:
    print(diagnostic.render(), file=sys.stderr)


_handler = ContextVar[Handler]("diagnostic handler", default=_print)
_wants_remarks = ContextVar[bool]("whether remarks are handled", default=False)


@contextmanager
def handle_diagnostics(handler: Handler, *, remarks: bool = True) -> Generator[None]:
    """
    Sends the diagnostics reported inside the block to `handler`. Without `remarks`,
    those are left out, and passes save the time of wording them.
    """
    token, remarks_token = _handler.set(handler), _wants_remarks.set(remarks)
    try:
        yield
    finally:
        _handler.reset(token)
        _wants_remarks.reset(remarks_token)


def silenced() -> AbstractContextManager[None]:
    return handle_diagnostics(lambda _: None, remarks=False)


@contextmanager
def once_each() -> Generator[None]:
    """Drops repeats, such as those of a pattern that is tried on a node again."""
    outer, seen = _handler.get(), set[Diagnostic]()

    def forward(diagnostic: Diagnostic) -> None:
        if diagnostic not in seen:
            seen.add(diagnostic)
            outer(diagnostic)

    with handle_diagnostics(forward, remarks=_wants_remarks.get()):
        yield


class Reporter(NamedTuple):
    """Reports in the name of one pass, or of none."""

    pass_name: str | None = None

    @property
    def wants_remarks(self) -> bool:
        """If not, a pass can skip work that only serves to explain."""
        return _wants_remarks.get()

    def remark(self, subject: Subject | None, message: str) -> None:
        """Says why something was changed or left alone. Shown with `--remarks`."""
        if _wants_remarks.get():
            _handler.get()(_about("remark", subject, message, self.pass_name))

    def note(self, subject: Subject | None, message: str) -> None:
        """Gives a result that is always shown."""
        _handler.get()(_about("note", subject, message, self.pass_name))

    def warning(self, subject: Subject | None, message: str) -> None:
        _handler.get()(_about("warning", subject, message, self.pass_name))

    def error(self, subject: Subject | None, message: str) -> None:
        """Reports one error of several. Raise `GeError` after the last."""
        _handler.get()(_about("error", subject, message, self.pass_name))


class UsageError(ValueError):
    """A request that cannot be met, whatever the input. The commands exit 2."""
