"""The commands' entry points. Ctrl-C is quiet even while their imports still run."""

import gc
import sys
from importlib import import_module


def _launch(module: str) -> None:
    # The modules and then a graph are millions of objects that all stay alive, and the
    # collector would scan them over and over.
    gc.set_threshold(1_000_000, 50, 100)
    try:
        import_module(f"xdsl_ge.tools.{module}").main()
    except KeyboardInterrupt:
        sys.exit(130)


def ge_opt() -> None:
    _launch("ge_opt")


def ge_run() -> None:
    _launch("ge_run")


def ge_inspect() -> None:
    _launch("ge_inspect")
