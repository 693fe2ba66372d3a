"""Picks the reader or writer for a file. Each is imported only when it is needed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

if TYPE_CHECKING:
    from xdsl_ge.formats.mlir.text import Style


def _frontend(module: str, name: str) -> type[Frontend]:
    return getattr(import_module(f"xdsl_ge.formats.{module}"), name)


FRONTENDS: dict[str, Callable[[], type[Frontend]]] = {
    "mlir": partial(_frontend, "mlir.text", "MlirFrontend"),
    "ge-proto": partial(_frontend, "ge.ge_proto", "GeProtoFrontend"),
    "txt": partial(_frontend, "ge.ge_proto", "TxtFrontend"),
    "air": partial(_frontend, "ge.air", "AirFrontend"),
    "om": partial(_frontend, "ge.om", "OmFrontend"),
}

TARGETS = ("mlir", "ge-proto", "air")

CANNOT_WRITE_OM = (
    "an .om holds compiled kernels and tasks, which only the vendor's compiler (atc) "
    "can make; write an .air file and compile that"
)

_BY_EXTENSION = {
    ".mlir": "mlir",
    ".txt": "ge-proto",
    ".air": "air",
    ".om": "om",
    # These two readers recognise ONNX, and say which file to bring instead.
    ".pbtxt": "ge-proto",
    ".onnx": "air",
}


def format_of(path: str | os.PathLike[str]) -> str | None:
    """The format that a file's extension stands for, in any case of letters."""
    return _BY_EXTENSION.get(os.path.splitext(path)[1].lower())


def render(
    module: ModuleOp, target: str, style: Style, ctx: Context | None = None
) -> Iterable[bytes]:
    """A file's contents in pieces. `style` counts for MLIR only."""
    match target:
        case "mlir":
            from xdsl_ge.formats.mlir.text import print_mlir

            return [print_mlir(module, style, ctx).encode()]
        case "ge-proto":
            from xdsl_ge.formats.ge.ge_proto import write_ge_proto

            return write_ge_proto(module)
        case "air":
            from xdsl_ge.formats.ge.air import write_air

            return write_air(module)
        case "om":
            raise ValueError(CANNOT_WRITE_OM)
        case _:
            raise ValueError(
                f"unknown format {target!r}; choose from {', '.join(TARGETS)}"
            )
