"""The flags that say how to run a graph and on what, for each command that runs one."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING

from xdsl_ge.analysis.interface import model_inputs
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, UsageError, counted, quote
from xdsl_ge.dialects.ge.chips import chip_named
from xdsl_ge.dialects.limits import MAX_ITERATIONS, MAX_TENSOR_BYTES
from xdsl_ge.tools.command import whole_number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from xdsl_ge.interpreters.runner import RunOptions


def _shape(text: str) -> tuple[str, list[int]]:
    if (match := re.fullmatch(r"(.+)=([0-9]+(?:[x,][0-9]+)*)?", text)) is None:
        raise argparse.ArgumentTypeError(f"expected NAME=2x3, not {text!r}")
    return match[1], list(map(int, re.findall("[0-9]+", match[2] or "")))


def add_soc_version(add: Callable[..., argparse.Action], help: str) -> None:
    def known(text: str) -> str:
        try:
            chip_named(text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from error
        return text

    add("--soc-version", "--soc_version", type=known, metavar="CHIP", help=help)


def add_run_arguments(add: Callable[..., argparse.Action]) -> None:
    """`add` is a parser's `add_argument`."""
    add_number = partial(add, type=whole_number, metavar="N")
    add(
        "--input",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="an input or a variable's first value: an .npy file, a raw .bin file or "
        "JSON. Without NAME=, an .npz gives all that it names, and any other file the "
        "next input",
    )
    add_number("--random-inputs", metavar="SEED", help="fill in what is not given")
    add(
        "--shape",
        action="append",
        default=[],
        type=_shape,
        metavar="NAME=2x3",
        help="the shape of a random or raw input whose own is dynamic",
    )
    add_soc_version(add, "compute as this chip does (default: the model's own, if any)")
    add(
        "--overflow",
        choices=("ieee", "saturate"),
        help="saturate gives 65504 for a float16 overflow and 0 for NaN, as the older "
        "chips do (default: as the chip, or ieee)",
    )
    for flag, limit, what in (
        ("--max-iterations", MAX_ITERATIONS, "where to stop a loop"),
        ("--max-bytes", MAX_TENSOR_BYTES, "the largest tensor to make"),
    ):
        add_number(flag, default=limit, help=f"{what} (default: {limit})")


def read_inputs(
    texts: list[str], graph: ge.Graph, max_bytes: int = MAX_TENSOR_BYTES
) -> dict[str, ArrayLike]:
    """The values of `--input`, by name."""
    inputs: dict[str, ArrayLike] = {}
    unnamed: list[tuple[str, ArrayLike]] = []
    names = [node.node_name for node in model_inputs(graph)]
    for text in texts:
        found = _read_input(text, names, max_bytes)
        if not isinstance(found, dict):
            unnamed.append((text, found))
        elif twice := inputs.keys() & found.keys():
            raise UsageError(f"{quote(min(twice))} is given twice")
        else:
            inputs |= found
    free = [name for name in names if name not in inputs]
    if len(unnamed) > len(free):
        text, expected = unnamed[len(free)][0], counted(len(names), "input")
        raise UsageError(f"{quote(text)} is one too many: the graph has {expected}")
    inputs.update(zip(free, (value for _, value in unnamed), strict=False))
    return inputs


def run_options(args: argparse.Namespace, graph: ge.Graph) -> RunOptions:
    """The flags, with the input files read."""
    from xdsl_ge.interpreters.runner import RunOptions

    inputs = read_inputs(args.input, graph, args.max_bytes)
    if len(shapes := dict(args.shape)) < len(args.shape):
        raise UsageError("--shape is given twice for one name")
    names = (option.name for option in fields(RunOptions))
    flags = {name: getattr(args, name) for name in names if name in args}
    return RunOptions(inputs, shapes=shapes, **flags)


def _read_input(
    text: str, names: list[str], max_bytes: int
) -> ArrayLike | dict[str, ArrayLike]:
    """Values by name, or one that has none. A path and a name may both hold `=`."""
    from xdsl_ge.tools.array_files import read_arrays

    if "=" in text and not os.path.isfile(os.path.expanduser(text)):
        fitting = (name for name in names if text.startswith(f"{name}="))
        name = max(fitting, key=len, default=text.partition("=")[0])
        return {name: _read_value(name, text[len(name) + 1 :], max_bytes)}
    if not text.lower().endswith((".npz", ".npy", ".bin")):
        raise UsageError(
            f"--input takes NAME=FILE, or an .npz, .npy or .bin file, not {quote(text)}"
        )
    return read_arrays(text, max_bytes)


def _read_value(name: str, source: str, max_bytes: int) -> ArrayLike:
    from xdsl_ge.tools.array_files import read_arrays

    try:
        return json.loads(source)
    except (ValueError, RecursionError) as error:
        if not source or (source.startswith("[") and not os.path.isfile(source)):
            problem = f"the value for {quote(name)} is no file and no JSON ({error})"
            raise UsageError(problem) from error
    if not isinstance(found := read_arrays(source, max_bytes), dict):
        return found
    if name not in found and len(found) != 1:
        held = ", ".join(map(quote, found)) or "nothing"
        raise GeError(f"it has no array {quote(name)}, but {held}", source=source)
    return found[name] if name in found else found.popitem()[1]
