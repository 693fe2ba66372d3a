"""
The container of an `.om`: a header, then for each model a table and its partitions.

Every offset and size is checked against the bytes that are there before it is used.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import IO, NamedTuple

from xdsl_ge.dialects.diagnostics import GeError, Reporter, counted
from xdsl_ge.formats.files import refuse_other_formats
from xdsl_ge.formats.streams import read_bytes

OM_MAGIC = b"IMOD"

MODEL_DEF, WEIGHTS, SUBMODEL, BUNDLED_MODEL = 0, 1, 7, 24
"""The types of partition that are read. The rest hold kernels, tasks and the like."""

# Magic, header size, old body length, encrypted, model type, new body length.
_HEADER = struct.Struct("<4sI68xIBxBx100xQ64x")
_FLOW_MODEL, _BUNDLE = 3, 5


class _TableLayout(NamedTuple):
    count_field: struct.Struct
    entry: struct.Struct
    """Type, offset and size."""


_NARROW = _TableLayout(struct.Struct("<I"), struct.Struct("<III"))
_WIDE = _TableLayout(struct.Struct("<I4x"), struct.Struct("<I4xQQ"))


class Span(NamedTuple):
    """Bytes of a file that are known to be there, and are read only on demand."""

    stream: IO[bytes]
    start: int
    size: int

    @staticmethod
    def of(stream: IO[bytes]) -> Span:
        if not stream.seekable():
            stream = BytesIO(read_bytes(stream))
        return Span(stream, 0, stream.seek(0, os.SEEK_END))

    def part(self, offset: int, size: int, what: str) -> Span:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise GeError(
                f"{what} points outside the file's data: it asks for "
                f"{counted(size, 'byte')} at offset {offset}, of {self.size}"
            )
        return Span(self.stream, self.start + offset, size)

    def after(self, offset: int) -> Span:
        return Span(self.stream, self.start + offset, self.size - offset)

    def read(self, at_most: int | None = None) -> bytes:
        self.stream.seek(self.start)
        return self.stream.read(min(self.size, at_most or self.size))


class Table(NamedTuple):
    """The partitions of one model."""

    partitions: list[tuple[int, Span]]

    def all(self, kind: int) -> list[Span]:
        return [span for found, span in self.partitions if found == kind]

    def one(self, kind: int) -> Span | None:
        first, *others = self.all(kind) or [None]
        if others:
            raise GeError(f"a table has several partitions of type {kind}")
        return first


class Container(NamedTuple):
    tables: list[Table]
    is_flow_model: bool
    is_bundle: bool


def read_container(file: Span) -> Container:
    header = file.read(_HEADER.size)
    if not header:
        raise GeError("the file is empty")
    if not header.startswith(OM_MAGIC):
        refuse_other_formats(header, "om")
        raise GeError(
            "this is not an .om, which starts with IMOD; if it is an exported model, "
            "read it with -f air"
        )
    if len(header) < _HEADER.size:
        raise GeError(f"the .om is cut: it ends in its header, at byte {file.size}")
    _, size, old_length, is_encrypted, model_type, new_length = _HEADER.unpack(header)
    if size != _HEADER.size:
        raise GeError(f"this .om is of an unknown kind: its header has {size} bytes")
    if is_encrypted:
        raise GeError("the .om is encrypted; bring one that was compiled without a key")

    body, length = file.after(size), new_length or old_length
    is_bundle = model_type == _BUNDLE
    if is_bundle:
        # Only a bundle counts its header.
        length = max(length - size, 0)
    if length > body.size:
        raise GeError(
            f"the .om is cut: it has {file.size} of the {size + length} bytes that its "
            "header promises"
        )
    # The version does not tell the width, but the place of the length does.
    layout = _WIDE if new_length else _NARROW
    tables = list(_tables(body._replace(size=length), layout, is_bundle))
    if not tables:
        raise GeError("the .om holds no model: its header gives a length of 0")
    if extra := body.size - length:
        Reporter().warning(None, f"ignoring {counted(extra, 'byte')} after the .om")
    return Container(tables, model_type == _FLOW_MODEL, is_bundle)


def _tables(rest: Span, layout: _TableLayout, is_bundle: bool) -> Iterator[Table]:
    while rest.size:
        start, what = layout.count_field.size, "a partition table"
        (count,) = layout.count_field.unpack(rest.part(0, start, what).read())
        if not count:
            raise GeError("a partition table is empty")
        entries = rest.part(start, count * layout.entry.size, what)
        # A bundle's offsets count from the table's start, and others' from its end.
        data = rest if is_bundle else rest.after(start + entries.size)
        partitions = [
            (kind, data.part(offset, size, f"a partition of type {kind}"))
            for kind, offset, size in layout.entry.iter_unpack(entries.read())
        ]
        # Shared bytes would let a small file stand for any number of models.
        extents = sorted((s.start, s.start + s.size) for _, s in partitions if s.size)
        if any(end > following for (_, end), (following, _) in pairwise(extents)):
            raise GeError("two partitions overlap")
        yield Table(partitions)
        if is_bundle:
            return
        rest = data.after(extents[-1][1] - data.start if extents else 0)
