"""
The file formats, one record each. A new format is a module and a record in `FORMATS`.

Readers and writers are imported only when they are needed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from xdsl_ge.dialects.diagnostics import GeError, UsageError

if TYPE_CHECKING:
    from xdsl_ge.formats.mlir.text import Style
    from xdsl_ge.formats.streams import SideFiles


class FileFormat(NamedTuple):
    name: str
    """What `-f` and `-t` call it."""
    description: str
    extensions: tuple[str, ...]
    signature: bytes
    """A regular expression for how such a file starts."""
    reader: str
    """Its xDSL `Frontend`, as `module:name` within this package."""
    writer: str | None = None
    """Likewise, a function from a module to the file's bytes, in pieces."""
    why_read_only: str = ""
    is_lossless: bool = True
    """Whether what is read of a file is all of it, so that a result can replace it."""


# What may come first in a text file: a byte order mark, blanks and comments.
_TEXT = rb"(?:\xef\xbb\xbf)?(?>\s+|# .*|//.*)*+"

FORMATS = (
    FileFormat(
        "mlir",
        "MLIR",
        (".mlir",),
        _TEXT + rb'(?:"?(?:ge\.graph|builtin\.module)|module\b|[#!]\w+ = )',
        "mlir.text:MlirFrontend",
        "mlir.text:write_mlir",
    ),
    FileFormat(
        "ge-proto",
        "ge_proto text",
        (".txt", ".pbtxt"),
        _TEXT + rb"(?:(?:name|version): |(?:graph|op) ?\{)",
        "ge.ge_proto:GeProtoFrontend",
        "ge.ge_proto:write_ge_proto",
    ),
    FileFormat(
        "air",
        "an .air model",
        (".air",),
        rb"(?!)",  # Nothing marks it, and this matches nothing.
        "ge.air:AirFrontend",
        "ge.air:write_air",
    ),
    FileFormat(
        "om",
        "a compiled .om",
        (".om", ".om2"),
        rb"IMOD",
        "ge.om:OmFrontend",
        why_read_only="an .om holds compiled kernels and tasks, which only the "
        "vendor's compiler (atc) can make; write an .air file and compile that",
    ),
    FileFormat(
        "om-json",
        "an .om as JSON",
        (".json",),
        _TEXT + rb'\{\s*"',
        "ge.om_json:OmJsonFrontend",
        why_read_only="only the vendor's compiler (atc) writes an .om as JSON; "
        "for a graph as text, write .txt or .mlir",
    ),
    FileFormat(
        "onnx",
        "an ONNX model",
        (".onnx",),
        # It starts with its IR version, a number in the field that holds GE's name.
        rb"\x08[\x03-\x1f]",
        "onnx.frontend:OnnxFrontend",
        "onnx.writing.model:write_onnx",
        is_lossless=False,
    ),
    FileFormat(
        "tensorflow",
        "a TensorFlow graph",
        (".pb",),
        # Its text form shares the extension .pbtxt with ge_proto text.
        rb"(?:\xef\xbb\xbf)?(?>\s+|#[^\r\n]*)*+(?:node|library|versions)\s*:?\s*[{<]",
        "tensorflow.frontend:TensorFlowFrontend",
        why_read_only="TensorFlow's graphs are only read, as graphs of GE's ops; "
        "write an .air file",
    ),
)

HOW_TO_FREEZE = (
    "freeze it with TensorFlow's convert_variables_to_constants_v2, as "
    "docs/tensorflow.md shows, and bring the .pb file that this gives"
)
SAVED_MODEL = f"this is a SavedModel, whose weights are in other files; {HOW_TO_FREEZE}"

# Files that users bring and that we cannot read, by how they start.
_ADVICE = {
    _TEXT + rb"(?:ir_version:|producer_name:|opset_import\b)": (
        "this is ONNX text, such as a ge_onnx_*.pbtxt dump, which lacks much of the "
        "graph; bring the ge_proto_*.txt file that GE wrote beside it"
    ),
    _TEXT + rb'graph\("': (
        "this is a ge_readable dump, which lacks control edges and descriptors; bring "
        "the ge_proto_*.txt file of the same stage (DUMP_GRAPH_FORMAT=ge_proto)"
    ),
    rb"\x08\x01\x12|" + _TEXT + rb"saved_model_schema_version:": SAVED_MODEL,
    _TEXT + rb"meta_info_def ?\{": f"this is a checkpoint's graph; {HOW_TO_FREEZE}",
    rb"version https://git-lfs": (
        "this is a Git LFS pointer, not the model; fetch that with `git lfs pull`"
    ),
    rb"PK\x03\x04": (
        "this is a zip archive; unpack it first, unless it is an .om2, which holds no "
        "graph: for that, bring the .om that atc makes with --mode=0, or the "
        "ge_proto_*.txt files that it writes when DUMP_GE_GRAPH=2 is set"
    ),
    rb"\x1f\x8b": "this is a gzip archive; unpack it first",
}

