"""The converters of ONNX's tensor ops, by family. Importing a module registers its."""

from xdsl_ge.formats.onnx.converters import arithmetic as arithmetic
