"""Verifies a module, and places a fault in another dialect's op as well as in ours."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.formats.mlir.text import source_of


def verify(module: ModuleOp, after: str | None = None) -> None:
    """`after` names the pass that is to blame for a fault."""
    try:
        _verify(module)
    except GeError as error:
        if after is None:
            raise
        found = error.diagnostic
        message = f"pass {after} left the module invalid: {found.message}"
        raise GeError(message, source=found.source) from error


def _verify(module: ModuleOp) -> None:
    try:
        module.verify()
    except VerifyException as error:
        # The exception does not say which op it is about, so look for that again.
        for op in module.walk(region_first=True):
            try:
                op.verify(verify_nested_ops=False)
            except VerifyException:
                raise GeError(f"{op.name}: {error}", source=source_of(op)) from error
        raise