# Other tools trust these extensions, so nothing of ours may go by them.
_FOREIGN = frozenset(
    """
    .bin .caffemodel .ckpt .csv .data .dot .engine .geir .gguf .gv .gz .h5 .hdf5 .html
    .jpg .keras .mindir .mlirbc .mlmodel .model .ms .npy .npz .onnx_data .ort
    .pdf .pdmodel .pkl .png .proto .prototxt .pt .pt2 .pth .py .raw .safetensors .svg
    .tar .tflite .vmfb .xml .yaml .yml .zip
    """.split()
)

OLDEST_CHOICE = 11
"""The oldest opset that can be asked for, and the oldest that atc promises."""

SIGNATURE_BYTES = 4096
"""How much of a file is enough to recognise it."""


def _load(where: str) -> Any:
    module, _, name = where.partition(":")
    return getattr(import_module(f"xdsl_ge.formats.{module}"), name)


_BY_NAME = {format.name: format for format in FORMATS}

FRONTENDS: dict[str, Callable[[], type[Frontend]]] = {
    **{format.name: partial(_load, format.reader) for format in FORMATS},
    # Stock `xdsl-opt` finds a frontend by the file's extension.
    "txt": partial(_load, "ge.ge_proto:TxtFrontend"),
}

TARGETS = tuple(format.name for format in FORMATS if format.writer)
LOSSLESS = tuple(f.name for f in FORMATS if f.writer and f.is_lossless)


def readable(prefix: str = "") -> str:
    """The formats for a message, such as `-f mlir, -f air or -f om`."""
    *others, last = (prefix + format.name for format in FORMATS)
    return f"{', '.join(others)} or {last}"


def format_of(path: str | os.PathLike[str]) -> str | None:
    """The format that a file's extension stands for, in any case of letters."""
    extension = os.path.splitext(path)[1].lower()
    return next((f.name for f in FORMATS if extension in f.extensions), None)


def format_to_read(path: str) -> str | None:
    """As `format_of`, but a text file's first words may tell another."""
    if (format := format_of(path)) == "ge-proto" and os.path.isfile(path):
        with open(path, "rb") as stream:
            start = stream.read(SIGNATURE_BYTES)
        if re.match(_BY_NAME["tensorflow"].signature, start):
            return "tensorflow"
    return format


def check_extension(path: str | None, what: str, allowed: Sequence[str]) -> None:
    """Refuses an output whose name promises another format. `what` is its content."""
    extension = os.path.splitext(path or "")[1].lower()
    if extension not in allowed and (extension in _FOREIGN or format_of(path or "")):
        raise UsageError(
            f"{what} cannot be written as a {extension} file; "
            f"give it one of the extensions {', '.join(allowed)}"
        )


def choose_target(path: str | None, target: str | None) -> str:
    """The format that was asked for, or else the one that the output's name tells."""
    if (target := target or format_of(path or "")) is None:
        check_extension(path, "a graph", [f.extensions[0] for f in FORMATS if f.writer])
        return "mlir"
    if target in _BY_NAME and not _BY_NAME[target].writer:
        raise UsageError(_BY_NAME[target].why_read_only)
    return target


def check_opset(target: str, opset: int | None) -> None:
    if opset is None:
        return
    if target != "onnx":
        raise UsageError(f"an opset is for ONNX, but the output is {target}")
    newest = import_module("onnx").defs.onnx_opset_version()
    if not OLDEST_CHOICE <= opset <= newest:
        raise UsageError(f"the opset must be from {OLDEST_CHOICE} to {newest}")


def refuse_other_formats(start: bytes | str, expected: str | None) -> None:
    """Says what a file is, if its start shows that it is not in the expected format."""
    start = start[:SIGNATURE_BYTES]
    start = start.encode() if isinstance(start, str) else start
    for signature, advice in _ADVICE.items():
        if re.match(signature, start):
            raise GeError(advice)
    for other in FORMATS:
        if other.name != expected and re.match(other.signature, start):
            raise GeError(f"this is {other.description}; read it with -f {other.name}")


def render(
    module: ModuleOp,
    target: str,
    style: Style,
    sides: SideFiles | None = None,
    opset: int | None = None,
    ctx: Context | None = None,
) -> Iterable[bytes]:
    """A file's contents in pieces. `style` counts for MLIR, and `opset` for ONNX."""
    if (format := _BY_NAME.get(target)) is None:
        raise ValueError(f"unknown format {target!r}; choose from {', '.join(TARGETS)}")
    if format.writer is None:
        raise ValueError(format.why_read_only)
    check_opset(target, opset)
    options = {"mlir": (style, ctx), "air": (sides,), "onnx": (sides, opset)}
    return _load(format.writer)(module, *options.get(target, ()))
