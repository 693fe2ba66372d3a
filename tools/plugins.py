"""`--load`: imports a user's Python files, for the passes, ops and kernels in them."""

import argparse
import inspect
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from xdsl.passes import ModulePass

from xdsl_ge.dialects.diagnostics import GeError, quote
from xdsl_ge.formats.streams import protect
from xdsl_ge.tools.cann.package import users_code
from xdsl_ge.tools.passes import LOADED_PASSES
from xdsl_ge.tools.universe import PASSES


def add_load(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run a Python file, or those in a folder, to define passes, ops and "
        "kernels; repeat for more",
    )


def load_python(*paths: str | os.PathLike[str]) -> None:
    """Imports each file once. Of a folder it takes the files and packages, by name."""
    if not paths:
        return
    for given in [os.path.expanduser(path) for path in paths]:
        os.stat(given)  # So that the error names a missing file as the user did.
        sources = [path := Path(given).absolute()]
        if path.is_dir():
            shown = [p for p in sorted(path.iterdir()) if p.name[0] not in "_."]
            found = (p if p.suffix == ".py" else p / "__init__.py" for p in shown)
            sources = [source for source in found if source.is_file()]
        for source in sources:
            protect(source)
            with users_code(f"cannot load {quote(given)}"):
                module = _import(source)
            _register_passes(module)
    # What the files import is an input too.
    for module in list(sys.modules.values()):
        if isinstance(file := inspect.getattr_static(module, "__file__", None), str):
            protect(file)


def _import(source: Path) -> ModuleType:
    place = source.parent if source.name == "__init__.py" else source
    # Under its own name its neighbours can import it, but it must hide no other module.
    name = re.sub(r"\W", "_", place.stem).strip("_") or "loaded"
    while (other := find_spec(name)) and Path(other.origin or "").resolve() != (
        source.resolve()
    ):
        name += "_"
    if name in sys.modules:
        return sys.modules[name]
    spec: Any = spec_from_loader(name, SourceFileLoader(name, str(source)))
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.insert(0, folder := str(place.parent))
    try:
        # Cached bytecode would miss an edit within the same second.
        exec(compile(source.read_bytes(), source, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    finally:
        sys.path.remove(folder)
    return module


def _register_passes(module: ModuleType) -> None:
    for cls in vars(module).values():
        if not (inspect.isclass(cls) and issubclass(cls, ModulePass)):
            continue
        is_library = cls.__module__.partition(".")[0] in ("xdsl", "xdsl_ge")
        if is_library or not isinstance(name := vars(cls).get("name"), str):
            continue
        if name in PASSES or LOADED_PASSES.setdefault(name, cls) is not cls:
            message = f"a pass named {quote(name)} exists already"
            raise GeError(message, source=module.__file__)
