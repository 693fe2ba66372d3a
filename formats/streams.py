"""Reading within limits, and writing so that a failure leaves the old file whole."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from typing import IO

from xdsl.utils.lexer import Location

from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.limits import MAX_FILE_BYTES
from xdsl_ge.formats.files import refuse_other_formats

_BLOCK_BYTES = 2**24


def read_bytes(stream: IO[bytes], limit: int = MAX_FILE_BYTES) -> bytes:
    too_large = GeError(f"the file is over the limit of {limit} bytes")
    if stream.seekable():
        start = stream.tell()
        size = stream.seek(0, os.SEEK_END) - start
        stream.seek(start)
        if size > limit:
            raise too_large
        if size > 0:
            return stream.read()
    blocks: list[bytes] = []
    size = 0
    while block := stream.read(_BLOCK_BYTES):
        blocks.append(block)
        if (size := size + len(block)) > limit:
            raise too_large
    if not size:
        raise GeError("the file is empty")
    return b"".join(blocks)


def read_text(stream: IO[bytes], name: str, expected: str = "mlir") -> str:
    try:
        return TextIOWrapper(BytesIO(read_bytes(stream)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        refuse_other_formats(error.object, expected)
        before = error.object[: error.start]
        column = len(before) - before.rfind(b"\n")
        raise GeError(
            "the file is not UTF-8 text; save it as UTF-8, or if it is a binary "
            "model, read it with -f air",
            source=Location(name, before.count(b"\n") + 1, column),
        ) from error


def write_file(path: str | os.PathLike[str], chunks: Iterable[bytes]) -> None:
    """Replaces the file in one step, once all of the new one is on the disk."""
    try:
        _write_file(path, chunks)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def _write_file(path: str | os.PathLike[str], chunks: Iterable[bytes]) -> None:
    mode = os.stat(path).st_mode if os.path.exists(path) else None
    if mode is not None and not stat.S_ISREG(mode):
        # A pipe or a device cannot be replaced, and has no old contents to keep.
        with open(path, "wb") as stream:
            stream.writelines(chunks)
        return
    if mode is not None and not os.access(path, os.W_OK):
        # Replacing it needs only the folder's permission.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    target = os.path.realpath(path)
    scratch = os.path.join(os.path.dirname(target), f".ge-{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb") as stream:
            if mode is not None:
                os.chmod(scratch, stat.S_IMODE(mode))
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(scratch, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)
