"""An atc command's flags, and what is found to be wrong with it."""

import os
import re
from collections.abc import Sequence
from shlex import quote as shell_word

from xdsl_ge.dialects.diagnostics import quote
from xdsl_ge.dialects.ge import DataType
from xdsl_ge.formats.files import format_of

FORMATS = {"1": "air", "3": "tensorflow", "5": "onnx"}
GEAR_FLAGS = "dynamic_batch_size", "dynamic_image_size", "dynamic_dims"
OUTPUT_TYPES = {
    **{"FP32": DataType.FLOAT, "FP16": DataType.FLOAT16, "DOUBLE": DataType.DOUBLE},
    **{x: DataType[x] for n in (8, 16, 32, 64) for x in (f"INT{n}", f"UINT{n}")},
    "HIF8": DataType.HIFLOAT8,
    "FP8E5M2": DataType.FLOAT8_E5M2,
    "FP8E4M3FN": DataType.FLOAT8_E4M3FN,
}

_REQUIRED = "model", "framework", "output", "soc_version"
_CHOICES = {
    "framework": "0 1 3 5",
    "precision_mode": "force_fp16 force_fp32 cube_fp16in_fp32out allow_mix_precision "
    "allow_fp32_to_fp16 must_keep_origin_dtype allow_mix_precision_fp16 "
    "allow_mix_precision_bf16 allow_fp32_to_bf16",
    "precision_mode_v2": "fp16 origin cube_fp16in_fp32out mixed_float16 "
    "mixed_bfloat16 cube_hif8 mixed_hif8",
}
_INPUTS = "input_shape", "input_shape_range", "input_format", "input_fp16_nodes"
_OTHERS = "keep_dtype", "out_nodes", "output_type"
_MODELLED = {*_REQUIRED, *GEAR_FLAGS, *_CHOICES, *_INPUTS, *_OTHERS}
_INPUT_FORMATS = {"0": "NCHW ND", "3": "NHWC NCHW ND NCDHW NDHWC", "5": "NCHW ND NCDHW"}
_EXCLUSIVE = (
    (*GEAR_FLAGS, "input_shape_range"),
    ("dynamic_dims", "insert_op_conf"),
    ("precision_mode_v2", "precision_mode"),
)
_NEEDS = {
    "is_input_adjust_hw_layout": "input_fp16_nodes",
    "is_output_adjust_hw_layout": "out_nodes",
}
_IGNORED = {"1": [*_NEEDS, *_NEEDS.values(), "op_name_map"], "3": ["weight"]}
_IGNORED["5"] = _IGNORED["3"]
_FLAG = re.compile(r"--?([A-Za-z]{2}[\w-]*)(?:=(.*))?", re.DOTALL)


def give(flag: str, value: str) -> str:
    return f"give atc --{flag}={shell_word(value)}"


class AtcCommand:
    def __init__(self, words: Sequence[str]) -> None:
        """As atc reads them: also with one dash, with `-` for `_`, and cut short."""
        self.flags: dict[str, str] = {}
        self.errors: dict[str, str] = {}
        """What atc will refuse or silently ignore, each with its cure."""
        self.warnings: dict[str, str] = {}
        self.misread: dict[str, str] = {}
        """The errors that are about an ONNX node's attributes, with that node."""
        rest = [*reversed(words)]
        while rest:
            if not (match := _FLAG.fullmatch(word := rest.pop())):
                self.errors[f"{quote(word)} is no flag"] = "quote a value with blanks"
                continue
            name, value = match[1].replace("-", "_"), match[2]
            if value is None and rest and not _FLAG.fullmatch(rest[-1]):
                value = rest.pop()
            longer = [flag for flag in (*_MODELLED, "mode") if flag.startswith(name)]
            self.flags[longer[0] if len(longer) == 1 else name] = value or ""
        self.gear_flag = next((flag for flag in GEAR_FLAGS if self[flag]), "")
        self.not_modelled = [f"--{x}" for x in self.flags if x not in _MODELLED]

    def __getitem__(self, flag: str) -> str:
        return self.flags.get(flag, "")

    def entries(self, flag: str) -> list[str]:
        return [*filter(None, self[flag].split(";"))]

    def output_types(self) -> dict[str, DataType]:
        """By `NODE:PORT`, or under "" for all outputs. Faulty entries are left out."""
        types: dict[str, DataType] = {}
        for entry in self.entries("output_type"):
            place, _, name = re.sub(r"\s*:\s*", ":", entry.strip()).rpartition(":")
            cause = f"--output_type cannot be {quote(entry)}"
            if name not in OUTPUT_TYPES:
                self.errors[cause] = f"as the type, any of {' '.join(OUTPUT_TYPES)}"
            elif name == self["output_type"] or (
                place.count(":") == 1 and self["framework"] != "1"
            ):
                types[place] = OUTPUT_TYPES[name]
            else:
                self.errors[cause] = f"{give('output_type', name)} (for all outputs)"
        return types

    def check_flags(self) -> None:
        """Finds the faults that need no model, and drops the flags that atc ignores."""
        errors, framework = self.errors, self["framework"]
        stem, format = os.path.splitext(self["model"])[0], format_of(self["model"])
        likely = {
            "framework": next((n for n, x in FORMATS.items() if x == format), "0"),
            "output": stem or "model",
            "soc_version": "Ascend310P3",
        }
        for flag in _REQUIRED:
            if not self[flag] and (flag, self["mode"]) != ("output", "3"):
                cure = give(flag, likely.get(flag, "FILE"))
                if flag == "soc_version":
                    cure += " (or your own chip, which npu-smi info names)"
                errors[f"--{flag} is missing"] = cure
        formats = {"input_format": _INPUT_FORMATS.get(framework)}
        for flag, choices in (_CHOICES | formats).items():
            if choices and self[flag] not in ("", *choices.split()):
                errors[f"--{flag} cannot be {quote(self[flag])}"] = f"any of {choices}"
        for flag in filter(self.__getitem__, _IGNORED.get(framework, ())):
            if set(self.flags.pop(flag).split(",")) != {"false"}:
                errors[f"--{flag} does nothing for this --framework"] = "drop it"
        for flag, other in _NEEDS.items():
            if "true" in self[flag] and not self[other]:
                errors[f"--{flag} does nothing without --{other}"] = "drop it"
        for flag in "model", "weight", "keep_dtype", "insert_op_conf", "op_name_map":
            if self[flag] and not os.path.isfile(self[flag]):
                errors[f"--{flag}: there is no file {quote(self[flag])}"] = ""
        for group in _EXCLUSIVE:
            if len(given := [f"--{flag}" for flag in group if self[flag]]) > 1:
                errors[f"{' and '.join(given)} exclude each other"] = f"drop {given[1]}"
        for flag in "input_shape", "out_nodes", "input_fp16_nodes", "output_type":
            if (text := ";".join(self.entries(flag))) != self[flag]:
                errors[f"--{flag} has a semicolon too many"] = give(flag, text)
