"""What the package adds to every xDSL tool, through the `xdsl.universe` entry point."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from xdsl.ir import Dialect
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.target import Target

from xdsl_ge.formats.files import FRONTENDS


def _dialect() -> Dialect:
    from xdsl_ge.dialects.ge import GE

    return GE


def _ge_proto_target() -> type[Target]:
    from xdsl_ge.formats.ge_proto import GeProtoTarget

    return GeProtoTarget


def _load_pass(name: str) -> type[ModulePass]:
    """Pass `a-b` is class `ABPass` in module `transforms.a_b`."""
    module = import_module(f"xdsl_ge.transforms.{name.replace('-', '_')}")
    return getattr(module, f"{name.title().replace('-', '')}Pass")


PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    name: partial(_load_pass, name)
    for name in (
        "ge-pipeline",
        "aicpu-constant-folding",
        "merge-input-memcpy",
        "same-transdata-breadth-fusion",
        "subgraph",
        "memcpy-addr-async",
        "ge-cse",
        "check-memory",
        "resolve-memory-conflicts",
        "elide-copies",
    )
}

UNIVERSE = Universe(
    all_dialects={"ge": _dialect},
    all_passes=PASSES,
    all_targets={"ge-proto": _ge_proto_target},
    all_frontends={name: load for name, load in FRONTENDS.items() if name != "mlir"},
)
