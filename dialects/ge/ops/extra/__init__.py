# ruff: noqa: F403
# pyright: reportWildcardImportFromLibrary=false
"""Further ops on tensors, which networks from ONNX need."""

from xdsl_ge.dialects.ge.ops.extra.bounds import *
from xdsl_ge.dialects.ge.ops.extra.detection import *
from xdsl_ge.dialects.ge.ops.extra.functions import *
from xdsl_ge.dialects.ge.ops.extra.linear_algebra import *
from xdsl_ge.dialects.ge.ops.extra.reshaping import *
from xdsl_ge.dialects.ge.ops.extra.sampling import *
from xdsl_ge.dialects.ge.ops.extra.scatters import *
