"""Tells from its first bytes what a file is that a binary reader cannot read."""

import re

from xdsl_ge.dialects.diagnostics import GeError

OM_MAGIC = b"IMOD"

# None of these can start a binary ModelDef.
_ADVICE = {
    # ONNX starts with its IR version, a number in the field that holds GE's name.
    rb"\x08[\x03-\x1f]": (
        "this is an ONNX model, not a GE graph; bring the .om that atc makes of it, or "
        "the ge_proto_*.txt files that atc writes when DUMP_GE_GRAPH=2 is set"
    ),
    rb"ir_version:|producer_name:": (
        "this is ONNX text, such as a ge_onnx_*.pbtxt dump; bring the ge_proto_*.txt "
        "file that GE wrote beside it"
    ),
    rb"name: |graph \{|op \{": "this is ge_proto text; read it with -f ge-proto",
    rb"version https://git-lfs": (
        "this is a Git LFS pointer, not the model; fetch that with `git lfs pull`"
    ),
    rb"PK\x03\x04|\x1f\x8b": "this is a zip or gzip archive; unpack it first",
    OM_MAGIC: "this is a compiled .om; read it with -f om",
}


def refuse_other_formats(data: bytes) -> None:
    for signature, advice in _ADVICE.items():
        if re.match(signature, data):
            raise GeError(advice)
