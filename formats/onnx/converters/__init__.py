"""The converters of ONNX's ops, by family. Importing a module registers them."""

from xdsl_ge.formats.onnx.converters import arithmetic as arithmetic
from xdsl_ge.formats.onnx.converters import control as control
from xdsl_ge.formats.onnx.converters import conversions as conversions
from xdsl_ge.formats.onnx.converters import creation as creation
from xdsl_ge.formats.onnx.converters import indexing as indexing
from xdsl_ge.formats.onnx.converters import nn as nn
from xdsl_ge.formats.onnx.converters import products as products
from xdsl_ge.formats.onnx.converters import reductions as reductions
from xdsl_ge.formats.onnx.converters import searching as searching
from xdsl_ge.formats.onnx.converters import shapes as shapes
from xdsl_ge.formats.onnx.converters import slicing as slicing
