"""`--input_shape` and the three flags for gears."""

import re
from collections.abc import Callable
from itertools import cycle

from xdsl_ge.analysis.shapes.input_shapes import parse_input_shapes
from xdsl_ge.dialects.diagnostics import counted, quote
from xdsl_ge.dialects.ge.descriptor import UNRANKED
from xdsl_ge.dialects.ge.tensor_info import Dims
from xdsl_ge.tools.atc_check.command import GEAR_FLAGS, AtcCommand, give
from xdsl_ge.tools.atc_check.names import Shapes

_BATCH, _IMAGE, _DIMS = GEAR_FLAGS
_RULES = {_BATCH: "first", _IMAGE: "for just the height and width", _DIMS: "somewhere"}
_SEPARATORS = {_BATCH: ",", _IMAGE: ";", _DIMS: ";"}
_STEPS = 1, 2, 8, 32, 64
"""A network that halves an image and doubles it again needs multiples of these."""


def shapes_text(shapes: Shapes) -> str:
    return ";".join(f"{name}:{','.join(map(str, x))}" for name, x in shapes.items())


def given_shapes(command: AtcCommand) -> Shapes | None:
    """None if they are wrong, or in a form that we do not model."""
    text = re.sub(r"[][]", "", command["input_shape_range"]) or command["input_shape"]
    if ":-2" in text or (":" not in text and re.search("-1|~", text)):
        command.not_modelled.append("shapes without names or ranks")
        return None
    try:
        return parse_input_shapes(text)
    except ValueError as error:
        command.errors[f"--input_shape: {error}"] = ""


def _omitted(given: Shapes, inputs: Shapes) -> Shapes:
    """The dynamic inputs that the command gives no shape."""
    return {n: x for n, x in inputs.items() if n not in given and min((0, *x)) < 0}


def checked_gears(command: AtcCommand, given: Shapes, inputs: Shapes) -> list[Shapes]:
    """The shapes for each gear, or else just the given ones. None follow a fault."""
    flag, omitted = command.gear_flag, _omitted(given, inputs)
    is_static = not flag and all(-1 not in shape for shape in given.values())
    needs_all = flag == _DIMS or (is_static and command["framework"] != "1")
    faults = dict.fromkeys(omitted if needs_all else (), "is dynamic, and has no shape")
    for name, shape in given.items():
        # atc cannot tell a scalar from an input of unknown rank.
        if (own := inputs[name]) not in ((), UNRANKED) and len(own) != len(shape):
            faults[name] = f"has {counted(len(own), 'dimension')}, not {len(shape)}"
        elif is_static and 0 in shape:
            faults[name] = "cannot have a size of 0"
    cured = {**given, **_filled({name: inputs[name] for name in faults}, [1])}
    for name, fault in faults.items():
        cure = f"{give('input_shape', shapes_text(cured))} (or your own sizes)"
        command.errors[f"--input_shape: the input {quote(name)} {fault}"] = cure
    if faults:
        return []
    return _gears(command, given, {**given, **omitted}) if flag else [given]


def _gears(command: AtcCommand, given: Shapes, shapes: Shapes) -> list[Shapes]:
    flag, errors = command.gear_flag, command.errors
    text, separator = command[flag], _SEPARATORS[flag]
    axes = {n: [i for i, x in enumerate(s) if x < 0] for n, s in shapes.items()}
    axes = {name: found for name, found in axes.items() if found}
    suits = "~" not in command["input_shape"] and not axes.keys().isdisjoint(given)
    length = sum(map(len, axes.values()))
    if flag == _BATCH:
        length = 1
        # Once one named input starts with -1, another may have its -1 anywhere.
        suits &= all(given.values()) and [0] in map(axes.get, given)
        suits &= all(x == [0] or (len(x) == 1 and n in given) for n, x in axes.items())
    elif flag == _IMAGE:
        length, text = 2, text.replace(" ", "")
        default = "NHWC" if command["framework"] == "3" else "NCHW"
        image = {"NCHW": [2, 3], "NHWC": [1, 2]}.get(command["input_format"] or default)
        suits &= all(len(shapes[name]) == 4 and x == image for name, x in axes.items())
    words = text.removesuffix(separator).split(separator)
    if not suits:
        cure = f"write -1 {_RULES[flag]} in an input's shape, and no range or scalar"
        errors[f"--input_shape does not suit --{flag}"] = cure
    elif not all(re.fullmatch(",".join(["[0-9]{1,18}"] * length), x) for x in words):
        cure = give(flag, separator.join(",".join([n] * length) for n in ("32", "64")))
        cause = f"each gear needs {counted(length, 'number')}, and no blanks"
        errors[f"--{flag}: {cause}"] = f"{cure} (or your own sizes)"
    elif not 1 < len(set(words)) == len(words):
        errors[f"--{flag} needs two or more gears, all different"] = ""
    else:
        return [_filled(shapes, [*map(int, word.split(","))]) for word in words]
    return []


def fitting_flag(
    command: AtcCommand, given: Shapes, inputs: Shapes, fits: Callable[[Shapes], bool]
) -> str | None:
    """The flag with sizes that were seen to fit. A gear that has none is left out."""
    if not (flag := command.gear_flag):
        for step in _STEPS:
            tried = {n: _nearest(shape, inputs[n], step) for n, shape in given.items()}
            if tried != given and fits(tried):
                return give("input_shape", shapes_text(tried))
        return None
    shapes, words = {**given, **_omitted(given, inputs)}, list[str]()
    for word in command[flag].strip(",; ").split(_SEPARATORS[flag]):
        near = ([_rounded(int(n), step) for n in word.split(",")] for step in _STEPS)
        if gear := next((x for x in near if fits(_filled(shapes, x))), None):
            words.append(",".join(map(str, gear)))
    if len(words := [*dict.fromkeys(words)]) > 1:
        return give(flag, _SEPARATORS[flag].join(words))


def _nearest(shape: Dims, own: Dims, step: int) -> Dims:
    """The sizes that the model fixes, and else those of `shape`, rounded up."""
    if len(own) != len(shape):
        return shape
    rounded = (_rounded(n, step if axis else 1) for axis, n in enumerate(shape))
    return tuple(a if a > 0 else b for a, b in zip(own, rounded, strict=True))


def _rounded(size: int, step: int) -> int:
    """Up to a multiple. A 1 is a batch, or is broadcast."""
    return size + -size % step if size > 1 else size


def _filled(shapes: Shapes, gear: list[int]) -> Shapes:
    """The inputs take the numbers in turn, and a batch or an image size over again."""
    sizes = cycle(gear)
    return {n: tuple(next(sizes) if x < 0 else x for x in s) for n, s in shapes.items()}
