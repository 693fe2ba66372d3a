"""What a running pass is told, and how a call of CANN's API fails."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import TypeVar

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, quote

_T = TypeVar("_T")


def require(condition: object, problem: str) -> None:
    """Passes catch `RuntimeError` to find out what a graph has."""
    if not condition:
        raise RuntimeError(problem)


def expect(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, but got {type(value).__name__}")
    return value


class PassContext:
    def __init__(self, name: str, options: Mapping[str, str], is_first: bool) -> None:
        self._name, self._options, self._error = name, options, ""
        self.is_before_inference = is_first
        self.report = Reporter(name)
        self.cut_reshapes: set[ge.InputPort] = set()
        """The inputs that are not connected for now, and whose edge had reshaped."""

    def get_pass_name(self) -> str:
        return self._name

    def set_pass_name(self, name: str) -> None:
        self._name = expect(name, str)

    def get_error_message(self) -> str:
        return self._error

    def set_error_message(self, message: str) -> None:
        self._error = expect(message, str)

    def get_option_value(self, key: str) -> str:
        problem = f"there is no option {quote(key)}; give it as "
        require(key in self._options, f"{problem}cann-passes{{options={key}=VALUE}}")
        return self._options[key]


running_pass = ContextVar[PassContext]("the CANN pass that is running")
