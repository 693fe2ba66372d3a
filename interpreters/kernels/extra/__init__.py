"""The kernels of `dialects/ge/ops/extra`."""

from xdsl_ge.interpreters.kernels.extra import bounds as bounds
from xdsl_ge.interpreters.kernels.extra import detection as detection
from xdsl_ge.interpreters.kernels.extra import functions as functions
from xdsl_ge.interpreters.kernels.extra import linear_algebra as linear_algebra
from xdsl_ge.interpreters.kernels.extra import reshaping as reshaping
from xdsl_ge.interpreters.kernels.extra import sampling as sampling
from xdsl_ge.interpreters.kernels.extra import scatters as scatters
